#include "common/measure/protocol.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <random>

#include "common/core/error.hpp"
#include "common/core/stopwatch.hpp"
#include "common/core/text.hpp"
#include "common/data/save.hpp"
#include "common/measure/clocks.hpp"
#include "common/measure/rounds.hpp"
#include "common/measure/slow_rungs.hpp"
#include "common/measure/trial.hpp"
#include "common/stats/statistics.hpp"

namespace fairspeed {
namespace {

// A first call pays for loading its code, and on a GPU maybe for compiling it. Only one that takes longer
// than this is slow in itself.
constexpr double kLongestCpuWarmUp = 0.05;
constexpr double kLongestGpuWarmUp = 10;

// Rough shares of a case's time, for showing progress.
constexpr double kPilotStarts = 0.3;
constexpr double kRoundsStart = 0.45;

// Asking for a GPU's clocks can take longer than a turn.
constexpr std::size_t kTurnsPerClockReading = 8;

/// A row, and what is needed to go on measuring it.
struct Lane {
  Measurement* row = nullptr;
  const Contender* contender = nullptr;
  std::shared_ptr<Trial> trial;  ///< Shared by the transfer modes of a GPU contender.
  double turn_seconds = 0;
  std::vector<Phases> phases;

  bool running() const { return row->status == Status::ok && !row->ran_once; }
  bool on_host() const { return row->device == kHostDevice; }
  bool slow_rung() const { return row->tier == Tier::naive || row->tier == Tier::threaded; }
};

Phases median_phases(const std::vector<Phases>& samples) {
  Phases result;
  for (const auto phase : {&Phases::upload, &Phases::kernel, &Phases::download}) {
    std::vector<double> seconds;
    for (const Phases& sample : samples) seconds.push_back(sample.*phase);
    result.*phase = median(seconds);
  }
  return result;
}

class Race {
 public:
  Race(const Registry& registry, Workspace& workspace, const Job& job,
       const std::function<void(const Activity&)>& report)
      : workspace_(workspace),
        job_(job),
        report_(report),
        outcome_{.rows = job.rows},
        shuffler_(job.experiment.seed + job.repeat) {
    const Work work = workspace.work();
    const auto contenders = registry.contenders(job.planned.workload);
    for (Measurement& row : outcome_.rows) {
      row.work = work;
      const auto contender = std::ranges::find(contenders, row.contender, &Contender::name);
      if (contender == contenders.end()) throw InputError(row.contender + " is no longer registered");
      lanes_.push_back({&row, *contender});
    }
  }

  Outcome run() {
    for (std::size_t i = 0; i < lanes_.size(); ++i) {
      fraction_ = kPilotStarts * static_cast<double>(i) / static_cast<double>(lanes_.size());
      attempt(lanes_[i], "setting up", [&] { set_up(lanes_[i], i > 0 ? &lanes_[i - 1] : nullptr); });
      attempt(lanes_[i], "verifying", [&] { first_call(lanes_[i]); });
      save(lanes_[i]);
    }
    pilot();
    rounds();
    for (Lane& lane : lanes_) follow_up(lane);
    if (job_.inspect) inspect();
    for (Lane& lane : lanes_) finish(lane);
    return std::move(outcome_);
  }

 private:
  /// Runs a step of the contender's, and turns what it throws into the status of its rows.
  void attempt(Lane& lane, const std::string& stage, FunctionRef<void()> step) {
    if (lane.row->status != Status::ok) return;
    report_({lane.row->contender, stage, fraction_});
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
      if (!workspace_.platform().device(lane.row->device).healthy()) throw DeviceLost(error.what());
      retire(outcome_.rows, lane.row->contender, Status::crashed, error.what());
    }
    if (lane.row->status != Status::ok) workspace_.repair_inputs(lane.row->device);
  }

  Conditions conditions_of(const Measurement& row, bool phases) const {
    return {row.transfer, job_.experiment.cache == "cold", phases};
  }

  void set_up(Lane& lane, const Lane* previous) {
    Measurement& row = *lane.row;
    const bool shares = previous != nullptr && previous->contender == lane.contender && !lane.on_host();
    lane.trial = shares && previous->trial
                     ? previous->trial
                     : std::make_shared<Trial>(workspace_, *lane.contender, row.threads, choose_part(lane));
    row.setup_seconds = lane.trial->setup_seconds();
    row.build_seconds = lane.trial->context().build_seconds();
    if (!job_.experiment.once) lane.trial->tune(conditions_of(row, false));
    lane.trial->mode(row.transfer).describe(row);
    row.constant_upload_seconds = workspace_.constant_upload_seconds(row.device);
  }

