#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "tests/support/contenders.hpp"
#include "tests/support/npy_files.hpp"

namespace fairspeed::test {
namespace {

using testing::HasSubstr;

/// The objective over the first `count` examples, from the layout that the docs give.
double objective(const NamedViews& views, Index count, double (*function)(double)) {
  const Array<float> examples(views.at("examples"));
  const Index dim = examples.shape()[1];
  double error = 0;
  for (Index example = 0; example < count; ++example) {
    const float* x = &examples[example * dim];
    const float* weights = Array<float>(views.at("weights")).data();
    std::vector<double> values(x, x + dim);
    for (const auto& [units, is_hidden] :
         {std::pair<Index, bool>{10, true}, {1, false}, {10, true}, {dim, false}}) {
      std::vector<double> next(units);
      for (double& sum : next) {
        for (const double value : values) sum += *weights++ * value;
      }
      for (double& sum : next) sum = is_hidden ? function(sum + *weights++) : sum + *weights++;
      values = next;
    }
    for (Index d = 0; d < dim; ++d) error += std::pow(values[d] - x[d], 2);
  }
  return error;
}

Check verify_objective(const std::string& settings, Index count, double (*function)(double)) {
  return verify_damaged({"pca", settings}, [&](const NamedViews& views) {
    Array<double>(views.at("error"))[0] = objective(views, count, function);
  });
}

class Objectives : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { FAIRSPEED_SKIP_WITHOUT(GetParam()); }

  static void expect_size(Index n, Index dim, std::uint64_t seed = 1) {
    for (const char* model : {"linear", "tanh"}) {
      expect_verified({"pca", fmt::format("n={} dim={} model={}", n, dim, model), {}, seed}, GetParam());
    }
  }
};

INSTANTIATE_TEST_SUITE_P(CpuPca, Objectives, testing::Values("cpu"));
INSTANTIATE_TEST_SUITE_P(CudaPca, Objectives, testing::Values("cuda"));

TEST_P(Objectives, HandleSizesAroundVectorsAndTiles) {
  for (const Index n : {3, 16, 17, 511, 512, 513, 4099}) expect_size(n, 2);
  for (const Index dim : {1, 3, 7, 63, 256}) expect_size(37, dim);
}

TEST_P(Objectives, AreWithinTheBoundForOneExampleWhoseRoundingsCannotCancel) {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) expect_size(1, 1 + seed % 2, seed);
}

TEST_P(Objectives, HandleMoreTilesThanBlocks) {
  if (small_tests_only()) GTEST_SKIP() << "a large case";
  expect_size(GetParam() == "cpu" ? 200'003 : 3'000'017, 2);
}

TEST_P(Objectives, HandleFilesThatSaturateOrRepeat) {
  NpyFiles files;
  std::vector<float> examples(3 * 600);
  for (const double scale : {0.0, 1e-30, 30.0, 1e15}) {
    Random(1).fill_uniform(std::span(examples), -scale, scale);
    for (const char* model : {"model=linear", "model=tanh"}) {
      expect_verified({"pca", model, {files.write(examples, {600, 3})}}, GetParam());
    }
  }
}

TEST(Pca, AcceptsTheDocumentedNetwork) {
  EXPECT_TRUE(verify_objective("n=100 dim=3", 100, [](double a) { return std::tanh(a); }).passed());
  EXPECT_TRUE(verify_objective("n=100 dim=3 model=linear", 100, [](double a) { return a; }).passed());
}

TEST(Pca, RejectsAMissedExampleACoarseTanhAndNan) {
  const Check missed = verify_objective("n=2000", 1999, [](double a) { return std::tanh(a); });
  EXPECT_FALSE(missed.passed());
  EXPECT_THAT(missed.detail, HasSubstr("the squared error is"));
  EXPECT_FALSE(
      verify_objective("n=2000", 2000, [](double a) { return std::tanh(a) * (1 + 0x1p-11); }).passed());
  EXPECT_FALSE(verify_objective("n=2000", 2000, [](double a) { return a / (1 + std::abs(a)); }).passed());
  EXPECT_FALSE(verify_objective("n=10", 10, [](double) -> double { return NAN; }).passed());
}

TEST(Pca, RefusesWhatIsNotItsProblem) {
  NpyFiles files;
  EXPECT_THAT(refusal({"pca", "", {files.write(std::vector<float>(4))}}), HasSubstr("1-D"));
  EXPECT_THAT(refusal({"pca", "", {files.write(std::vector<float>(257), {1, 257})}}), HasSubstr("256"));
  EXPECT_THAT(refusal({"pca", "", {files.write(std::vector<double>(4), {2, 2})}}), HasSubstr("float64"));
}

TEST(Pca, CountsTwentyTranscendentalsAnExampleOnlyWithTanh) {
  const Workload& pca = registry().workload("pca");
  EXPECT_EQ(pca.make_case({{}, pca.parse("n=2^33")})->work({}).transcendentals, 20 * 0x1p33);
  EXPECT_EQ(pca.make_case({{}, pca.parse("model=linear")})->work({}).transcendentals, 0);
}

}  // namespace
}  // namespace fairspeed::test
