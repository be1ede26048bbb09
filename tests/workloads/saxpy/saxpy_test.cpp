#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "tests/support/contenders.hpp"

namespace fairspeed::test {
namespace {

using testing::HasSubstr;

class Sums : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { FAIRSPEED_SKIP_WITHOUT(GetParam()); }

  static void expect_size(Index n) { expect_verified({"saxpy", "n=" + std::to_string(n)}, GetParam()); }
};

INSTANTIATE_TEST_SUITE_P(CpuSaxpy, Sums, testing::Values("cpu"));
INSTANTIATE_TEST_SUITE_P(CudaSaxpy, Sums, testing::Values("cuda"));
INSTANTIATE_TEST_SUITE_P(OpenclSaxpy, Sums, testing::Values("opencl"));

TEST_P(Sums, HandleSizesAroundVectorsAndBlocks) {
  for (const Index n : {1, 2, 3, 4, 5, 63, 64, 65, 1023, 1024, 1025, 2047, 2048, 2049, 4099}) expect_size(n);
}

TEST_P(Sums, HandleSizesAroundTasks) {
  if (small_tests_only()) GTEST_SKIP() << "a large case";
  for (const Index n : {1 << 18, (1 << 18) + 1, 1'000'003, 3'000'003}) expect_size(n);
  if (GetParam() == "cuda") expect_size(6'000'011);
}

TEST(Saxpy, RejectsOneElementThatIsSlightlyOffOrNan) {
  for (const Index i : {0, 70'000, 99'999}) {
    for (const float change : {1e-6f, NAN}) {
      const Check check = verify_damaged(
          {"saxpy", "n=100000"}, [&](const NamedViews& views) { Array<float>(views.at("y"))[i] += change; });
      EXPECT_EQ(check.error, 1);
      EXPECT_FALSE(check.passed());
      EXPECT_THAT(check.detail, HasSubstr("y[" + std::to_string(i) + "]"));
    }
  }
}

TEST(Saxpy, CountsTwelveBytesAnElementPast32Bits) {
  const Workload& saxpy = registry().workload("saxpy");
  const Work work = saxpy.make_case({{}, saxpy.parse("n=2^33")})->work({});
  EXPECT_EQ(work.bytes, 12 * 0x1p33);
  EXPECT_EQ(work.flops, 0x1p34);
}

}  // namespace
}  // namespace fairspeed::test
