#include "common/measure/slow_rungs.hpp"

#include <algorithm>

namespace fairspeed {
namespace {

constexpr double kSlicesInBudget = 12;
// A slice shorter than this would mostly measure cold caches and the start of threads, and scale them up.
constexpr double kShortestSlice = 0.02;
constexpr Index kLeastItemsPerThread = 2;
constexpr double kFastestGrowth = 16;

}  // namespace

Index choose_slice(Index items, int threads, double budget, FunctionRef<double(Index)> time_slice) {
  const double aim = std::max(budget / kSlicesInBudget, kShortestSlice);
  Index slice = kLeastItemsPerThread * threads;
  while (2 * slice <= items) {
    const double seconds = time_slice(slice);
    const double share = static_cast<double>(slice) / static_cast<double>(items);
    if (!overruns(seconds / share, budget)) break;
    // A second look, since a first call also pays for loading its code.
    if (seconds >= aim / 2 && time_slice(slice) >= aim / 2) return slice;
    const double growth = std::clamp(aim / seconds, 2.0, kFastestGrowth);
    slice = round_up(static_cast<Index>(static_cast<double>(slice) * growth), threads);
  }
  return items;
}

}  // namespace fairspeed
