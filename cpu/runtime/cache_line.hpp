#pragma once

#include <unistd.h>

#include <algorithm>

#include "common/core/numbers.hpp"

namespace fairspeed {

/// The unit in which the CPU kernels prefetch, align and stream.
constexpr Index kLineBytes = 64;
constexpr Index kLineFloats = kLineBytes / sizeof(float);
/// The hardware's prefetcher stops at the end of one.
constexpr Index kPageBytes = 4096;

/// The size of a core's L2 cache, or a small one where the system does not say.
inline Index level2_bytes() { return std::max<Index>(sysconf(_SC_LEVEL2_CACHE_SIZE), 512 << 10); }

}  // namespace fairspeed
