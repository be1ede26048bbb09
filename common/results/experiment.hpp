#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/results/option.hpp"

namespace fairspeed {

/// Transfer modes are names, so that a file with modes from a later version still opens.
inline constexpr std::string_view kResident = "resident";
inline constexpr std::string_view kPinned = "pinned";
inline constexpr std::string_view kPageable = "pageable";
inline constexpr std::string_view kStaged = "staged";
inline constexpr std::string_view kOverlapped = "overlapped";

/// Among workloads, stands for those that are marked as core.
inline constexpr std::string_view kCore = "core";

/// The options that decide what is measured and how. The results file keeps them, and `--resume` and
/// `reproduce` start from them.
struct Experiment {
  FAIRSPEED_RECORD(Experiment);
  FAIRSPEED_OPTION(std::vector<std::string>, workloads, .flag = "WORKLOAD",
                   .help = "Names from `fairspeed list`, or `core` (default: all)", .takers = kEveryRace,
                   .repeated = true);
  FAIRSPEED_OPTION(std::string, preset, .flag = "--preset", .value = "quick|standard",
                   .help = "The cases to start from", .takers = kEveryRace, .choice = true) = "quick";
  FAIRSPEED_OPTION(std::vector<std::string>, settings, .flag = "--set", .value = "NAME=V[,V]",
                   .help = "Set or sweep a parameter: 4096, 2^20, 64Mi, 1e6, 2^10..2^24",
                   .takers = kEveryRace, .keyword = "params", .repeated = true);
  FAIRSPEED_OPTION(std::vector<std::string>, each, .flag = "--each", .value = "'NAME=V ...'",
                   .help = "Settings that go together, such as one shape; repeat it for a list",
                   .takers = kEveryRace, .repeated = true);
  FAIRSPEED_OPTION(std::vector<std::string>, inputs, .flag = "--input", .value = "FILE",
                   .help = "Your own data, for one workload", .takers = kEveryRace, .repeated = true,
                   .path = true);
  FAIRSPEED_OPTION(std::vector<std::string>, contenders, .flag = "--contender", .value = "GLOB",
                   .help = "Only these contenders, such as 'cpu/*'", .takers = kEveryRace, .keyword = "only",
                   .repeated = true);
  FAIRSPEED_OPTION(std::vector<std::string>, transfers, .flag = "--transfer", .value = "MODE[,MODE]",
                   .help = "Of resident, pinned, pageable, staged and overlapped", .takers = kEveryRace,
                   .keyword = "transfer") = {
    std::string(kResident),
    std::string(kPinned),
    std::string(kPageable)
  };
  FAIRSPEED_OPTION(std::vector<int>, threads, .flag = "--threads", .value = "N[,N]",
                   .help = "CPU threads (default: all usable cores)", .takers = kEveryRace, .least = 1,
                   .most = 1024);
  FAIRSPEED_OPTION(std::uint64_t, seed, .flag = "--seed", .value = "N",
                   .help = "For the inputs and the order of turns", .takers = kEveryRace,
                   .most = 0x1p53 - 1) = 1;
  FAIRSPEED_OPTION(double, budget, .flag = "--budget", .value = "SECONDS",
                   .help = "The time to spend on a row", .most = 86'400) = 2;
  FAIRSPEED_OPTION(std::string, cache, .flag = "--cache", .value = "cold|warm",
                   .help = "The caches before each sample", .takers = kEveryRace, .choice = true) = "cold";
  FAIRSPEED_OPTION(std::string, cpus, .flag = "--cpus", .value = "socket|all|LIST",
                   .help = "The CPUs to use, such as 0-7,16", .takers = kEveryDevice) = "socket";
  FAIRSPEED_OPTION(int, gpu, .flag = "--gpu", .value = "ID", .help = "The GPU to use",
                   .takers = kEveryDevice) = 0;
  FAIRSPEED_OPTION(std::string, opencl, .flag = "--opencl", .value = "gpu|cpu|any|none|NAME",
                   .help = "The OpenCL device, by kind or by part of its name (default: a GPU, if any)",
                   .takers = kEveryDevice, .picks_device = true);
  FAIRSPEED_OPTION(int, repeats, .flag = "--repeats", .value = "N",
                   .help = "Measure each case in N processes", .least = 1, .most = 1000) = 1;
  FAIRSPEED_OPTION(std::vector<std::string>, plugins, .flag = "--plugin", .value = "LIB",
                   .help = "A library of further workloads or contenders",
                   .takers = kEveryDevice | kListCommand, .repeated = true, .path = true);
  FAIRSPEED_OPTION(bool, once, .flag = "--once", .help = "Verify and run each contender once, for profilers",
                   .takers = kRunCommand | kPython) = false;
  FAIRSPEED_OPTION(bool, energy, .flag = "--energy", .help = "Also measure the joules of a call") = false;
  FAIRSPEED_OPTION(std::optional<double>, cpu_watts, .flag = "--cpu-watts", .value = "WATTS",
                   .help = "The CPU's power, for an estimate of energy where it has no counter",
                   .most = 100'000);
  FAIRSPEED_OPTION(std::optional<double>, gpu_watts, .flag = "--gpu-watts", .value = "WATTS",
                   .help = "The same for the GPU", .most = 100'000);

  /// The user's figure for the power of one side.
  std::optional<double> watts(bool of_gpu) const { return of_gpu ? gpu_watts : cpu_watts; }

  bool operator==(const Experiment&) const = default;
};

}  // namespace fairspeed