  std::shared_ptr<const Case> choose_part(const Lane& lane) {
    const std::shared_ptr<const Case>& whole = workspace_.problem();
    if (!lane.slow_rung() || !lane.on_host() || job_.experiment.once) return whole;
    Measurement& row = *lane.row;
    const Index items = choose_slice(whole->slice_items(), row.threads, job_.experiment.budget, [&](Index n) {
      return Trial(workspace_, *lane.contender, row.threads, whole->slice(n)).sample({}).seconds;
    });
    if (items == whole->slice_items()) return whole;
    row.sliced = true;
    row.slice_fraction = static_cast<double>(items) / static_cast<double>(whole->slice_items());
    return whole->slice(items);
  }

  /// One call, scaled to the whole case.
  double take_turn(Lane& lane, bool phases) {
    Measurement& row = *lane.row;
    const Stopwatch turn;
    const Sample sample = lane.trial->sample(conditions_of(row, phases));
    lane.turn_seconds = turn.seconds();
    if (sample.phases) lane.phases.push_back(*sample.phases);
    if (sample.disturbed) {
      add_warning(row, {"busy-threads", "another library's threads kept running while it was timed"});
    }
    return sample.seconds / row.slice_fraction;
  }

  void verify(Lane& lane, const std::string& when) {
    Measurement& row = *lane.row;
    const Check check = lane.trial->verify(row.transfer);
    if (std::isfinite(check.tolerance)) row.tolerance = check.tolerance;
    row.error = std::max(check.error, row.error.value_or(0));
    if (!std::isfinite(check.error)) row.error.reset();
    if (!check.passed()) retire(outcome_.rows, row.contender, Status::wrong, when + describe(check));
  }

  /// The warm-up, which is the only sample of a row that can afford no other.
  void first_call(Lane& lane) {
    Measurement& row = *lane.row;
    const double seconds = take_turn(lane, true);
    const bool too_slow = lane.slow_rung() && !row.sliced && overruns(seconds, job_.experiment.budget) &&
                          seconds > (lane.on_host() ? kLongestCpuWarmUp : kLongestGpuWarmUp);
    row.ran_once = job_.experiment.once || too_slow;
    if (row.ran_once) {
      row.seconds = {seconds};
    } else {
      lane.phases.clear();
    }
    verify(lane, "");
  }

  void save(Lane& lane) {
    const Measurement& row = *lane.row;
    if (job_.save.empty() || saved_ || row.status != Status::ok) return;
    if (row.sliced || row.arithmetic != row.case_arithmetic) return;
    report_({"", "saving", fraction_});
    save_outputs(job_.save, workspace_.specs(), lane.trial->answer(row.transfer));
    workspace_.problem()->save(lane.trial->answer(row.transfer), job_.save);
    saved_ = true;
  }

  std::vector<Lane*> running_lanes() {
    std::vector<Lane*> running;
    for (Lane& lane : lanes_) {
      if (lane.running()) running.push_back(&lane);
    }
    return running;
  }

  static std::vector<Runner> field_of(const std::vector<Lane*>& lanes) {
    std::vector<Runner> field;
    for (const Lane* lane : lanes) field.push_back({lane->row, lane->turn_seconds});
    return field;
  }

  void pilot() {
    for (int round = 0; round < kPilotRounds; ++round) {
      fraction_ = std::lerp(kPilotStarts, kRoundsStart, static_cast<double>(round) / kPilotRounds);
      std::vector<Lane*> lanes = running_lanes();
      const std::vector<Runner> field = field_of(lanes);
      std::erase_if(lanes, [&](const Lane* lane) {
        return !joins_pilot({lane->row, lane->turn_seconds}, field, round, job_.experiment.budget);
      });
      std::ranges::shuffle(lanes, shuffler_);
      for (Lane* lane : lanes) {
        attempt(*lane, "pilot", [&] { lane->row->pilot_seconds.push_back(take_turn(*lane, true)); });
      }
    }
  }

