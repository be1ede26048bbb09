// The contents of a results file: the boundary between measuring and analysis.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/core/contender.hpp"
#include "common/core/machine.hpp"
#include "common/core/values.hpp"
#include "common/core/workload.hpp"
#include "common/results/experiment.hpp"
#include "common/results/programs.hpp"
#include "common/results/transfers.hpp"

namespace fairspeed {

struct Compiler {
  FAIRSPEED_RECORD(Compiler);
  FAIRSPEED_FIELD(std::string, version, kRequired);  ///< "GNU 12.2.0"
  FAIRSPEED_FIELD(std::string, flags, kRequired);
};

struct Provenance {
  FAIRSPEED_RECORD(Provenance);
  FAIRSPEED_FIELD(std::string, version, kRequired);
  FAIRSPEED_FIELD(std::string, commit, kRequired);  ///< Empty outside a git checkout.
  FAIRSPEED_FIELD(bool, dirty, kRequired) = false;
  FAIRSPEED_FIELD(std::string, command, kRequired);  ///< Quoted for a POSIX shell.
  FAIRSPEED_FIELD(std::string, started, kRequired);  ///< UTC: "2026-12-25T17:30:00Z".
  FAIRSPEED_FIELD(std::uint64_t, seed, kRequired) = 0;
  FAIRSPEED_FIELD(std::string, build_type, kOptional);      ///< CMake's: "Release", "Debug".
  FAIRSPEED_FIELD(ByName<Compiler>, compilers, kRequired);  ///< By language: "c++", "cuda".
  FAIRSPEED_FIELD(ByName<std::string>, libraries, kRequired);
  /// The variables of the user's environment that steer threads and libraries.
  FAIRSPEED_FIELD(ByName<std::string>, environment, kOptional);
  FAIRSPEED_FIELD(Experiment, experiment, kOptional);
  /// The preset that gave any case a size; empty if none did.
  FAIRSPEED_FIELD(std::string, preset, kOptional);
  /// False while cases are left for `--resume`.
  FAIRSPEED_FIELD(bool, complete, kOptional) = false;
  /// Wall time spent on this file, over all resumptions.
  FAIRSPEED_FIELD(double, elapsed_seconds, kOptional) = 0;
};

enum class Status { ok, wrong, crashed, timeout, skipped };

std::string_view to_string(Status status);
std::string_view to_string(RateOf rate_of);

/// Median seconds by the device's own events.
struct Phases {
  FAIRSPEED_RECORD(Phases);
  FAIRSPEED_FIELD(double, upload, kRequired) = 0;
  FAIRSPEED_FIELD(double, kernel, kRequired) = 0;
  FAIRSPEED_FIELD(double, download, kRequired) = 0;
};

/// How an `overlapped` row was pipelined.
struct Overlap {
  FAIRSPEED_RECORD(Overlap);
  FAIRSPEED_FIELD(int, slices, kRequired) = 0;
  /// What the link allows: all of the case's uploads beside all of its downloads, with no kernel.
  FAIRSPEED_FIELD(double, bare_seconds, kRequired) = 0;
};

/// Joules are for one call on the whole case, and empty where unknown.
struct Energy {
  FAIRSPEED_RECORD(Energy);
  FAIRSPEED_FIELD(std::optional<double>, cpu_joules, kRequired);
  /// Empty for a CPU row, which is not charged for an idle card.
  FAIRSPEED_FIELD(std::optional<double>, gpu_joules, kRequired);
  /// A figure is the user's watts times the median time.
  FAIRSPEED_FIELD(bool, estimated, kRequired) = false;
  /// How long the counters were read for; 0 if none was.
  FAIRSPEED_FIELD(double, window_seconds, kOptional) = 0;
  FAIRSPEED_FIELD(Index, calls, kOptional) = 0;   ///< In that window.
  FAIRSPEED_FIELD(std::string, note, kOptional);  ///< What is missing or estimated, and why.
};

/// What else the chosen CPUs had to do while a case was timed.
struct HostLoad {
  FAIRSPEED_RECORD(HostLoad);
  /// How many of them other processes, or other guests of the host, kept busy.
  FAIRSPEED_FIELD(std::optional<double>, other_cores, kRequired);
  /// The usual time of a fixed loop on all of them, over its least time in this process.
  FAIRSPEED_FIELD(double, slowdown, kRequired) = 1;
};

/// What bounds a row's time, and the evidence.
struct Limit {
  FAIRSPEED_RECORD(Limit);
  FAIRSPEED_FIELD(std::string, name, kRequired);  ///< A key of `shares`, or `kUnknownLimit`.
  /// For each resource that the case uses: the least time that its roof allows, over the time taken.
  FAIRSPEED_FIELD(ByName<double>, shares, kRequired);
};

/// One contender on one case, with one thread count and one transfer mode. Rows of a case have the same
/// `workload` and `params`. Unless the status is `ok`, a row has no times.
struct Measurement {
  FAIRSPEED_RECORD(Measurement);
  FAIRSPEED_FIELD(std::string, workload, kRequired);
  FAIRSPEED_FIELD(Params, params, kRequired);
  FAIRSPEED_FIELD(std::string, contender, kRequired);
  FAIRSPEED_FIELD(std::string, device, kRequired);
  FAIRSPEED_FIELD(Tier, tier, kRequired) = Tier::naive;
  /// The device is one of `Machine::cpu_devices`, so the row is on neither side.
  FAIRSPEED_FIELD(bool, cpu_device, kOptional) = false;
  FAIRSPEED_FIELD(std::string, arithmetic, kRequired);  ///< The contender's.
  /// The problem's. A row whose own differs never sets a speedup.
  FAIRSPEED_FIELD(std::string, case_arithmetic, kOptional);
  FAIRSPEED_FIELD(int, threads, kRequired) = 1;  ///< Host threads; 1 for a GPU.
  FAIRSPEED_FIELD(std::string, transfer, kRequired);
  FAIRSPEED_FIELD(std::string, cache, kRequired);
  FAIRSPEED_FIELD(Status, status, kRequired) = Status::ok;
  FAIRSPEED_FIELD(std::string, reason, kRequired);
  /// False for times imported from another tool.
  FAIRSPEED_FIELD(bool, verified, kOptional) = true;
  /// In merged or imported files, where the row was recorded; empty for the file's own.
  FAIRSPEED_FIELD(std::string, machine, kOptional);

