#pragma once

#include <map>
#include <string>

#include "common/core/numbers.hpp"

namespace fairspeed {

/// Measured limits of one device, each a rate a second: FLOPs under the name of an arithmetic ("f32", "f64"),
/// and the counts below under theirs. A device may leave any out.
using Roofs = std::map<std::string, double>;
inline constexpr const char* kBandwidth = "bandwidth";  ///< Bytes read plus written.
inline constexpr const char* kTranscendental = "transcendental";
inline constexpr const char* kRoot = "root";
inline constexpr const char* kRandom = "random";  ///< Scattered reads of 64-byte lines of memory.
/// The same within `kCachedTableBytes`, which is past most devices' inner caches and within their last.
inline constexpr const char* kRandomCached = "random_cached";
inline constexpr Index kCachedTableBytes = Index{4} << 20;
inline constexpr const char* kLaunch = "launch";    ///< Empty calls, each waited for.
inline constexpr const char* kBarrier = "barrier";  ///< Empty steps, each of which follows the last.
/// Ends the name of a roof of one CPU thread: "f32/thread".
inline constexpr const char* kOfOneThread = "/thread";

}  // namespace fairspeed
