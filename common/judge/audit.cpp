#include "common/judge/audit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "common/judge/speedups.hpp"
#include "common/stats/statistics.hpp"

namespace fairspeed {
namespace {

constexpr double kRoofMargin = 1.05;
constexpr double kRoofImbalance = 3;
// When both sides are below this share, something other than the roofs limits them.
constexpr double kLeastTellingShare = 0.15;
constexpr double kNoisySpread = 0.10;
constexpr double kNoisyHalfWidth = 0.05;
// A few times the cost of launching a kernel or waking a pool.
constexpr double kLeastTellingSeconds = 30e-6;
constexpr double kOverturningLead = 1.05;
// Cards under load often stay a little below their highest clock.
constexpr double kLeastClockShare = 0.7;
constexpr double kLeastApiShare = 0.8;

class Findings {
 public:
  template <class... Args>
  void add(std::string code, fmt::format_string<Args...> format, Args&&... args) {
    add(Warning{std::move(code), fmt::format(format, std::forward<Args>(args)...)});
  }
  void add(Warning warning) {
    if (seen_.emplace(warning.code, warning.message).second) warnings_.push_back(std::move(warning));
  }
  void add(const std::vector<Warning>& warnings) {
    for (const Warning& warning : warnings) add(warning);
  }
  std::vector<Warning> take() { return std::move(warnings_); }

