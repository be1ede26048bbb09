// Philox4x32-10 (Salmon et al., "Parallel random numbers: as easy as 1, 2, 3", SC 2011).
#pragma once

#include <array>
#include <cstdint>

#include "common/core/numbers.hpp"

namespace fairspeed::montecarlo {

using Key = std::array<std::uint32_t, 2>;
using Words = std::array<std::uint32_t, 4>;

inline constexpr int kRounds = 10;
inline constexpr std::uint32_t kMultiplier0 = 0xd2511f53;
inline constexpr std::uint32_t kMultiplier1 = 0xcd9e8d57;

FAIRSPEED_HOST_DEVICE constexpr Key round_key(Key key, std::uint32_t round) {
  return {key[0] + round * 0x9e3779b9, key[1] + round * 0xbb67ae85};
}

/// Or only its rounds in [begin, end).
FAIRSPEED_HOST_DEVICE constexpr Words philox(Words words, Key key, int begin = 0, int end = kRounds) {
  for (int round = begin; round < end; ++round) {
    const Key added = round_key(key, round);
    const std::uint64_t first = std::uint64_t{kMultiplier0} * words[0];
    const std::uint64_t second = std::uint64_t{kMultiplier1} * words[2];
    words = {
        static_cast<std::uint32_t>(second >> 32) ^ words[1] ^ added[0], static_cast<std::uint32_t>(second),
        static_cast<std::uint32_t>(first >> 32) ^ words[3] ^ added[1], static_cast<std::uint32_t>(first)};
  }
  return words;
}

/// After two rounds, the counter (group, 0, path, 0) is the exclusive or of this and a part that has only the
/// path.
FAIRSPEED_HOST_DEVICE constexpr Words group_part(Key key, std::uint32_t group) {
  const std::uint64_t once = std::uint64_t{kMultiplier0} * group;
  const std::uint64_t twice = std::uint64_t{kMultiplier1} * (static_cast<std::uint32_t>(once >> 32) ^ key[1]);
  return {static_cast<std::uint32_t>(twice >> 32), static_cast<std::uint32_t>(twice),
          static_cast<std::uint32_t>(once), 0};
}

}  // namespace fairspeed::montecarlo
