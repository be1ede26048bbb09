#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>

#include "tests/workloads/reduce/series_tests.hpp"

namespace fairspeed::test {
namespace {

using testing::HasSubstr;

class PrefixSums : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { FAIRSPEED_SKIP_WITHOUT(GetParam()); }
};

INSTANTIATE_TEST_SUITE_P(CpuScan, PrefixSums, testing::Values("cpu"));
INSTANTIATE_TEST_SUITE_P(CudaScan, PrefixSums, testing::Values("cuda"));

TEST_P(PrefixSums, HandleSizesAroundVectorsAndTiles) {
  expect_sizes_added("scan", GetParam(), {1, 2, 15, 16, 17, 257, 4096, 8191, 8192, 8193, 65'537});
}

TEST_P(PrefixSums, HandleMoreTilesThanOneLookBackCovers) {
  if (small_tests_only()) GTEST_SKIP() << "a large case";
  expect_sizes_added("scan", GetParam(), {GetParam() == "cpu" ? 1'000'003 : 20'000'003});
}

TEST_P(PrefixSums, HandleAwkwardFiles) { expect_awkward_files_added("scan", GetParam()); }

TEST(Scan, RejectsOneSumThatIsOffByABitOrIsNan) {
  for (const Index i : {0, 65'536, 99'999}) {
    for (const float towards : {INFINITY, NAN}) {
      const Check check = verify_damaged({"scan", "n=100000"}, [&](const NamedViews& views) {
        float& sum = Array<float>(views.at("sums"))[i];
        sum = std::nextafter(sum, towards);
      });
      EXPECT_EQ(check.error, 1);
      EXPECT_FALSE(check.passed());
      EXPECT_THAT(check.detail, HasSubstr("sums[" + std::to_string(i) + "]"));
    }
  }
  const auto flip = [](const NamedViews& views) { Array<std::int64_t>(views.at("sums"))[500] ^= 1; };
  EXPECT_EQ(verify_damaged({"scan", "n=1000 dtype=i64"}, flip).error, 1);
}

TEST(Scan, RejectsExclusiveSumsAndSumsInANarrowerType) {
  const auto exclusive = [](const NamedViews& views) {
    const Array<float> x(views.at("x"));
    std::exclusive_scan(x.begin(), x.end(), Array<float>(views.at("sums")).begin(), 0.0f);
  };
  EXPECT_EQ(verify_damaged({"scan", "n=1000"}, exclusive).error, 1000);
  const auto in_f32 = [](const NamedViews& views) {
    for (double& sum : Array<double>(views.at("sums"))) sum = static_cast<float>(sum);
  };
  EXPECT_GT(verify_damaged({"scan", "n=1000 dtype=f64"}, in_f32).error, 990);
}

TEST(Scan, HoldsEachSumOfAFileToTheSizeOfItsOwnTerms) {
  NpyFiles files;
  const TestCase small_then_large{"scan", "", {files.write(std::vector<float>{1e-9f, 1e-9f, 1e9f})}};
  const Check check = verify_damaged(small_then_large,
                                     [](const NamedViews& views) { Array<float>(views.at("sums"))[1] = 0; });
  EXPECT_THAT(check.detail, HasSubstr("sums[1] is 0"));
  EXPECT_FALSE(check.passed());
}

TEST(Scan, CountsAReadAndAWriteOfEachElement) {
  const Workload& scan = registry().workload("scan");
  EXPECT_EQ(scan.make_case({{}, scan.parse("n=2^33 dtype=f64")})->work({}).bytes, 16 * 0x1p33);
}

}  // namespace
}  // namespace fairspeed::test
