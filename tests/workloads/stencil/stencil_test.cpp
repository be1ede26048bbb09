#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "tests/support/contenders.hpp"
#include "tests/support/npy_files.hpp"

namespace fairspeed::test {
namespace {

using testing::HasSubstr;

class Heat : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { FAIRSPEED_SKIP_WITHOUT(GetParam()); }

  static void expect_size(Index depth, Index height, Index n, Index steps) {
    for (const char* dtype : {"f32", "f64"}) {
      expect_verified({"stencil", fmt::format("depth={} height={} n={} steps={} dtype={}", depth, height, n,
                                              steps, dtype)},
                      GetParam());
    }
  }
};

INSTANTIATE_TEST_SUITE_P(CpuStencil, Heat, testing::Values("cpu"));
INSTANTIATE_TEST_SUITE_P(CudaStencil, Heat, testing::Values("cuda"));

TEST_P(Heat, HandlesGridsThinnerThanAHalo) {
  expect_size(1, 1, 1, 7);
  expect_size(2, 3, 4, 8);
  expect_size(3, 1, 17, 5);
  expect_size(13, 2, 1, 3);
}

TEST_P(Heat, HandlesSizesAroundVectorsAndTiles) {
  expect_size(3, 25, 121, 7);
  expect_size(2, 24, 124, 7);
  expect_size(11, 15, 31, 1);
  expect_size(2, 5, 529, 2);
}

TEST_P(Heat, HandlesManyTilesAndPasses) {
  if (small_tests_only()) GTEST_SKIP() << "a large case";
  expect_size(37, 101, 67, 23);
  // Large enough for streaming stores, and to be checked by samples.
  expect_verified({"stencil", "depth=53 height=151 n=528 steps=9 dtype=f64"}, GetParam());
}

TEST_P(Heat, SpreadsFromACornerAsWorkedOutByHand) {
  NpyFiles files;
  std::vector<std::uint8_t> cells(2 * 2 * 3);
  cells[0] = 8;
  expect_verified({"stencil", "steps=1", {files.write(cells, {2, 2, 3})}}, GetParam(),
                  [](const NamedViews& views) {
                    const Array<float> evolved(views.at("evolved"));
                    EXPECT_THAT(std::vector(evolved.begin(), evolved.end()),
                                testing::ElementsAre(5, 1, 0, 1, 0, 0, 1, 0, 0, 0, 0, 0));
                  });
}

TEST(Stencil, RejectsOneCellThatIsSlightlyOffOrNan) {
  for (const float change : {1e-5f, NAN}) {
    const Check check = verify_damaged({"stencil", "n=9 steps=4"}, [&](const NamedViews& views) {
      Array<float>(views.at("evolved"))[(3 * 9 + 4) * 9 + 5] += change;
    });
    EXPECT_FALSE(check.passed());
    EXPECT_THAT(check.detail, HasSubstr(std::isnan(change) ? "nan" : "evolved[3, 4, 5]"));
  }
}

TEST(Stencil, RejectsAWrongCellOutsideTheReplayedBoxesEvenIfNoHeatIsLost) {
  if (small_tests_only()) GTEST_SKIP() << "a large case";
  const Check check = verify_damaged({"stencil", "n=200 steps=3"}, [](const NamedViews& views) {
    float* cell = &Array<float>(views.at("evolved"))[(100 * 200 + 20) * 200 + 150];
    cell[0] += 1e-3f;
    cell[1] -= 1e-3f;
  });
  EXPECT_FALSE(check.passed());
  EXPECT_THAT(check.detail, HasSubstr("the mean of evolved["));
}

TEST(Stencil, RejectsAStepTooFewAndAnAnswerInF32) {
  std::vector<float> earlier;
  verify_damaged({"stencil", "n=12 steps=19"}, [&](const NamedViews& views) {
    const Array<float> evolved(views.at("evolved"));
    earlier.assign(evolved.begin(), evolved.end());
  });
  const auto stop_early = [&](const NamedViews& views) {
    std::ranges::copy(earlier, Array<float>(views.at("evolved")).begin());
  };
  EXPECT_FALSE(verify_damaged({"stencil", "n=12 steps=20"}, stop_early).passed());
  const auto in_f32 = [](const NamedViews& views) {
    for (double& cell : Array<double>(views.at("evolved"))) cell = static_cast<float>(cell);
  };
  EXPECT_FALSE(verify_damaged({"stencil", "n=12 steps=20 dtype=f64"}, in_f32).passed());
}

TEST(Stencil, AFileKeepsItsShapeAndType) {
  NpyFiles files;
  const Workload& stencil = registry().workload("stencil");
  const auto problem = stencil.make_case({{}, {}, {files.write(std::vector<double>(24), {2, 3, 4})}});
  EXPECT_EQ(to_string(problem->params()), "n=4 height=3 depth=2 steps=20 dtype=f64");
  EXPECT_EQ(problem->work({}).items, 24 * 20);
  EXPECT_EQ(problem->work({}).bytes, 24 * 16);

  EXPECT_THAT(refusal({"stencil", "", {files.write(std::vector<float>(6), {2, 3})}}), HasSubstr("2-D"));
  EXPECT_THAT(refusal({"stencil", "", {files.write(std::vector<float>(), {2, 0, 3})}}), HasSubstr("empty"));
  EXPECT_THAT(refusal({"stencil", "", {files.write(std::vector<Float16>(1), {1, 1, 1})}}),
              HasSubstr("float16"));
  EXPECT_THAT(refusal({"stencil", "", {files.write(std::vector{1e38f}, {1, 1, 1})}}), HasSubstr("overflow"));
}

}  // namespace
}  // namespace fairspeed::test
