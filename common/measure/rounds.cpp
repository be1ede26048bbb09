#include "common/measure/rounds.hpp"

#include <algorithm>
#include <limits>

#include "common/judge/speedups.hpp"
#include "common/stats/statistics.hpp"

namespace fairspeed {
namespace {

// Two medians that are each this tight give their ratio 2%.
constexpr double kHalfWidth = 0.014;
constexpr double kCloseRace = 1.5;
constexpr int kFewestRounds = 3;
constexpr int kUsualRounds = 20;
constexpr int kMostRounds = 200;

/// The pilot's time over that of the best row on the same device and in the same transfer mode.
double lag(const Measurement& row, std::span<const Runner> field) {
  double best = std::numeric_limits<double>::infinity();
  for (const Runner& rival : field) {
    if (rival.row->device == row.device && rival.row->transfer == row.transfer &&
        can_set_speedup(*rival.row) >= can_set_speedup(row)) {
      best = std::min(best, median(rival.row->pilot_seconds));
    }
  }
  return median(row.pilot_seconds) / best;
}

bool leads(const Measurement& row, std::span<const Runner> field) {
  return row.arithmetic == row.case_arithmetic && lag(row, field) <= 1;
}

}  // namespace

bool joins_pilot(const Runner& runner, std::span<const Runner> field, int round, double budget) {
  if (round == 0) return true;
  const double spent = round * runner.turn_seconds;
  // One hiccup must not put a quick row out of the race.
  if (round < 3 && spent < budget / 10) return true;
  return lag(*runner.row, field) <= kCloseRace && (round < 3 || spent < budget / 2);
}

std::vector<int> fresh_rounds(std::span<const Runner> field, double budget) {
  int wanted = kUsualRounds;
  for (const Runner& runner : field) {
    if (leads(*runner.row, field))
      wanted = std::max(wanted, rounds_needed(runner.row->pilot_seconds, kHalfWidth));
  }
  wanted = std::min(wanted, kMostRounds);

  std::vector<int> rounds;
  for (const Runner& runner : field) {
    const Measurement& row = *runner.row;
    const bool leader = leads(row, field);
    const double call_seconds = median(row.pilot_seconds) * row.slice_fraction;
    // An interval is worth going over the budget for, but only up to twice.
    const int least =
        leader && kMinIntervalSamples * call_seconds <= 2 * budget ? kMinIntervalSamples : kFewestRounds;
    const double affordable = (leader ? budget : budget / 2) / runner.turn_seconds;
    rounds.push_back(static_cast<int>(std::clamp<double>(affordable, least, leader ? wanted : kUsualRounds)));
  }
  return rounds;
}

}  // namespace fairspeed
