#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <complex>

#include "tests/workloads/reduce/series_tests.hpp"

namespace fairspeed::test {
namespace {

using testing::HasSubstr;

class Reductions : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { FAIRSPEED_SKIP_WITHOUT(GetParam()); }
};

INSTANTIATE_TEST_SUITE_P(CpuReduce, Reductions, testing::Values("cpu"));
INSTANTIATE_TEST_SUITE_P(CudaReduce, Reductions, testing::Values("cuda"));

TEST_P(Reductions, HandleSizesAroundVectorsAndTiles) {
  expect_sizes_added("reduce", GetParam(),
                     {1, 2, 127, 128, 257, 511, 512, 4096, 8191, 8192, 8193, 9001, 65'537});
}

TEST_P(Reductions, HandleThousandsOfTiles) {
  if (small_tests_only()) GTEST_SKIP() << "a large case";
  expect_sizes_added("reduce", GetParam(), {GetParam() == "cpu" ? 1'000'003 : 20'000'003});
  if (GetParam() == "cuda") expect_sizes_added("reduce", GetParam(), {70'000'003});
}

TEST_P(Reductions, HandleAwkwardFiles) { expect_awkward_files_added("reduce", GetParam()); }

TEST(Reduce, RejectsASumThatMissesOneElementOrIsNan) {
  const auto without_last = []<class T>(T) {
    return [](const NamedViews& views) {
      const Array<T> x(views.at("x"));
      Array<T>(views.at("sum"))[0] -= x[x.size() - 1];
    };
  };
  EXPECT_FALSE(verify_damaged({"reduce", "n=2^22 dtype=f32"}, without_last(0.0f)).passed());
  EXPECT_FALSE(verify_damaged({"reduce", "n=2^18 dtype=f64"}, without_last(0.0)).passed());
  EXPECT_FALSE(verify_damaged({"reduce", "n=2^18 dtype=i64"}, without_last(std::int64_t{0})).passed());
  const auto to_nan = [](const NamedViews& views) { Array<float>(views.at("sum"))[0] = NAN; };
  EXPECT_FALSE(verify_damaged({"reduce", "n=5"}, to_nan).passed());
}

TEST(Reduce, RejectsASumInANarrowerType) {
  const auto through = []<class T, class Narrow>(T, Narrow) {
    return [](const NamedViews& views) {
      Narrow sum = 0;
      for (const T value : Array<T>(views.at("x"))) sum += static_cast<Narrow>(value);
      Array<T>(views.at("sum"))[0] = static_cast<T>(sum);
    };
  };
  EXPECT_FALSE(verify_damaged({"reduce", "n=1000 dtype=f64"}, through(0.0, 0.0f)).passed());
  EXPECT_FALSE(verify_damaged({"reduce", "n=1000 dtype=i64"}, through(std::int64_t{0}, 0.0)).passed());

  // One f32 accumulator is right for generated numbers, but drifts on these.
  EXPECT_TRUE(verify_damaged({"reduce", "n=2^20"}, through(0.0f, 0.0f)).passed());
  NpyFiles files;
  const Check drifted =
      verify_damaged({"reduce", "", {files.write(std::vector(1 << 20, 0.1f))}}, through(0.0f, 0.0f));
  EXPECT_FALSE(drifted.passed());
  EXPECT_THAT(drifted.detail, HasSubstr("not 104857.6"));
}

TEST(Reduce, AFileOfAnyShapeKeepsItsType) {
  NpyFiles files;
  const auto expect_sum = [](const TestCase& test_case, auto sum) {
    expect_verified(test_case, "cpu", [&](const NamedViews& views) {
      EXPECT_EQ(Array<void>(views.at("sum")).as<decltype(sum)>()[0], sum);
    });
  };
  expect_sum({"reduce", "", {files.write(std::vector<float>{1, 2, 3, 4, 5, 6}, {2, 3})}}, 21.0f);
  expect_sum({"reduce", "", {files.write(std::vector<double>{0.5, 0x1p-40})}}, 0.5 + 0x1p-40);
  expect_sum({"reduce", "", {files.write(std::vector<std::uint8_t>{200, 100})}}, std::int64_t{300});
  expect_sum({"reduce", "dtype=f32", {files.write(std::vector<double>{0.1})}}, 0.1f);
}

TEST(Reduce, RefusesFilesThatItCannotAddAsTheyAre) {
  NpyFiles files;
  const auto refusal_of = [&](const auto& values) { return refusal({"reduce", "", {files.write(values)}}); };
  EXPECT_THAT(refusal_of(std::vector<float>{}), HasSubstr("empty"));
  EXPECT_THAT(refusal_of(std::vector<float>{1, NAN}), HasSubstr("not finite"));
  EXPECT_THAT(refusal_of(std::vector<float>{3e38f, -3e38f}), HasSubstr("overflow f32"));
  EXPECT_THAT(refusal_of(std::vector<std::int64_t>(2, std::int64_t{1} << 62)), HasSubstr("overflow i64"));
  EXPECT_THAT(refusal_of(std::vector<Float16>(2)), HasSubstr("--set dtype=f32"));
  EXPECT_THAT(refusal_of(std::vector<std::complex<float>>(2)), HasSubstr("complex"));
  const auto file = files.write(std::vector<float>{1});
  EXPECT_THAT(refusal({"reduce", "", {file, file}}), HasSubstr("not 2 files"));
}

TEST(Reduce, CountsEachElementOnceAndNoFlopsForIntegers) {
  const Workload& reduce = registry().workload("reduce");
  const Work work = reduce.make_case({{}, reduce.parse("n=2^33 dtype=i64")})->work({});
  EXPECT_EQ(work.bytes, 8 * (0x1p33 + 1));
  EXPECT_EQ(work.flops, 0);
}

}  // namespace
}  // namespace fairspeed::test
