#include "common/measure/protocol.hpp"

#include <algorithm>

#include "common/data/save.hpp"
#include "common/measure/energy.hpp"
#include "common/measure/race.hpp"
#include "common/stats/statistics.hpp"

namespace fairspeed {
namespace {

/// What is measured once all rows have their times, so that it cannot disturb them.
void follow_up(Race& race, Lane& lane) {
  Measurement& row = *lane.row;
  race.attempt(lane, "timing the copies alone", [&] { lane.trial->mode(row.transfer).follow_up(row); });
  if (!race.job.experiment.energy) return;
  race.attempt(lane, "measuring energy", [&] {
    row.energy = measure_energy(race.workspace.platform(), race.job.experiment, row,
                                [&] { return lane.trial->repetition(row.transfer); });
    if (row.energy->calls > 0)
      race.judge(lane, lane.trial->verify(row.transfer), "while its energy was measured, ");
  });
}

/// Calls `step` on the first row of each GPU contender, and `share` with that row on each of its others.
void for_each_gpu_contender(Race& race, FunctionRef<void(Lane&)> step,
                            FunctionRef<void(Measurement&, const Measurement&)> share) {
  const Lane* first = nullptr;
  for (Lane& lane : race.lanes) {
    if (lane.on_host() || !lane.ok()) continue;
    if (first != nullptr && first->trial == lane.trial) {
      share(*lane.row, *first->row);
    } else {
      step(lane);
      first = &lane;
    }
  }
}

void trace_gpu_rows(Race& race) {
  const auto trace = [&](Lane& lane) {
    lane.row->no_trace_reason =
        lane.row->ran_once ? "the row ran only once"
                           : race.gather(lane, kTracing, [&] { lane.row->trace = lane.trial->trace(); });
  };
  for_each_gpu_contender(race, trace, [](Measurement& row, const Measurement& first) {
    row.trace = first.trace;
    row.no_trace_reason = first.no_trace_reason;
  });
}

/// Last of all, since a contender cannot tell that the call's kernels did not run.
void list_kernels(Race& race) {
  for_each_gpu_contender(
      race,
      [&](Lane& lane) { race.gather(lane, kInspecting, [&] { lane.row->kernels = lane.trial->kernels(); }); },
      [](Measurement& row, const Measurement& first) { row.kernels = first.kernels; });
}

std::optional<Phases> median_phases(const std::vector<Sample>& samples) {
  Phases result;
  for (const auto phase : {&Phases::upload, &Phases::kernel, &Phases::download}) {
    std::vector<double> seconds;
    for (const Sample& sample : samples) {
      if (sample.phases) seconds.push_back(*sample.phases.*phase);
    }
    if (seconds.empty()) return std::nullopt;
    result.*phase = median(seconds);
  }
  return result;
}

void sum_up(const Lane& lane) {
  Measurement& row = *lane.row;
  row.process_samples = {static_cast<int>(row.seconds.size())};
  row.phases = median_phases(lane.samples);
  Sample total;
  for (const Sample& sample : lane.samples) {
    total.cpu_seconds += sample.cpu_seconds;
    total.window_seconds += sample.window_seconds;
  }
  if (lane.on_host()) row.busy_cores = std::max(total.cpu_seconds, 0.0) / total.window_seconds;
  if (2 * std::ranges::count(lane.samples, true, &Sample::disturbed) > std::ssize(lane.samples)) {
    add_warning(row, {"busy-threads", "other threads of the process kept running while it was timed"});
  }
  if (lane.trial->gave_only_zeros()) {
    row.verified = false;
    add_warning(row, {"weak-check", "the right answer is all zeros, so passing the check proves nothing"});
  }
  for (const Warning& warning : lane.trial->context().warnings()) add_warning(row, warning);
}

Outcome finish(Race& race) {
  for (Lane& lane : race.lanes) {
    if (lane.ok()) {
      sum_up(lane);
      race.outcome.libraries.merge(std::map(lane.trial->context().libraries()));
    } else {
      clear_times(*lane.row);
    }
    if (lane.trial) race.report({lane.row->contender, "cleaning up", 1});
    lane.trial.reset();
  }
  return std::move(race.outcome);
}

}  // namespace

Outcome measure_case(const Registry& registry, Platform& platform, const Job& job, const Reporter& report) {
  report({"", "making the inputs", 0});
  const Workload& workload = registry.workload(job.planned.workload);
  Workspace workspace(platform, workload.make_case(job.planned.request), job.experiment.seed);
  if (const std::string gpu = first_gpu(job); !gpu.empty()) workspace.resident(gpu);
  if (!job.save.empty()) save_inputs(job.save, workspace.specs(), workspace.inputs().first().views);

  Race race(registry, workspace, job, report);
  start_rows(race);
  run_rounds(race);
  for (Lane& lane : race.lanes) follow_up(race, lane);
  trace_gpu_rows(race);
  try_fresh_inputs(race);
  list_kernels(race);
  return finish(race);
}

std::string first_gpu(const Job& job) {
  const auto row = std::ranges::find_if(job.rows, [](const auto& one) { return one.device != kHostDevice; });
  return row == job.rows.end() ? "" : row->device;
}

void add_warning(Measurement& row, const Warning& warning) {
  if (std::ranges::count(row.warnings, warning.code, &Warning::code) == 0) row.warnings.push_back(warning);
}

void retire(std::vector<Measurement>& rows, const std::string& contender, Status status,
            const std::string& reason) {
  for (Measurement& row : rows) {
    if (row.contender != contender) continue;
    row.status = status;
    row.reason = reason;
    clear_times(row);
  }
}

}  // namespace fairspeed
