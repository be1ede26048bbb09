#pragma once

#include "common/core/function_ref.hpp"
#include "common/core/numbers.hpp"

namespace fairspeed {

/// A warm-up, a pilot and three samples: a row whose calls are too slow for that would overrun its budget.
constexpr bool overruns(double call_seconds, double budget) { return 5 * call_seconds > budget; }

/// How many of a case's `items` to time a slow contender on: all of them if that fits the budget, else a
/// multiple of `threads` that takes about a twelfth of it. `time_slice` times one call on that many items.
Index choose_slice(Index items, int threads, double budget, FunctionRef<double(Index)> time_slice);

}  // namespace fairspeed
