#include "common/measure/rounds.hpp"

#include <algorithm>
#include <limits>

#include "common/judge/cases.hpp"

namespace fairspeed {
namespace {

// Two medians that are each this tight give their ratio 2%.
constexpr double kHalfWidth = 0.014;
// Noise only ever slows a call, so a row is out once even its quickest is this far behind the best median.
constexpr double kClearLead = 1.1;
// One or two calls may both have met a hiccup.
constexpr double kEarlyClearLead = 4;
constexpr std::size_t kTellingCalls = 3;
constexpr int kFewestRounds = 3;
constexpr int kUsualRounds = 20;
constexpr int kMostRounds = 200;

/// The row's quickest time in the pilot, over the best median on its device and in its transfer mode.
double lag(const Measurement& row, std::span<const Runner> field) {
  double best = std::numeric_limits<double>::infinity();
  for (const Runner& rival : field) {
    if (rival.row->device == row.device && rival.row->transfer == row.transfer &&
        can_set_speedup(*rival.row) >= can_set_speedup(row)) {
      best = std::min(best, median(rival.row->pilot_seconds));
    }
  }
  return std::ranges::min(row.pilot_seconds) / best;
}

/// Copies cost every contender the same, so its row without them shows best whether it can win with them.
const Measurement* telling_row(const Measurement& row, std::span<const Runner> field) {
  if (row.transfer == kOverlapped) return &row;
  const auto resident = std::ranges::find_if(field, [&](const Runner& other) {
    return other.row->contender == row.contender && other.row->threads == row.threads &&
           other.row->transfer == kResident;
  });
  return resident == field.end() ? &row : resident->row;
}

}  // namespace

bool is_in_the_race(const Measurement& row, std::span<const Runner> field) {
  const Measurement& telling = *telling_row(row, field);
  const double clear = telling.pilot_seconds.size() < kTellingCalls ? kEarlyClearLead : kClearLead;
  return in_case_arithmetic(row) && lag(telling, field) <= clear;
}

bool joins_pilot(const Runner& runner, std::span<const Runner> field, int round, double budget) {
  if (round == 0) return true;
  const double spent = round * runner.turn_seconds;
  const bool early = std::cmp_less(round, kTellingCalls);
  // One hiccup must not put a quick row out of the race.
  if (early && spent < budget / 10) return true;
  const bool decides = telling_row(*runner.row, field) == runner.row;
  return decides && is_in_the_race(*runner.row, field) && (early || spent < budget / 2);
}

std::vector<int> fresh_turns(std::span<const Runner> field, double budget) {
  std::vector<int> turns;
  for (const Runner& runner : field) {
    const Measurement& row = *runner.row;
    const bool racing = is_in_the_race(row, field);
    const double call_seconds = median(row.pilot_seconds) * row.slice_fraction;
    // An interval is worth going over the budget for, but only up to twice.
    const int least =
        racing && kMinIntervalSamples * call_seconds <= 2 * budget ? kMinIntervalSamples : kFewestRounds;
    const int wanted =
        racing ? std::clamp(rounds_needed(row.pilot_seconds, kHalfWidth), kUsualRounds, kMostRounds)
               : kUsualRounds;
    // The link varies far less than the CPU does.
    const double share = !racing ? 0.25 : row.transfer == kResident ? 1 : 0.5;
    turns.push_back(
        static_cast<int>(std::clamp<double>(share * budget / runner.turn_seconds, least, wanted)));
  }
  return turns;
}

}  // namespace fairspeed
