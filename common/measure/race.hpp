// The rows of one case while they are measured, and the steps that every stage of the protocol is made of.
#pragma once

#include <memory>
#include <random>
#include <string>
#include <vector>

#include "common/measure/protocol.hpp"
#include "common/measure/trial.hpp"

namespace fairspeed {

// Rough shares of a case's time, for showing progress.
inline constexpr double kPilotStarts = 0.3;
inline constexpr double kRoundsStart = 0.45;
inline constexpr double kRoundsEnd = 0.9;

/// A row, and what is needed to go on measuring it.
struct Lane {
  Measurement* row = nullptr;
  const Contender* contender = nullptr;
  std::shared_ptr<Trial> trial;  ///< Shared by the transfer modes of a GPU contender.
  std::size_t turns = 0;
  double turn_seconds = 0;
  std::vector<Sample> samples;  ///< Since it was last cleared.

  bool ok() const { return row->status == Status::ok; }
  bool running() const { return ok() && !row->ran_once; }
  bool on_host() const { return row->device == kHostDevice; }
};

class Race {
 public:
  Race(const Registry& registry, Workspace& case_workspace, const Job& case_job, const Reporter& reporter);

  /// Runs a step of the contender's, and turns what it throws into the status of its rows.
  void attempt(Lane& lane, std::string_view stage, FunctionRef<void()> step);
  /// The same for a step that gathers evidence, and so proves nothing if it throws. Returns what it threw.
  std::string gather(Lane& lane, std::string_view stage, FunctionRef<void()> step);
  /// For work that is the workload's own.
  void announce(const std::string& stage) const { report({"", stage, fraction}); }

  Conditions conditions_of(const Lane& lane) const {
    return {lane.row->transfer, job.experiment.cache == "cold"};
  }
  /// One checked call on the lane's next set of inputs. Returns its time, scaled to the whole case.
  double take_turn(Lane& lane, bool phases);
  /// Notes the check's error, and retires the contender if it failed. `when` starts the reason.
  void judge(Lane& lane, const Check& check, const std::string& when);

  std::vector<Lane*> running_lanes();

  Workspace& workspace;
  const Job& job;
  const Reporter& report;
  Outcome outcome;
  std::vector<Lane> lanes;
  std::mt19937_64 shuffler;
  double fraction = 0;  ///< For showing progress.
};

// The stages, in order.

/// Sets each row up, and verifies its first call. A slow rung that is far behind is timed here, once.
void start_rows(Race& race);
/// The pilot, which finds the rows that are close, and then the rounds whose samples are kept.
void run_rounds(Race& race);
/// Ends each contender on inputs that it has never seen.
void try_fresh_inputs(Race& race);

}  // namespace fairspeed
