#include <algorithm>
#include <cmath>

#include "common/core/text.hpp"
#include "common/judge/cases.hpp"
#include "common/measure/clocks.hpp"
#include "common/measure/host_watch.hpp"
#include "common/measure/race.hpp"
#include "common/measure/rounds.hpp"

namespace fairspeed {
namespace {

// Asking for a GPU's clocks can take longer than a turn.
constexpr std::size_t kTurnsPerClockReading = 8;

std::vector<Runner> field_of(const std::vector<Lane*>& lanes) {
  std::vector<Runner> field;
  for (const Lane* lane : lanes) field.push_back({lane->row, lane->turn_seconds});
  return field;
}

void pilot(Race& race, HostWatch& watch) {
  for (int round = 0; round < kPilotRounds; ++round) {
    race.fraction = std::lerp(kPilotStarts, kRoundsStart, static_cast<double>(round) / kPilotRounds);
    std::vector<Lane*> lanes = race.running_lanes();
    const std::vector<Runner> field = field_of(lanes);
    std::erase_if(lanes, [&](const Lane* lane) {
      return !joins_pilot({lane->row, lane->turn_seconds}, field, round, race.job.experiment.budget);
    });
    std::ranges::shuffle(lanes, race.shuffler);
    for (Lane* lane : lanes) {
      race.attempt(*lane, "pilot", [&] { lane->row->pilot_seconds.push_back(race.take_turn(*lane, true)); });
    }
    watch.look();
  }
}

void fresh_turn(Race& race, Lane& lane, int turns) {
  Measurement& row = *lane.row;
  row.seconds.push_back(race.take_turn(lane, false));
  Device& device = race.workspace.platform().device(row.device);
  if (std::cmp_equal(row.seconds.size(), turns) || row.seconds.size() % kTurnsPerClockReading == 1) {
    keep_worst(row.clocks, device.clocks());
  }
  if (const std::string throttling = device.throttling(); !throttling.empty()) {
    add_warning(row, {"throttled", throttling});
    const auto reasons = split(throttling, ',');
    if (row.clocks) keep_worst(row.clocks, Clocks{.throttle_reasons = {reasons.begin(), reasons.end()}});
  }
}

void rounds(Race& race, HostWatch& watch) {
  const std::vector<Lane*> lanes = race.running_lanes();
  if (lanes.empty()) return;
  const std::vector<int> turns = fresh_turns(field_of(lanes), race.job.experiment.budget);
  std::vector<std::size_t> order;
  for (Lane* lane : lanes) {
    order.push_back(order.size());
    // Without copies, only the pilot may have read the clocks that would disturb a call.
    if (lane->row->transfer != kResident) lane->samples.clear();
    race.workspace.platform().device(lane->row->device).throttling();  // Forgets what came before.
  }
  const int count = std::ranges::max(turns);
  for (int round = 0; round < count; ++round) {
    race.fraction = std::lerp(kRoundsStart, kRoundsEnd, static_cast<double>(round) / count);
    std::ranges::shuffle(order, race.shuffler);
    for (const std::size_t i : order) {
      if (!takes_turn(round, count, turns[i])) continue;
      race.attempt(*lanes[i], "timing", [&] { fresh_turn(race, *lanes[i], turns[i]); });
    }
    watch.look();
  }
}

/// True if a side's best row is one that the pilot had put out of the race, or whose rivals have failed
/// since.
bool pilot_misled(Race& race) {
  const std::vector<Lane*> lanes = race.running_lanes();
  return std::ranges::any_of(lanes, [&](const Lane* lane) {
    Rows side;
    for (const Lane* other : lanes) {
      if (other->row->device == lane->row->device && other->row->transfer == lane->row->transfer)
        side.push_back(other->row);
    }
    const auto most_turns = std::ranges::max(side, {}, [](const auto* row) { return row->seconds.size(); });
    return best_row(side) == lane->row && lane->row->seconds.size() < kMinIntervalSamples &&
           most_turns->seconds.size() >= kMinIntervalSamples;
  });
}

}  // namespace

void run_rounds(Race& race) {
  if (race.running_lanes().empty()) return;
  race.announce("making more inputs");
  race.workspace.inputs().add_second();
  for (Lane* lane : race.running_lanes()) lane->samples.clear();
  HostWatch watch(race.workspace.platform());
  pilot(race, watch);
  rounds(race, watch);
  // The samples that chose a row must not also give its time, so they become a longer pilot.
  if (pilot_misled(race)) {
    for (Lane* lane : race.running_lanes()) lane->row->pilot_seconds = std::exchange(lane->row->seconds, {});
    rounds(race, watch);
  }
  const HostLoad load = watch.load();
  for (Lane* lane : race.running_lanes()) {
    if (lane->on_host()) lane->row->host_load = load;
  }
}

}  // namespace fairspeed
