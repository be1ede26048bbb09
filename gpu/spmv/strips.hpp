// The indices of `Diagonals` as the card reads them. Most strips of a grid have the same offsets, so each
// list of offsets is kept once, and stays in L1.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "common/core/numbers.hpp"

namespace fairspeed::spmv {

/// There are fewer diagonals than entries, so 32 bits count them.
struct alignas(8) Strip {
  std::int32_t first_diagonal;
  std::int32_t first_offset;
};

struct SharedOffsets {
  /// From the members of `Diagonals` that have these names.
  SharedOffsets(std::span<const Index> starts, std::span<const std::int32_t> offsets) {
    std::map<std::vector<std::int32_t>, std::int32_t> seen;
    std::vector<std::int32_t> own;
    for (std::size_t s = 0; s + 1 < starts.size(); ++s) {
      own.assign(offsets.begin() + starts[s], offsets.begin() + starts[s + 1]);
      const auto [list, is_new] = seen.try_emplace(own, static_cast<std::int32_t>(lists.size()));
      if (is_new) lists.insert(lists.end(), own.begin(), own.end());
      strips.push_back({static_cast<std::int32_t>(starts[s]), list->second});
    }
    strips.push_back({static_cast<std::int32_t>(starts.back()), 0});
  }

  std::vector<Strip> strips;  ///< One more ends the last.
  std::vector<std::int32_t> lists;
};

}  // namespace fairspeed::spmv
