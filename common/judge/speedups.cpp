#include "common/judge/speedups.hpp"

#include <algorithm>

#include "common/judge/audit.hpp"
#include "common/judge/cases.hpp"
#include "common/judge/handicaps.hpp"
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
  row.chosen = false;
  row.limit = limit_of(row, machine);
  if (!has_time(row)) return;
  const double seconds = median(row.seconds);
  row.median_seconds = seconds;
  if (rated_work(row) > 0) row.rate = rated_work(row) / seconds;
  row.roof_share = roof_share(row, machine, seconds);
}

void add_once(std::vector<std::string>& names, const std::string& name) {
  if (std::ranges::count(names, name) == 0) names.push_back(name);
}

Speedup speedup_of(const Results& results, const CaseRows& group, const Side& cpu, const Side& gpu) {
  const double slowdown = cpu.best->host_load.value_or(HostLoad{}).slowdown;
  const Ratio ratio = repeatable_ratio(samples_of(*cpu.best), samples_of(*gpu.best), slowdown);
  Speedup speedup{.workload = group.workload,
                  .params = group.params,
                  .transfer = gpu.best->transfer,
                  .cpu = cpu.best->contender,
                  .gpu = gpu.best->contender,
                  .device = gpu.best->device,
                  .cpu_threads = cpu.best->threads,
                  .ratio = ratio.value,
                  .processes = ratio.processes};
  if (ratio.interval) {
    speedup.low = ratio.interval->low;
    speedup.high = ratio.interval->high;
    if (ratio.interval->low > 1) speedup.verdict = Verdict::gpu;
    if (ratio.interval->high < 1) speedup.verdict = Verdict::cpu;
  }
  for (const Side* side : {&cpu, &gpu}) {
    for (const Measurement* row : tied_rows(side->rows, *side->best)) {
      if (row->contender != side->best->contender) add_once(speedup.ties, row->contender);
    }
  }
  const Comparison comparison{results.provenance, results.machine, group, cpu, gpu, speedup};
  const std::vector<Warning> found = handicaps(comparison);
  for (const Warning& handicap : found) add_once(speedup.unqualified_by, handicap.code);
  speedup.qualified = speedup.unqualified_by.empty();
  speedup.warnings = audit(comparison, found);
  return speedup;
}

}  // namespace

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
