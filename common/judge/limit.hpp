// Names what bounds a row, from the case's counts of work and the device's measured roofs. docs/limits.md
// gives the rule.
#pragma once

#include <optional>
#include <string_view>

#include "common/results/results.hpp"

namespace fairspeed {

inline constexpr std::string_view kUnknownLimit = "unknown";

/// Empty for a row without a time.
std::optional<Limit> limit_of(const Measurement& row, const Machine& machine);

}  // namespace fairspeed
