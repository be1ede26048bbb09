#include <set>

#include "common/core/element.hpp"
#include "common/core/error.hpp"
#include "tests/results/made_up.hpp"

namespace fairspeed::test {
namespace {

using testing::HasSubstr;
using Codes = std::set<std::string>;

class Audit : public MadeUp {
 protected:
  Codes codes(std::string_view transfer = kResident) {
    Codes found;
    for (const Warning& warning : speedup(transfer).warnings) found.insert(warning.code);
    return found;
  }
  std::string message() { return speedup().warnings.at(0).message; }
};

TEST_F(Audit, AFairComparisonDrawsNoWarning) {
  for (const auto transfer : {kResident, kPinned, kPageable}) EXPECT_EQ(codes(transfer), Codes{});
}

TEST_F(Audit, TooManyThreads) {
  row("cpu/tuned").threads = 2 * results.machine.cpu.cores_usable;
  EXPECT_EQ(codes(), Codes{"too-many-threads"});
}

TEST_F(Audit, NoTunedContender) {
  row("cuda/tuned").tier = Tier::naive;
  EXPECT_EQ(codes(), Codes{"no-tuned-contender"});
  EXPECT_THAT(message(), HasSubstr("GPU"));
}

TEST_F(Audit, PartialTiming) {
  row("cuda/tuned").ran_once = true;
  EXPECT_EQ(codes(), Codes{"partial-timing"});
}

TEST_F(Audit, Unverified) {
  row("cpu/tuned").verified = false;
  EXPECT_EQ(codes(), Codes{"unverified"});
}

TEST_F(Audit, RoofImbalanceReachesEveryTransferMode) {
  row("cpu/tuned").seconds = samples_around(0.1);
  EXPECT_EQ(codes(), Codes{"roof-imbalance"});
  EXPECT_EQ(codes(kPinned), Codes{"roof-imbalance"});
  EXPECT_THAT(message(), HasSubstr("the CPU may have more"));
}

TEST_F(Audit, NotesASlowerApiOnTheSameCard) {
  results.machine.gpus.push_back({.device = "opencl", .model = "Example GPU"});
  const auto noted = [&](const std::string& device) {
    analyse(results);
    return std::ranges::any_of(results.speedups, [&](const Speedup& one) {
      return one.device == device && std::ranges::count(one.warnings, "api-imbalance", &Warning::code) > 0;
    });
  };
  add("opencl/tuned", Tier::tuned, 0.0011);
  EXPECT_FALSE(noted("opencl"));
  row("opencl/tuned").seconds = samples_around(0.002);
  EXPECT_TRUE(noted("opencl"));
  EXPECT_FALSE(noted("cuda"));
  results.machine.gpus.back().model = "Another GPU";
  EXPECT_FALSE(noted("opencl"));
}

TEST_F(Audit, AboveTheRoof) {
  results.machine.roofs["cuda"]["f32"] = 0.98e13;
  EXPECT_EQ(codes(), Codes{});
  results.machine.roofs["cuda"]["f32"] = 0.8e13;
  EXPECT_EQ(codes(), Codes{"above-roof"});
  EXPECT_EQ(codes(kPageable), Codes{"above-roof"});
  EXPECT_THAT(message(), HasSubstr("125%"));
}

TEST_F(Audit, DifferentArithmetic) {
  add("cuda/tf32", Tier::library, 1e-4).arithmetic = "tf32";
  EXPECT_EQ(codes(), Codes{"different-arithmetic"});
}

TEST_F(Audit, FewerThreadsUnlessTheyBeatAllThreads) {
  add("cpu/tuned", Tier::tuned, 0.015).threads = 4;
  EXPECT_EQ(codes(), Codes{});
  row("cpu/tuned").threads = 8;
  EXPECT_EQ(codes(), Codes{"fewer-threads"});
}

TEST_F(Audit, AnAffinityMaskSmallerThanTheSocket) {
  results.machine.cpu.cores_in_socket = 96;
  EXPECT_EQ(codes(), Codes{"fewer-threads"});
  EXPECT_THAT(message(), HasSubstr("16 of 96"));
}

TEST_F(Audit, QuotaAndVirtualMachine) {
  results.machine.cpu.quota = 16;
  EXPECT_EQ(codes(), Codes{});
  results.machine.cpu.quota = 2.5;
  results.machine.cpu.virtual_machine = true;
  EXPECT_EQ(codes(), (Codes{"cpu-quota", "virtual-machine"}));
}

TEST_F(Audit, DebugBuild) {
  results.provenance.build_type = "Debug";
  EXPECT_EQ(codes(), Codes{"debug-build"});
  results.provenance.build_type = "Release";
  results.provenance.compilers["c++"].flags = "-O3 -fsanitize=address";
  EXPECT_EQ(codes(), Codes{"debug-build"});
}

TEST_F(Audit, ARowsWarningsReachTheSpeedupsThatItAffects) {
  row("cuda/tuned", kPinned).warnings = {{"throttled", "power cap"}};
  EXPECT_EQ(codes(), Codes{});
  EXPECT_EQ(codes(kPinned), Codes{"throttled"});
  add("cpu/openblas", Tier::library, 0.03).warnings = {{"old-blas-kernel", "Haswell"}};
  EXPECT_EQ(codes(), Codes{"old-blas-kernel"});
  EXPECT_EQ(message(), "cpu/openblas: Haswell");
}

TEST_F(Audit, Noise) {
  auto& seconds = row("cpu/tuned").seconds;
  for (std::size_t i = 0; i < seconds.size(); ++i) seconds[i] *= 1 + 0.1 * static_cast<double>(i);
  EXPECT_EQ(codes(), Codes{"noisy"});
  EXPECT_EQ(speedup().warnings.size(), 2);
}

TEST_F(Audit, FewSamples) {
  row("cpu/tuned").seconds.resize(7);
  EXPECT_EQ(codes(), Codes{"few-samples"});
}

TEST_F(Audit, SmallCaseAndWarmCache) {
  results.machine.roofs.clear();
  row("cuda/tuned").seconds = samples_around(8e-6);
  for (Measurement& each : results.measurements) each.cache = "warm";
  EXPECT_EQ(codes(), (Codes{"small-case", "warm-cache"}));
  EXPECT_EQ(speedup().warnings.size(), 2);
}

TEST_F(Audit, FailedContenderAndSkippedLibrary) {
  add_untimed("cpu/mkl", Status::skipped, "not found");
  add_untimed("cuda/cublas", Status::timeout, "");
  EXPECT_EQ(codes(), (Codes{"failed-contender", "skipped-library"}));
}

TEST_F(Audit, ALibraryForOtherTypesIsNotMissed) {
  try {
    skip_element(DType::f32, {DType::i8});
  } catch (const Skipped& skipped) {
    add_untimed("cuda/cublaslt", Status::skipped, skipped.what());
  }
  EXPECT_EQ(codes(), Codes{});
}

TEST_F(Audit, DifferentMachines) {
  row("cuda/tuned").machine = "cluster";
  EXPECT_EQ(codes(), Codes{"different-machines"});
  EXPECT_FALSE(row("cuda/tuned").roof_share);
  row("cpu/tuned").machine = "cluster";
  EXPECT_EQ(codes(), Codes{});
}

TEST_F(Audit, ASharedOrSlowedCpuIsNamedAndAccusesNobody) {
  row("cpu/tuned").host_load = HostLoad{0.5, 1.05};
  EXPECT_EQ(codes(), Codes{});
  row("cpu/tuned").host_load = HostLoad{13, 1.6};
  row("cpu/tuned").busy_cores = 3;
  EXPECT_EQ(codes(), (Codes{"noisy", "shared-cpu", "slowed-cpu"}));
  EXPECT_TRUE(speedup().qualified);
}

}  // namespace
}  // namespace fairspeed::test
