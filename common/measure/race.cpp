#include "common/measure/race.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/call/quiet.hpp"
#include "common/core/error.hpp"
#include "common/core/stopwatch.hpp"

namespace fairspeed {

Race::Race(const Registry& registry, Workspace& case_workspace, const Job& case_job, const Reporter& reporter)
    : workspace(case_workspace),
      job(case_job),
      report(reporter),
      outcome{.rows = job.rows},
      shuffler(job.experiment.seed + job.repeat) {
  const Work work = workspace.work();
  const auto contenders = registry.contenders(job.planned.workload);
  for (Measurement& row : outcome.rows) {
    row.work = work;
    const auto contender = std::ranges::find(contenders, row.contender, &Contender::name);
    if (contender == contenders.end()) throw InputError(row.contender + " is no longer registered");
    lanes.push_back({&row, *contender});
  }
}

void Race::attempt(Lane& lane, std::string_view stage, FunctionRef<void()> step) {
  if (!lane.ok()) return;
  report({lane.row->contender, std::string(stage), fraction});
  const auto skip = [&](const std::exception& cause) {
    lane.row->status = Status::skipped;
    lane.row->reason = cause.what();
  };
  try {
    step();
  } catch (const Skipped& cause) {
    skip(cause);
  } catch (const OutOfMemory& cause) {
    skip(cause);
  } catch (const std::exception& error) {
    if (!workspace.platform().device(lane.row->device).healthy()) throw DeviceLost(error.what());
    retire(outcome.rows, lane.row->contender, Status::crashed, error.what());
  }
  if (is_failure(lane.row->status)) workspace.repair_constants(lane.row->device);
}

std::string Race::gather(Lane& lane, std::string_view stage, FunctionRef<void()> step) {
  if (std::ranges::count(job.given_up, stage) > 0) return fmt::format("a process failed while {}", stage);
  std::string failure;
  attempt(lane, stage, [&] {
    try {
      step();
    } catch (const std::exception& error) {
      if (!workspace.platform().device(lane.row->device).healthy()) throw;
      failure = error.what();
    }
  });
  return failure;
}

double Race::take_turn(Lane& lane, bool phases) {
  const Stopwatch turn;
  Conditions conditions = conditions_of(lane);
  conditions.phases = phases;
  const bool first = lane.turns == 0;
  const Sample sample = lane.trial->sample(conditions, workspace.inputs().for_turn(lane.turns++));
  if (first) {
    Trial& trial = *lane.trial;
    judge(lane, trial.has_passed() ? trial.check(conditions.transfer) : trial.verify(conditions.transfer),
          "");
  } else {
    judge(lane, lane.trial->check(conditions.transfer), fmt::format("on timed call {}, ", lane.turns));
  }
  // A pool that goes on spinning is part of what its turn costs.
  if (!sample.disturbed) wait_until_quiet();
  // The first turns on each set also run the verifier, which later ones seldom need.
  lane.turn_seconds = first ? turn.seconds() : std::min(lane.turn_seconds, turn.seconds());
  lane.samples.push_back(sample);
  return sample.seconds / lane.row->slice_fraction;
}

void Race::judge(Lane& lane, const Check& check, const std::string& when) {
  Measurement& row = *lane.row;
  if (std::isfinite(check.tolerance) && (!row.error || check.error >= *row.error || !check.passed())) {
    row.tolerance = check.tolerance;
  }
  row.error = std::max(check.error, row.error.value_or(0));
  if (!std::isfinite(check.error)) row.error.reset();
  if (!check.passed()) retire(outcome.rows, row.contender, Status::wrong, when + describe(check));
}

std::vector<Lane*> Race::running_lanes() {
  std::vector<Lane*> running;
  for (Lane& lane : lanes) {
    if (lane.running()) running.push_back(&lane);
  }
  return running;
}

}  // namespace fairspeed
