// Products that are large enough for the CPU's threads to share their blocks. The textbook loops would take
// too long.
#include <gtest/gtest.h>

#include <algorithm>

#include "common/measure/trial.hpp"
#include "tests/support/contenders.hpp"

namespace fairspeed::test {
namespace {

TEST(CpuGemm, ThreadsShareLargeProducts) {
  if (small_tests_only()) GTEST_SKIP() << "large cases";
  const Workload& gemm = registry().workload("gemm");
  const auto contenders = registry().contenders("gemm");
  const Contender& tuned = **std::ranges::find(contenders, "cpu/tuned", &Contender::name);
  for (const char* settings :
       {"m=701 n=803 k=600 batch=2", "m=1001 n=515 k=530 dtype=f64", "m=2100 n=1500 k=600 dtype=bf16",
        "m=1100 n=1000 k=300 dtype=f16", "m=2100 n=1500 k=1100 dtype=i8", "m=1025 n=2051 k=853 batch=2",
        "m=1035 n=2100 k=1699 dtype=f64"}) {
    Workspace workspace(platform(), gemm.make_case({{}, gemm.parse(settings), {}}), 1);
    for (const int threads : {3, 17}) {
      Trial trial(workspace, tuned, threads, workspace.problem());
      trial.call();
      EXPECT_TRUE(trial.verify(kResident).passed()) << settings << " on " << threads << " threads";
    }
  }
}

}  // namespace
}  // namespace fairspeed::test