  /// In the order of the rounds, and scaled to the whole case.
  FAIRSPEED_FIELD(std::vector<double>, seconds, kRequired | kPositive | kTimed);
  /// How many of `seconds` each worker process took, in order; one entry unless `--repeats` ran several.
  FAIRSPEED_FIELD(std::vector<int>, process_samples, kTimed);
  /// Earlier samples, used only to find the close rows and the number of rounds. May be empty.
  FAIRSPEED_FIELD(std::vector<double>, pilot_seconds, kPositive | kTimed);
  FAIRSPEED_FIELD(double, setup_seconds, kRequired | kNotNegative | kTimed) = 0;
  /// The part of `setup_seconds` that went on compiling kernels.
  FAIRSPEED_FIELD(double, build_seconds, kOptional) = 0;
  /// From ordinary memory; 0 on the CPU.
  FAIRSPEED_FIELD(double, constant_upload_seconds, kNotNegative | kTimed) = 0;
  FAIRSPEED_FIELD(std::optional<Phases>, phases, kRequired | kTimed);  ///< GPU rows only.
  FAIRSPEED_FIELD(std::optional<Overlap>, overlap, kTimed);
  FAIRSPEED_FIELD(std::optional<Energy>, energy, kTimed);
  /// The lowest clocks and the highest temperature seen in the rounds.
  FAIRSPEED_FIELD(std::optional<Clocks>, clocks, kTimed);
  /// Those of one call; empty where the device does not tell.
  FAIRSPEED_FIELD(std::vector<KernelInfo>, kernels, kOptional);
  /// CPU rows only: the CPU time of the samples over their wall time.
  FAIRSPEED_FIELD(std::optional<double>, busy_cores, kTimed);
  FAIRSPEED_FIELD(std::optional<HostLoad>, host_load, kTimed);  ///< CPU rows only.
  /// GPU rows only: one call on resident data, made after the samples.
  FAIRSPEED_FIELD(std::optional<Trace>, trace, kTimed);
  FAIRSPEED_FIELD(std::string, no_trace_reason, kOptional);
  /// Calls on inputs that the contender had never seen. They enter no ratio.
  FAIRSPEED_FIELD(std::vector<double>, fresh_seconds, kPositive | kTimed);
  /// It is fast only on inputs that it has seen, so it sets no speedup.
  FAIRSPEED_FIELD(bool, remembers, kOptional) = false;
  FAIRSPEED_FIELD(bool, sliced, kRequired) = false;
  /// The share of the case's items that was timed.
  FAIRSPEED_FIELD(double, slice_fraction, kOptional) = 1;
  /// One cold call without warm-up: too slow for the budget, or `--once`.
  FAIRSPEED_FIELD(bool, ran_once, kOptional) = false;

