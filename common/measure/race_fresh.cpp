// A contender that replays an answer gives a wrong one on inputs that it has never seen. One that looks its
// inputs up is right on them, but far slower than its samples were.
#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "common/measure/race.hpp"
#include "common/stats/statistics.hpp"

namespace fairspeed {
namespace {

// Milder differences are honest: a solver's steps depend on its data, and an autotuner learns.
constexpr double kRememberingGain = 10;
constexpr std::size_t kFreshSets = 3;
// On improvised inputs a solver may never converge.
constexpr double kLeastPatience = 2;
constexpr double kPatienceInTurns = 100;
// One that remembers has quick turns, and did the whole job only in its longest call.
constexpr double kPatienceInLongestCalls = 3;

/// Interrupts a contender that takes too long, for as long as it lives.
class Watchdog {
 public:
  Watchdog(Caller& caller, double seconds)
      : thread_([&caller, seconds](const std::stop_token& stop) {
          std::mutex mutex;
          std::unique_lock lock(mutex);
          std::condition_variable_any never;
          while (!never.wait_for(lock, stop, std::chrono::duration<double>(seconds),
                                 [&] { return stop.stop_requested(); })) {
            caller.interrupt();
          }
        }) {}

 private:
  std::jthread thread_;
};

double surprise(Race& race, Lane& lane, const InputSet& inputs) {
  Conditions conditions = race.conditions_of(lane);
  conditions.surprise = true;
  return lane.trial->sample(conditions, inputs).seconds / lane.row->slice_fraction;
}

/// True if the call was suspiciously slow.
bool probe(Race& race, Lane& lane, const InputSet& fresh) {
  Measurement& row = *lane.row;
  const double seconds = surprise(race, lane, fresh);
  const Check check = fresh.generated ? lane.trial->verify(row.transfer) : lane.trial->check(row.transfer);
  if (fresh.generated || !check.passed()) race.judge(lane, check, "on inputs that it had not seen, ");
  if (!lane.ok()) return false;
  row.fresh_seconds.push_back(seconds);
  // A surprise finds the threads asleep, so it is also held against one with inputs that are known.
  return seconds > kRememberingGain * median(row.seconds) &&
         seconds > kRememberingGain * surprise(race, lane, race.workspace.inputs().first());
}

bool is_suspect(Race& race, Lane& lane, const InputSet& fresh) {
  bool slow = false;
  if (fresh.generated) {
    race.attempt(lane, "trying fresh inputs", [&] { slow = probe(race, lane, fresh); });
    return slow;
  }
  race.gather(lane, kProbing, [&] {
    const Watchdog watchdog(lane.trial->caller(),
                            std::max({kLeastPatience, kPatienceInTurns * lane.turn_seconds,
                                      kPatienceInLongestCalls * lane.trial->longest_seconds()}));
    slow = probe(race, lane, fresh);
  });
  return slow;
}

/// Each contender's quickest row. Its other rows would find the inputs known.
std::vector<Lane*> one_for_each_contender(std::vector<Lane*> lanes) {
  std::ranges::stable_sort(lanes, {}, [](const Lane* lane) { return median(lane->row->seconds); });
  std::set<const Contender*> seen;
  std::erase_if(lanes, [&](const Lane* lane) { return !seen.insert(lane->contender).second; });
  return lanes;
}

}  // namespace

void try_fresh_inputs(Race& race) {
  std::vector<Lane*> suspects = one_for_each_contender(race.running_lanes());
  std::erase_if(suspects, [](const Lane* lane) { return !lane->row->verified; });
  for (std::size_t set = 0; set < kFreshSets && !suspects.empty(); ++set) {
    race.announce("making fresh inputs");
    // The first set exposes a replayed answer. The others must not be harder than the user's own, as sorted
    // data is once its order is disturbed.
    const InputSet* fresh = race.workspace.inputs().fresh(set == 0 ? Disturbance::each : Disturbance::alike);
    if (fresh == nullptr) return;
    std::erase_if(suspects, [&](Lane* lane) { return !is_suspect(race, *lane, *fresh); });
  }
  for (Lane& lane : race.lanes) {
    lane.row->remembers = std::ranges::count(suspects, lane.contender, &Lane::contender) > 0;
  }
}

}  // namespace fairspeed
