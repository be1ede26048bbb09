// From samples to fair speedups.
#pragma once

#include "common/results/results.hpp"

namespace fairspeed {

/// Fills each row's `median_seconds`, `rate`, `roof_share` and `limit`, and rebuilds `speedups`: one for each
/// case, GPU device and transfer mode. Depends only on the provenance, the machine and what the rows
/// measured.
void analyse(Results& results);

}  // namespace fairspeed
