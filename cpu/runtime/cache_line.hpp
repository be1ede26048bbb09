#pragma once

#include "common/core/numbers.hpp"

namespace fairspeed {

/// The unit in which the CPU kernels prefetch, align and stream.
constexpr Index kLineBytes = 64;
constexpr Index kLineFloats = kLineBytes / sizeof(float);

}  // namespace fairspeed
