// Who takes part in which round. These rules see only times, never a device.
#pragma once

#include <span>
#include <vector>

#include "common/results/results.hpp"

namespace fairspeed {

inline constexpr int kPilotRounds = 5;

/// A row that is still being measured.
struct Runner {
  const Measurement* row = nullptr;
  double turn_seconds = 0;  ///< What a turn costs in all, with its preparation and its check.
};

/// True unless the pilot shows that another row is clearly faster, on the same device and in the same mode.
bool is_in_the_race(const Measurement& row, std::span<const Runner> field);

/// Whether the runner takes part in this round of the pilot. All take the first; later ones are for close
/// races.
bool joins_pilot(const Runner& runner, std::span<const Runner> field, int round, double budget);

/// After the pilot: how many turns each runner takes. Those still in the race get enough for an interval of
/// about 2% either way, as far as their budget goes.
std::vector<int> fresh_turns(std::span<const Runner> field, double budget);

/// Whether a row with this many turns takes one in this round. Turns are spread evenly over all the rounds,
/// so a host that drifts treats every row alike.
constexpr bool takes_turn(int round, int rounds, int turns) {
  const auto taken_before = [&](int place) { return (2 * place * turns + rounds) / (2 * rounds); };
  return taken_before(round + 1) > taken_before(round);
}

}  // namespace fairspeed
