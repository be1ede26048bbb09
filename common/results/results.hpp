// The contents of a results file: the boundary between measuring and analysis.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/core/contender.hpp"
#include "common/core/machine.hpp"
#include "common/core/params.hpp"
#include "common/core/workload.hpp"

namespace fairspeed {

/// Transfer modes are names, so that a file with modes from a later version still opens.
inline constexpr std::string_view kResident = "resident";
inline constexpr std::string_view kPinned = "pinned";
inline constexpr std::string_view kPageable = "pageable";
inline constexpr std::string_view kStaged = "staged";
inline constexpr std::string_view kOverlapped = "overlapped";

/// The options of `run` that decide what is measured and how. `--resume` and `reproduce` start from these.
struct Experiment {
  std::vector<std::string> workloads;  ///< Empty for all.
  std::string preset = "quick";
  std::vector<std::string> settings;    ///< As typed: "n=2^10..2^12".
  std::vector<std::string> inputs;      ///< Paths, as typed.
  std::vector<std::string> contenders;  ///< Globs; empty for all.
  std::vector<std::string> transfers = {std::string(kResident), std::string(kPinned), std::string(kPageable)};
  std::vector<int> threads;  ///< Empty for all usable cores.
  std::uint64_t seed = 1;
  double budget = 2;  ///< Seconds a row.
  std::string cache = "cold";
  std::string cpus = "socket";
  int gpu = 0;
  std::string opencl;  ///< Empty unless the user chose a device.
  int repeats = 1;
  std::vector<std::string> plugins;
  bool once = false;
  bool energy = false;
  std::optional<double> cpu_watts;  ///< The user's figures, for a device without an energy counter.
  std::optional<double> gpu_watts;

  bool operator==(const Experiment&) const = default;
};

struct Compiler {
  std::string version;  ///< "GNU 12.2.0"
  std::string flags;
};

struct Provenance {
  std::string version;
  std::string commit;  ///< Empty outside a git checkout.
  bool dirty = false;
  std::string command;  ///< Quoted for a POSIX shell.
  std::string started;  ///< UTC: "2026-12-25T17:30:00Z".
  std::uint64_t seed = 0;
  std::string build_type;                     ///< CMake's: "Release", "Debug".
  std::map<std::string, Compiler> compilers;  ///< By language: "c++", "cuda".
  std::map<std::string, std::string> libraries;
  Experiment experiment;
  bool complete = false;       ///< False while cases are left for `--resume`.
  double elapsed_seconds = 0;  ///< Wall time spent on this file, over all resumptions.
};

enum class Status { ok, wrong, crashed, timeout, skipped };

std::string_view to_string(Status status);
std::string_view to_string(RateOf rate_of);

/// Median seconds by the device's own events.
struct Phases {
  double upload = 0;
  double kernel = 0;
  double download = 0;
};

/// How an `overlapped` row was pipelined.
struct Overlap {
  int slices = 0;
  /// What the link allows: all of the case's uploads beside all of its downloads, with no kernel.
  double bare_seconds = 0;
};

/// Joules are for one call on the whole case, and empty where unknown.
struct Energy {
  std::optional<double> cpu_joules;
  std::optional<double> gpu_joules;  ///< Empty for a CPU row, which is not charged for an idle card.
  bool estimated = false;            ///< A figure is the user's watts times the median time.
  double window_seconds = 0;         ///< How long the counters were read for; 0 if none was.
  Index calls = 0;                   ///< In that window.
  std::string note;                  ///< What is missing or estimated, and why.
};

/// What bounds a row's time, and the evidence.
struct Limit {
  std::string name;  ///< A key of `shares`, or `kUnknownLimit`.
  /// For each resource that the case uses: the least time that its roof allows, over the time taken.
  std::map<std::string, double> shares;
};

/// One contender on one case, with one thread count and one transfer mode. Rows of a case have the same
/// `workload` and `params`. Unless the status is `ok`, a row has no times.
struct Measurement {
  std::string workload;
  Params params;
  std::string contender;
  std::string device;
  Tier tier = Tier::naive;
  bool cpu_device = false;  ///< The device is one of `Machine::cpu_devices`, so the row is on neither side.
  std::string arithmetic;   ///< The contender's.
  std::string case_arithmetic;  ///< The problem's. A row whose own differs never sets a speedup.
  int threads = 1;              ///< Host threads; 1 for a GPU.
  std::string transfer;
  std::string cache;
  Status status = Status::ok;
  std::string reason;
  bool verified = true;  ///< False for times imported from another tool.
  std::string
      machine;  ///< In merged or imported files, where the row was recorded; empty for the file's own.