  FAIRSPEED_FIELD(std::string, unit, kRequired);
  FAIRSPEED_FIELD(RateOf, rate_of, kOptional) = RateOf::items;
  FAIRSPEED_FIELD(Work, work, kRequired);
  /// The largest seen; empty if it was not finite or nothing was checked.
  FAIRSPEED_FIELD(std::optional<double>, error, kRequired);
  FAIRSPEED_FIELD(std::optional<double>, tolerance, kRequired);
  /// Raised by the contender or its device.
  FAIRSPEED_FIELD(std::vector<Warning>, warnings, kOptional);
  FAIRSPEED_FIELD(std::optional<Program>, program, kOptional);

  // Derived from the above by `analyse`.
  FAIRSPEED_FIELD(std::optional<double>, median_seconds, kRequired | kTimed);
  FAIRSPEED_FIELD(std::optional<double>, rate, kRequired | kTimed);
  /// Of the nearer roof, arithmetic or bandwidth; `resident` rows only.
  FAIRSPEED_FIELD(std::optional<double>, roof_share, kRequired | kTimed);
  FAIRSPEED_FIELD(std::optional<Limit>, limit, kOptional);
  /// A speedup names it as the best of its side. The file has that in the speedup.
  bool chosen = false;
};

enum class Verdict { gpu, cpu, undecided };

std::string_view to_string(Verdict verdict);

/// The best CPU row over the best GPU row of one case and transfer mode.
struct Speedup {
  FAIRSPEED_RECORD(Speedup);
  FAIRSPEED_FIELD(std::string, workload, kRequired);
  FAIRSPEED_FIELD(Params, params, kRequired);
  FAIRSPEED_FIELD(std::string, transfer, kRequired);
  FAIRSPEED_FIELD(std::string, cpu, kRequired);  ///< Contender names.
  FAIRSPEED_FIELD(std::string, gpu, kRequired);
  FAIRSPEED_FIELD(std::string, device, kOptional);  ///< The GPU row's.
  FAIRSPEED_FIELD(int, cpu_threads, kOptional) = 1;
  FAIRSPEED_FIELD(double, ratio, kRequired | kPositive) = 0;
  /// The 95% interval; empty with too few samples.
  FAIRSPEED_FIELD(std::optional<double>, low, kRequired);
  FAIRSPEED_FIELD(std::optional<double>, high, kRequired);
  FAIRSPEED_FIELD(int, processes, kOptional) = 1;  ///< How many the interval describes.
  FAIRSPEED_FIELD(Verdict, verdict, kRequired) = Verdict::undecided;
  /// Each side's other contenders that the samples do not separate from its best.
  FAIRSPEED_FIELD(std::vector<std::string>, ties, kOptional);
  /// Nothing is known to have held a side back, and both are verified and tuned.
  FAIRSPEED_FIELD(bool, qualified, kOptional) = false;
  /// The codes of the warnings that leave it unqualified.
  FAIRSPEED_FIELD(std::vector<std::string>, unqualified_by, kOptional);
  FAIRSPEED_FIELD(std::vector<Warning>, warnings, kRequired);
};

/// The two times that a claim's own method gave on this machine, by its own timers.
struct MethodRun {
  FAIRSPEED_RECORD(MethodRun);
  FAIRSPEED_FIELD(std::string, claim, kRequired);
  FAIRSPEED_FIELD(Params, params, kRequired);  ///< The claim's case.
  FAIRSPEED_FIELD(std::string, command, kRequired);
  FAIRSPEED_FIELD(double, cpu_seconds, kRequired | kPositive) = 0;
  FAIRSPEED_FIELD(double, gpu_seconds, kRequired | kPositive) = 0;
  /// The GPU's time with its work waited for, where the method's timer does not wait.
  FAIRSPEED_FIELD(std::optional<double>, waited_seconds, kRequired | kPositive);
  FAIRSPEED_FIELD(std::string, libraries, kRequired);
};

struct Results {
  FAIRSPEED_RECORD(Results);
  FAIRSPEED_FIELD(Provenance, provenance, kRequired);
  FAIRSPEED_FIELD(Machine, machine, kRequired);
  FAIRSPEED_FIELD(std::vector<Measurement>, measurements, kRequired);
  FAIRSPEED_FIELD(std::vector<Speedup>, speedups, kRequired);  ///< Derived by `analyse`.
  FAIRSPEED_FIELD(std::optional<Transfers>, transfers, kOptional);
  FAIRSPEED_FIELD(std::optional<Programs>, programs, kOptional);
  FAIRSPEED_FIELD(std::vector<MethodRun>, methods, kOptional);
};

/// For a row that is no longer `ok`.
void clear_times(Measurement& row);

/// Equal for the same workload and values, in whatever order the parameters come.
std::string case_key(std::string_view workload, const Params& params);

constexpr bool is_failure(Status status) { return status != Status::ok && status != Status::skipped; }

}  // namespace fairspeed
