// From samples to fair speedups.
#pragma once

#include "common/results/results.hpp"

namespace fairspeed {

/// Fills each row's `median_seconds`, `rate`, `roof_share` and `limit`, and rebuilds `speedups`: one for each
/// case, GPU device and transfer mode. Depends only on the provenance, the machine and what the rows
/// measured.
void analyse(Results& results);

/// True for an `ok` row in the case's arithmetic that was neither sliced nor run only once.
bool can_set_speedup(const Measurement& row);

/// What a side's best is picked by: the median of the pilot, or of `seconds` where there is no pilot.
/// Infinite for a row without samples.
double selection_seconds(const Measurement& row);

}  // namespace fairspeed