  /// Sample i of every row of a case comes from round i of its process. Scaled to the whole case.
  std::vector<double> seconds;
  /// How many of `seconds` each worker process took, in order; one entry unless `--repeats` ran several.
  std::vector<int> process_samples;
  /// Earlier samples, used only to pick each side's best and the number of rounds. May be empty.
  std::vector<double> pilot_seconds;
  double setup_seconds = 0;
  double build_seconds = 0;            ///< The part of `setup_seconds` that went on compiling kernels.
  double constant_upload_seconds = 0;  ///< From ordinary memory; 0 on the CPU.
  std::optional<Phases> phases;        ///< GPU rows only.
  std::optional<Overlap> overlap;
  std::optional<Energy> energy;
  std::optional<Clocks> clocks;     ///< The lowest clocks and the highest temperature seen in the rounds.
  std::vector<KernelInfo> kernels;  ///< Those of one call; empty where the device does not tell.
  bool sliced = false;
  double slice_fraction = 1;  ///< The share of the case's items that was timed.
  bool ran_once = false;      ///< One cold call without warm-up: too slow for the budget, or `--once`.

  std::string unit;
  RateOf rate_of = RateOf::items;
  Work work;
  std::optional<double> error;  ///< The largest seen; empty if it was not finite or nothing was checked.
  std::optional<double> tolerance;
  std::vector<Warning> warnings;  ///< Raised by the contender or its device.

  // Derived from the above by `analyse`.
  std::optional<double> median_seconds;
  std::optional<double> rate;
  std::optional<double> roof_share;  ///< Of the nearer roof, arithmetic or bandwidth; `resident` rows only.
  std::optional<Limit> limit;
};

enum class Verdict { gpu, cpu, undecided };

std::string_view to_string(Verdict verdict);

/// The best CPU row over the best GPU row of one case and transfer mode.
struct Speedup {
  std::string workload;
  Params params;
  std::string transfer;
  std::string cpu;  ///< Contender names.
  std::string gpu;
  std::string device;  ///< The GPU row's.
  int cpu_threads = 1;
  double ratio = 0;
  std::optional<double> low;  ///< The 95% interval; empty with too few samples.
  std::optional<double> high;
  int processes = 1;  ///< How many the interval describes.
  Verdict verdict = Verdict::undecided;
  bool qualified = false;  ///< Both sides have a verified tuned or library contender, timed in full.
  std::vector<Warning> warnings;
};

/// `both` is an upload and a download at the same time, of `bytes` each.
enum class Direction { upload, download, both };
inline constexpr std::array kDirections{Direction::upload, Direction::download, Direction::both};

std::string_view to_string(Direction direction);

/// The method that is the reference: the GPU's own copy call, with none of our code around it.
inline constexpr std::string_view kBare = "bare";

struct TransferPoint {
  std::string method;
  Direction direction = Direction::upload;
  Index bytes = 0;
  Index chunk_bytes = 0;  ///< 0 for the method's usual way, and otherwise a point of the sweep over chunks.
  int streams = 1;        ///< In each direction. For `staged`, also the threads.
  std::vector<double> seconds;
  double median_seconds = 0;
};

/// What it cost to get memory of this kind.
struct Pinning {
  std::string method;
  Index bytes = 0;
  double seconds = 0;
};

/// seconds = latency_seconds + bytes / bandwidth
struct TransferFit {
  std::string method;
  Direction direction = Direction::upload;
  double latency_seconds = 0;
  double bandwidth = 0;
};

/// What `fairspeed transfer` measures.
struct Transfers {
  std::string device;
  std::vector<TransferPoint> points;
  std::vector<Pinning> pinning;
  std::vector<TransferFit> fits;
  std::map<std::string, std::string> skipped;  ///< The reason, by method.
};

struct Results {
  Provenance provenance;
  Machine machine;
  std::vector<Measurement> measurements;
  std::vector<Speedup> speedups;  ///< Derived by `analyse`.
  std::optional<Transfers> transfers;
};

constexpr bool is_failure(Status status) { return status != Status::ok && status != Status::skipped; }

}  // namespace fairspeed