  void rounds() {
    const std::vector<Lane*> lanes = running_lanes();
    const std::vector<int> counts = fresh_rounds(field_of(lanes), job_.experiment.budget);
    std::vector<std::size_t> order(lanes.size());
    std::iota(order.begin(), order.end(), 0);
    double expected = 0;
    for (const std::size_t i : order) {
      expected += counts[i] * lanes[i]->turn_seconds;
      if (lanes[i]->row->transfer != kResident) lanes[i]->phases.clear();
      workspace_.platform().device(lanes[i]->row->device).throttling();  // Forgets what came before.
    }

    const Stopwatch clock;
    for (int round = 0; !order.empty(); ++round) {
      std::ranges::shuffle(order, shuffler_);
      for (const std::size_t i : order) {
        fraction_ = std::lerp(kRoundsStart, 1.0, std::min(clock.seconds() / expected, 1.0));
        attempt(*lanes[i], "timing", [&] { fresh_turn(*lanes[i], round + 1 == counts[i]); });
      }
      std::erase_if(order, [&](std::size_t i) { return round + 1 == counts[i]; });
    }
  }

  void fresh_turn(Lane& lane, bool last) {
    Measurement& row = *lane.row;
    row.seconds.push_back(take_turn(lane, false));
    Device& device = workspace_.platform().device(row.device);
    if (last || row.seconds.size() % kTurnsPerClockReading == 1) keep_worst(row.clocks, device.clocks());
    if (const std::string throttling = device.throttling(); !throttling.empty()) {
      add_warning(row, {"throttled", throttling});
      const auto reasons = split(throttling, ',');
      if (row.clocks) keep_worst(row.clocks, Clocks{.throttle_reasons = {reasons.begin(), reasons.end()}});
    }
    if (last) verify(lane, "on its last timed call, ");
  }

  /// What is measured once all rows have their times, so that it cannot disturb them.
  void follow_up(Lane& lane) {
    Measurement& row = *lane.row;
    attempt(lane, "timing the copies alone", [&] { lane.trial->mode(row.transfer).follow_up(row); });
    if (!job_.experiment.energy) return;
    attempt(lane, "measuring energy", [&] {
      row.energy = measure_energy(workspace_.platform(), job_.experiment, row,
                                  [&] { return lane.trial->repetition(row.transfer); });
      if (row.energy->calls > 0) verify(lane, "while its energy was measured, ");
    });
  }

  /// Last of all, since a contender cannot tell that the call's kernels did not run.
  void inspect() {
    const Lane* previous = nullptr;
    for (const Lane& lane : lanes_) {
      if (lane.on_host() || lane.row->status != Status::ok) continue;
      report_({lane.row->contender, std::string(kInspecting), 1});
      const bool known = previous != nullptr && previous->trial == lane.trial;
      lane.row->kernels = known ? previous->row->kernels : lane.trial->kernels();
      previous = &lane;
    }
  }

  void finish(Lane& lane) {
    Measurement& row = *lane.row;
    if (row.status == Status::ok) {
      row.process_samples = {static_cast<int>(row.seconds.size())};
      if (!lane.phases.empty()) row.phases = median_phases(lane.phases);
      for (const Warning& warning : lane.trial->context().warnings()) add_warning(row, warning);
      outcome_.libraries.merge(std::map(lane.trial->context().libraries()));
    } else {
      row.seconds.clear();
      row.pilot_seconds.clear();
    }
    if (lane.trial) report_({row.contender, "cleaning up", 1});
    lane.trial.reset();
  }

  Workspace& workspace_;
  const Job& job_;
  const std::function<void(const Activity&)>& report_;
  Outcome outcome_;
  std::vector<Lane> lanes_;
  std::mt19937_64 shuffler_;
  double fraction_ = 0;
  bool saved_ = false;
};

}  // namespace

Outcome measure_case(const Registry& registry, Platform& platform, const Job& job,
                     const std::function<void(const Activity&)>& report) {
  report({"", "making the inputs", 0});
  const Workload& workload = registry.workload(job.planned.workload);
  Workspace workspace(platform, workload.make_case(job.planned.request), job.experiment.seed);
  if (const std::string gpu = first_gpu(job); !gpu.empty()) workspace.resident(gpu);
  if (!job.save.empty()) save_inputs(job.save, workspace.specs(), workspace.original());
  return Race(registry, workspace, job, report).run();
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
    row.seconds.clear();
    row.process_samples.clear();
    row.pilot_seconds.clear();
    row.phases.reset();
    row.overlap.reset();
    row.energy.reset();
    row.clocks.reset();
  }
}

}  // namespace fairspeed
