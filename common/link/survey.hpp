// What `fairspeed transfer` measures: every way across the link to a GPU.
#pragma once

#include <span>
#include <string>

#include "common/data/platform.hpp"
#include "common/results/results.hpp"

namespace fairspeed {

/// From 4 bytes up to `most_bytes`. Throws OutOfMemory, and std::runtime_error if bytes arrive changed.
Transfers survey_link(Platform& platform, const std::string& device, Index most_bytes);

/// A fit for each method and direction that has at least two sizes, and whose times grow with them.
std::vector<TransferFit> fit_transfers(std::span<const TransferPoint> points);

}  // namespace fairspeed