 private:
  std::set<std::pair<std::string, std::string>> seen_;
  std::vector<Warning> warnings_;
};

Warning attributed(const Measurement& row, const Warning& warning) {
  return {warning.code, fmt::format("{}: {}", row.contender, warning.message)};
}

// The machine and the build.

void debug_build(const Provenance& provenance, Findings& found) {
  const std::string& type = provenance.build_type;
  if (!type.empty() && type != "Release" && type != "RelWithDebInfo") {
    found.add("debug-build", "this is a {} build, so its times say little about a Release build", type);
  }
  for (const auto& [language, compiler] : provenance.compilers) {
    if (compiler.flags.find("-fsanitize") == std::string::npos) continue;
    found.add("debug-build", "this build has sanitizers, which slow the CPU side most");
  }
}

void cpu_quota(const CpuInfo& cpu, Findings& found) {
  if (!cpu.quota || (cpu.cores_online > 0 && *cpu.quota >= cpu.cores_online)) return;
  found.add("cpu-quota", "a container limits the CPU side to the time of {:g} CPUs", *cpu.quota);
}

void virtual_machine(const CpuInfo& cpu, Findings& found) {
  if (!cpu.virtual_machine) return;
  found.add("virtual-machine", "this is a virtual machine, whose {} CPUs may be only part of a socket",
            std::max(cpu.cores_online, cpu.cores_usable));
}

// One side.

void no_tuned_contender(const Side& side, Findings& found) {
  const auto tuned = [&](const Measurement* row) {
    return is_tuned_or_library(*row) && (can_set_speedup(*row) || row == side.best);
  };
  if (std::ranges::any_of(side.rows, tuned)) return;
  found.add("no-tuned-contender", "no tuned or library contender was timed in full on the {}", side.name);
}

void partial_timing(const Side& side, Findings& found) {
  if (can_set_speedup(*side.best)) return;
  found.add("partial-timing", "{} {}, and the {} has no row that was timed in full", side.best->contender,
            side.best->sliced ? "was timed on a slice" : "ran only once", side.name);
}

void unverified(const Side& side, Findings& found) {
  for (const Measurement* row : side.rows) {
    if (row->verified || (row != side.best && !is_tuned_or_library(*row))) continue;
    found.add("unverified", "the answers of {} were not checked", row->contender);
  }
}

void different_arithmetic(const Side& side, Findings& found) {
  for (const Measurement* row : side.rows) {
    if (!has_time(*row) || in_case_arithmetic(*row)) continue;
    found.add("different-arithmetic", "{} computes in {}, not {}, so it is left out of the speedup",
              row->contender, row->arithmetic, row->case_arithmetic);
  }
}

void failed_contender(const Side& side, Findings& found) {
  for (const Measurement* row : side.rows) {
    if (!is_failure(row->status)) continue;
    found.add("failed-contender", "{} failed ({}), so the best {} time may be missing", row->contender,
              to_string(row->status), side.name);
  }
}

void skipped_library(const Side& side, Findings& found) {
  for (const Measurement* row : side.rows) {
    if (row->status != Status::skipped || row->tier != Tier::library || !in_case_arithmetic(*row)) continue;
    found.add("skipped-library", "{} was skipped, and might have been faster", row->contender);
  }
}

void row_warnings(const Side& side, Findings& found) {
  found.add(audit_row(*side.best));
  // A library that lost with the wrong kernel might have won with the right one.
  for (const Measurement* row : side.rows) {
    for (const Warning& warning : row->warnings) {
      if (warning.code == "old-blas-kernel") found.add(attributed(*row, warning));
    }
  }
}

void noisy_samples(const Side& side, Findings& found) {
  const double spread = relative_spread(side.best->seconds);
  if (spread <= kNoisySpread) return;
  found.add("noisy", "the {} samples of {} vary by {:.0f}%", side.best->transfer, side.best->contender,
            100 * spread);
}

void small_case(const Side& side, Findings& found) {
  if (median(side.best->seconds) >= kLeastTellingSeconds) return;
  found.add("small-case", "the {} takes under {:.0f} us, so this mostly measures the cost of starting work",
            side.name, kLeastTellingSeconds * 1e6);
}

void warm_cache(const Side& side, Findings& found) {
  if (side.best->cache != "warm") return;
  found.add("warm-cache", "caches were not flushed, which favours the side whose cache holds the data");
}

void pilot_overturned(const Side& side, Findings& found) {
  const Measurement* fastest = side.best;
  for (const Measurement* row : side.rows) {
    if (has_time(*row) && can_set_speedup(*row) && row->median_seconds < fastest->median_seconds)
      fastest = row;
  }
  const double lead = median(side.best->seconds) / median(fastest->seconds);
  if (lead < kOverturningLead) return;
  const auto interval = paired_ratio(samples_of(*side.best), samples_of(*fastest), 0).interval;
  if (interval ? interval->low <= 1
               : std::ranges::max(fastest->seconds) >= std::ranges::min(side.best->seconds)) {
    return;
  }
  const auto name = [&](const Measurement& row) {
    if (fastest->threads == side.best->threads) return row.contender;
    return fmt::format("{} (threads={})", row.contender, row.threads);
  };
  found.add("pilot-overturned", "the pilot chose {}, but {} was {:.2f} times as fast in the fresh {} rounds",
            name(*side.best), name(*fastest), lead, fastest->transfer);
}

void too_many_threads(const Side& cpu, const CpuInfo& info, Findings& found) {
  if (info.cores_usable == 0 || !cpu.best->machine.empty() || cpu.best->threads <= info.cores_usable) return;
  found.add("too-many-threads", "{} ran {} threads on {} CPUs, which slows it", cpu.best->contender,
            cpu.best->threads, info.cores_usable);
}

// Both sides together.

/// The GPU's best contender without its copies, since only such a row has a share of the roof.
const Measurement& resident_gpu_row(const Comparison& comparison) {
  const Measurement& best = *comparison.gpu.best;
  for (const Measurement* row : comparison.group.side(best.device, kResident)) {
    if (row->contender == best.contender && row->machine == best.machine && has_time(*row)) return *row;
  }
  return best;
}

void above_roof(const Measurement& row, Findings& found) {
  if (!is_above_roof(row)) return;
  found.add("above-roof", "{} reaches {:.0f}% of its roof: its data may be in cache, or its work overcounted",
            row.contender, 100 * row.roof_share.value_or(0));
}

void low_clocks(const Measurement& row, Findings& found) {
  const Clocks clocks = row.clocks.value_or(Clocks{});
  if (!clocks.sm_mhz || !clocks.max_sm_mhz || *clocks.sm_mhz >= kLeastClockShare * *clocks.max_sm_mhz) return;
  found.add("low-clocks", "{}: the GPU ran at {:.0f} of {:.0f} MHz{}", row.contender, *clocks.sm_mhz,
            *clocks.max_sm_mhz, clocks.temperature ? fmt::format(", at {:.0f} C", *clocks.temperature) : "");
}

void gpu_above_roof(const Comparison& comparison, Findings& found) {
  above_roof(resident_gpu_row(comparison), found);
}

void roof_imbalance(const Comparison& comparison, Findings& found) {
  const Measurement& cpu = *comparison.cpu.best;
  const Measurement& gpu = resident_gpu_row(comparison);
  if (!cpu.roof_share || !gpu.roof_share) return;
  const auto [least, most] = std::minmax(*cpu.roof_share, *gpu.roof_share);
  if (most < kLeastTellingShare || most < kRoofImbalance * least) return;
  found.add("roof-imbalance",
            "{} reaches {:.1f}% of its roof and {} {:.1f}%, so the {} may have more to give", cpu.contender,
            100 * *cpu.roof_share, gpu.contender, 100 * *gpu.roof_share,
            cpu.roof_share < gpu.roof_share ? "CPU" : "GPU");
}

void api_imbalance(const Comparison& comparison, Findings& found) {
  const Measurement& own = resident_gpu_row(comparison);
  const auto& gpus = comparison.machine.gpus;
  const auto card = std::ranges::find(gpus, own.device, &GpuInfo::device);
  if (card == gpus.end()) return;
  for (const GpuInfo& gpu : gpus) {
    if (gpu.device == own.device || gpu.model != card->model) continue;
    const Measurement* other = best_row(comparison.group.side(gpu.device, own.transfer));
    if (other == nullptr) continue;
    const double share = median(other->seconds) / median(own.seconds);
    if (share >= kLeastApiShare) continue;
    found.add("api-imbalance", "{} reaches {:.0f}% of the speed of {}, so its speedup understates this card",
              own.contender, 100 * share, other->contender);
  }
}

void fewer_threads(const Comparison& comparison, Findings& found) {
  // Fewer threads that beat a tuned contender on all of them are no handicap.
  int threads = comparison.cpu.best->threads;
  for (const Measurement* row : comparison.cpu.rows) {
    if (can_set_speedup(*row) && is_tuned_or_library(*row)) threads = std::max(threads, row->threads);
  }
  const CpuInfo& cpu = comparison.machine.cpu;
  if (threads >= std::max(cpu.cores_usable, cpu.cores_in_socket / std::max(cpu.smt, 1))) return;
  found.add("fewer-threads", "the CPU side used {} of {} hardware threads", threads,
            std::max(cpu.cores_usable, cpu.cores_in_socket));
}

void few_samples(const Comparison& comparison, Findings& found) {
  if (comparison.speedup.low) return;
  found.add("few-samples", "fewer than {} rounds give no interval and no verdict", kMinIntervalSamples);
}

void wide_interval(const Comparison& comparison, Findings& found) {
  const Speedup& speedup = comparison.speedup;
  if (!speedup.low || !speedup.high || std::sqrt(*speedup.high / *speedup.low) <= 1 + kNoisyHalfWidth) return;
  found.add("noisy", "the interval is wider than {:.0f}% either way", 100 * kNoisyHalfWidth);
}

void different_machines(const Comparison& comparison, Findings& found) {
  const auto label = [&](const Side& side) -> std::string {
    if (!side.best->machine.empty()) return side.best->machine;
    return comparison.machine.host.empty() ? "the file's own machine" : comparison.machine.host;
  };
  if (label(comparison.cpu) == label(comparison.gpu)) return;
  found.add("different-machines", "the CPU side was recorded on {} and the GPU side on {}",
            label(comparison.cpu), label(comparison.gpu));
}

}  // namespace

bool is_above_roof(const Measurement& row) { return row.roof_share > kRoofMargin; }

std::vector<Warning> audit_row(const Measurement& row) {
  Findings found;
  for (const Warning& warning : row.warnings) found.add(attributed(row, warning));
  above_roof(row, found);
  low_clocks(row, found);
  return found.take();
}

std::vector<Warning> audit_machine(const Provenance& provenance, const Machine& machine) {
  Findings found;
  debug_build(provenance, found);
  cpu_quota(machine.cpu, found);
  virtual_machine(machine.cpu, found);
  return found.take();
}

std::vector<Warning> audit(const Comparison& comparison) {
  Findings found;
  for (const auto check :
       {no_tuned_contender, partial_timing, unverified, failed_contender, skipped_library,
        different_arithmetic, row_warnings, small_case, warm_cache, pilot_overturned, noisy_samples}) {
    check(comparison.cpu, found);
    check(comparison.gpu, found);
  }
  for (const auto check : {wide_interval, few_samples, gpu_above_roof, roof_imbalance, api_imbalance,
                           fewer_threads, different_machines}) {
    check(comparison, found);
  }
  too_many_threads(comparison.cpu, comparison.machine.cpu, found);
  found.add(audit_machine(comparison.provenance, comparison.machine));
  return found.take();
}

std::vector<Warning> audit_case(const Results& results, const CaseRows& group) {
  Findings found;
  found.add(audit_machine(results.provenance, results.machine));
  for (const Speedup* speedup : group.speedups) found.add(speedup->warnings);
  for (const Measurement* row : group.rows) found.add(audit_row(*row));
  if (const Side cpu("CPU", group.side(kHostDevice, kResident));
      group.speedups.empty() && cpu.best != nullptr) {
    for (const auto check : {small_case, pilot_overturned, noisy_samples}) check(cpu, found);
    too_many_threads(cpu, results.machine.cpu, found);
  }
  return found.take();
}

}  // namespace fairspeed
