#pragma once

#include <string>

#include "common/results/results.hpp"

namespace fairspeed {

/// Each method's latency and bandwidth, and the cost of pinning.
std::string render_transfer_summary(const Results& results, const Transfers& transfers);

/// The rate at every size with the best method for it, then the sweep over chunks and streams.
std::string render_transfer_points(const Transfers& transfers);

}  // namespace fairspeed
