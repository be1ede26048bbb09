#include "common/judge/audit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/judge/handicaps.hpp"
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
// Shares of the CPUs, and of their speed, below which a busy host hardly shows in a time.
constexpr double kSharedShare = 0.1;
constexpr double kLeastSharedCores = 0.25;
constexpr double kSlowed = 1.3;
// Cards under load often stay a little below their highest clock.
constexpr double kLeastClockShare = 0.7;
constexpr double kLeastApiShare = 0.8;

// The machine and the build.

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

void unverified(const Side& side, Findings& found) {
  for (const Measurement* row : side.rows) {
    if (!row->verified && is_tuned_or_library(*row)) found.add(not_verified(*row));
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
    if (is_failure(row->status)) found.add(failure_of(*row, side));
  }
}

void skipped_library(const Side& side, Findings& found) {
  for (const Measurement* row : side.rows) {
    if (row->status != Status::skipped || row->tier != Tier::library || !in_case_arithmetic(*row)) continue;
    // A contender that is for other types or kinds of case says so in these words.
    if (row->reason.starts_with("it takes ")) continue;
    found.add("skipped-library", "{} was skipped, and might have been faster", row->contender);
  }
}

void row_warnings(const Side& side, Findings& found) {
  found.add(audit_row(*side.best));
  for (const Measurement* row : side.rows) found.add(row_faults(*row));
}

void busy_host(const Side& cpu, const CpuInfo& info, Findings& found) {
  const Measurement& row = *cpu.best;
  if (was_shared(row, info)) {
    found.add("shared-cpu", "other work kept {:.1f} of {} CPUs busy while this was timed",
              *row.host_load->other_cores, info.cores_usable);
  }
  if (was_slowed(row)) {
    found.add("slowed-cpu", "the CPU took {:.1f} times as long over a fixed job as at its best",
              row.host_load->slowdown);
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

void spare_threads(const Comparison& comparison, Findings& found) {
  const int threads = comparison.cpu.most_threads();
  const CpuInfo& cpu = comparison.machine.cpu;
  if (threads < std::max(cpu.cores_usable, cpu.cores_in_socket / std::max(cpu.smt, 1)))
    found.add(fewer_threads(threads, cpu));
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

}  // namespace

bool is_above_roof(const Measurement& row) { return row.roof_share > kRoofMargin; }

bool is_telling_load(double other_cores, int cores) {
  return other_cores > std::max(kLeastSharedCores, kSharedShare * cores);
}

bool was_shared(const Measurement& row, const CpuInfo& cpu) {
  return row.host_load && is_telling_load(row.host_load->other_cores.value_or(0), cpu.cores_usable);
}

bool was_slowed(const Measurement& row) { return row.host_load && row.host_load->slowdown > kSlowed; }

std::vector<Warning> audit_row(const Measurement& row) {
  Findings found;
  for (const Warning& warning : row.warnings) found.add(row, warning);
  found.add(row_faults(row));
  above_roof(row, found);
  low_clocks(row, found);
  return found.take();
}

std::vector<Warning> audit_machine(const Provenance& provenance, const Machine& machine) {
  Findings found;
  found.add(build_handicaps(provenance));
  cpu_quota(machine.cpu, found);
  virtual_machine(machine.cpu, found);
  return found.take();
}

std::vector<Warning> audit(const Comparison& comparison, const std::vector<Warning>& handicaps) {
  Findings found;
  found.add(handicaps);
  for (const auto check : {unverified, failed_contender, skipped_library, different_arithmetic, row_warnings,
                           small_case, warm_cache, noisy_samples}) {
    check(comparison.cpu, found);
    check(comparison.gpu, found);
  }
  for (const auto check :
       {wide_interval, few_samples, gpu_above_roof, roof_imbalance, api_imbalance, spare_threads}) {
    check(comparison, found);
  }
  busy_host(comparison.cpu, comparison.machine.cpu, found);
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
    for (const auto check : {small_case, noisy_samples}) check(cpu, found);
    too_many_threads(cpu, results.machine.cpu, found);
    busy_host(cpu, results.machine.cpu, found);
  }
  return found.take();
}

}  // namespace fairspeed
