#include "tests/results/made_up.hpp"

namespace fairspeed::test {
namespace {

using testing::ElementsAre;
using Handicaps = MadeUp;

TEST_F(Handicaps, ALongSerialRowUnlessAParallelOneWasSlower) {
  row("cpu/tuned").busy_cores = 1;
  EXPECT_THAT(speedup().unqualified_by, ElementsAre("idle-cores"));
  EXPECT_FALSE(speedup().qualified);
  row("cpu/threaded").busy_cores = 16;
  EXPECT_FALSE(speedup().qualified) << "textbook code on all cores is no rival";
  add("cpu/mkl", Tier::library, 0.03).busy_cores = 12;
  EXPECT_TRUE(speedup().qualified);
}

TEST_F(Handicaps, NotAShortSerialRowNorOneThatBeatsTheGpu) {
  row("cpu/tuned").busy_cores = 1;
  row("cpu/tuned").threads = 1;
  row("cpu/tuned").seconds = samples_around(0.008);
  EXPECT_FALSE(speedup().qualified);
  EXPECT_TRUE(speedup(kPageable).qualified);
  row("cpu/tuned").seconds = samples_around(0.003);
  EXPECT_TRUE(speedup().qualified);
}

TEST_F(Handicaps, CoresThatWereWithheld) {
  results.machine.cpu.cores_in_socket = 40;
  EXPECT_TRUE(speedup().qualified);
  results.machine.cpu.cores_in_socket = 96;
  EXPECT_THAT(speedup().unqualified_by, ElementsAre("fewer-threads"));
  results.machine.cpu.cores_in_socket = 16;
  results.provenance.experiment.threads = {2};
  row("cpu/tuned").threads = 2;
  EXPECT_THAT(speedup().unqualified_by, ElementsAre("fewer-threads"));
}

TEST_F(Handicaps, ADebugBuildAndAFailedRival) {
  results.provenance.build_type = "Debug";
  add_untimed("cpu/mkl", Status::crashed, "");
  EXPECT_THAT(speedup().unqualified_by, ElementsAre("failed-contender", "debug-build"));
}

TEST_F(Handicaps, ALibraryThatWasHeldBackEvenIfItLost) {
  add("cpu/openblas", Tier::library, 0.03).warnings = {{"old-blas-kernel", "Haswell"}};
  EXPECT_THAT(speedup().unqualified_by, ElementsAre("old-blas-kernel"));
}

TEST_F(Handicaps, ACardOnOldCodeAndACheckThatProvesNothing) {
  results.machine.gpus[0].handicaps = {{"old-gpu-code", "sm_75"}};
  row("cuda/tuned").warnings = {{"weak-check", "zeros"}};
  EXPECT_THAT(speedup().unqualified_by, ElementsAre("weak-check", "old-gpu-code"));
}

TEST_F(Handicaps, ARowThatRemembersSetsNoSpeedup) {
  add("cuda/memo", Tier::library, 1e-5).remembers = true;
  EXPECT_EQ(speedup().gpu, "cuda/tuned");
  remove("cuda/tuned");
  EXPECT_TRUE(analysed().speedups.empty());
}

}  // namespace
}  // namespace fairspeed::test
