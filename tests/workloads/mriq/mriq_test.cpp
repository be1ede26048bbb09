#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <complex>

#include "tests/support/contenders.hpp"

namespace fairspeed::test {
namespace {

class Scans : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { FAIRSPEED_SKIP_WITHOUT(GetParam()); }

  static void expect_size(Index voxels, Index samples) {
    expect_verified({"mriq", fmt::format("voxels={} samples={}", voxels, samples)}, GetParam());
  }
};

INSTANTIATE_TEST_SUITE_P(CpuMriQ, Scans, testing::Values("cpu"));
INSTANTIATE_TEST_SUITE_P(CudaMriQ, Scans, testing::Values("cuda"));

TEST_P(Scans, HandleSizesAroundTiles) {
  for (const Index voxels : {1, 63, 64, 144, 145, 257, 384, 385, 513, 640, 641}) expect_size(voxels, 5);
  for (const Index samples : {16, 17, 32, 33, 127, 128, 129, 256, 257}) expect_size(33, samples);
}

TEST_P(Scans, HandleRandomSizes) {
  const Random random(2008);
  for (Index i = 0; i < 4; ++i) expect_size(1 + random.below(2 * i, 2000), 1 + random.below(2 * i + 1, 300));
}

// With one sample nothing averages out, and with many the sum's own rounding grows.
TEST_P(Scans, KeepToTheToleranceAtBothEnds) {
  if (small_tests_only()) GTEST_SKIP() << "large cases";
  expect_size(300'007, 1);
  expect_size(9, 100'003);
}

TEST(MriQ, RejectsAMissingTermAndAConjugate) {
  const auto off_by = [](auto change) {
    return verify_damaged({"mriq", "voxels=100 samples=2048"}, [&](const NamedViews& views) {
      auto& q = Array<std::complex<float>>(views.at("q"))[57];
      q = change(q);
    });
  };
  EXPECT_TRUE(off_by([](auto q) { return q; }).passed());
  EXPECT_FALSE(off_by([](auto q) { return q - 0.5f; }).passed());
  EXPECT_FALSE(off_by([](auto q) { return std::conj(q); }).passed());
}

TEST(MriQ, FindsANanAmongVoxelsThatItDoesNotRecompute) {
  EXPECT_FALSE(verify_damaged({"mriq", "voxels=2^15 samples=1024"}, [](const NamedViews& views) {
                 Array<std::complex<float>>(views.at("q"))[12'345] = NAN;
               }).passed());
}

}  // namespace
}  // namespace fairspeed::test
