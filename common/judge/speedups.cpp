#include "common/judge/speedups.hpp"

#include <algorithm>
#include <limits>

#include "common/judge/audit.hpp"
#include "common/judge/cases.hpp"
#include "common/judge/limit.hpp"
#include "common/stats/statistics.hpp"

namespace fairspeed {
namespace {

double rated_work(const Measurement& row) {
  if (row.rate_of == RateOf::flops) return row.work.flops;
  return row.rate_of == RateOf::bytes ? row.work.bytes : row.work.items;
}

std::optional<double> roof_share(const Measurement& row, const Machine& machine, double seconds) {
  const auto roofs = machine.roofs.find(row.device);
  if (row.transfer != kResident || !row.machine.empty() || roofs == machine.roofs.end()) return std::nullopt;
  const auto share = [&](double work, const std::string& name) -> std::optional<double> {
    const auto roof = roofs->second.find(name);
    if (!(work > 0) || roof == roofs->second.end() || !(roof->second > 0)) return std::nullopt;
    return work / seconds / roof->second;
  };
  const auto arithmetic = share(row.work.flops, row.arithmetic);
  if (row.work.flops > 0 && !arithmetic) return std::nullopt;
  return std::max(arithmetic, share(row.work.bytes, kBandwidth));
}

void derive(Measurement& row, const Machine& machine) {
  row.median_seconds = row.rate = row.roof_share = std::nullopt;
  row.limit = limit_of(row, machine);
  if (!has_time(row)) return;
  const double seconds = median(row.seconds);
  row.median_seconds = seconds;
  if (rated_work(row) > 0) row.rate = rated_work(row) / seconds;
  row.roof_share = roof_share(row, machine, seconds);
}

bool qualifies(const Side& side) {
  const auto counts = [](const Measurement* row) { return can_set_speedup(*row) && row->verified; };
  return counts(side.best) && std::ranges::any_of(side.rows, [&](const Measurement* row) {
           return counts(row) && is_tuned_or_library(*row);
         });
}

Ratio ratio_of(const Measurement& cpu, const Measurement& gpu, std::uint64_t seed) {
  // Rows from other tools or machines did not take turns.
  if (cpu.verified && gpu.verified && cpu.machine == gpu.machine) {
    return paired_ratio(samples_of(cpu), samples_of(gpu), seed);
  }
  return unpaired_ratio(samples_of(cpu), samples_of(gpu), kConfidence, seed);
}

Speedup speedup_of(const Results& results, const CaseRows& group, const Side& cpu, const Side& gpu) {
  const Ratio ratio = ratio_of(*cpu.best, *gpu.best, results.provenance.seed);
  Speedup speedup{.workload = group.workload,
                  .params = group.params,
                  .transfer = gpu.best->transfer,
                  .cpu = cpu.best->contender,
                  .gpu = gpu.best->contender,
                  .device = gpu.best->device,
                  .cpu_threads = cpu.best->threads,
                  .ratio = ratio.value,
                  .processes = ratio.processes,
                  .qualified = qualifies(cpu) && qualifies(gpu)};
  if (ratio.interval) {
    speedup.low = ratio.interval->low;
    speedup.high = ratio.interval->high;
    if (ratio.interval->low > 1) speedup.verdict = Verdict::gpu;
    if (ratio.interval->high < 1) speedup.verdict = Verdict::cpu;
  }
  speedup.warnings = audit({results.provenance, results.machine, group, cpu, gpu, speedup});
  return speedup;
}

}  // namespace

bool can_set_speedup(const Measurement& row) {
  return row.status == Status::ok && in_case_arithmetic(row) && !row.sliced && !row.ran_once;
}

double selection_seconds(const Measurement& row) {
  const auto& samples = row.pilot_seconds.empty() ? row.seconds : row.pilot_seconds;
  return samples.empty() ? std::numeric_limits<double>::infinity() : median(samples);
}

void analyse(Results& results) {
  for (Measurement& row : results.measurements) derive(row, results.machine);
  results.speedups.clear();
  for (const CaseRows& group : group_by_case(results)) {
    const Side cpu("CPU", group.cpu_side());
    if (cpu.best == nullptr) continue;
    for (const std::string& device : gpu_devices({&group, 1})) {
      for (const std::string& transfer : transfer_modes({&group, 1}, device)) {
        const Side gpu("GPU", group.side(device, transfer));
        if (gpu.best != nullptr) results.speedups.push_back(speedup_of(results, group, cpu, gpu));
      }
    }
  }
}

}  // namespace fairspeed
