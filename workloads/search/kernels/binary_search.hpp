#pragma once

#include <cstdint>

#include "common/core/numbers.hpp"

namespace fairspeed::search {

/// The textbook loop: how many of the `n` sorted keys are less than `query`.
FAIRSPEED_HOST_DEVICE inline std::uint32_t binary_search(const std::uint32_t* keys, Index n,
                                                         std::uint32_t query) {
  Index low = 0;
  Index high = n;
  while (low < high) {
    const Index middle = low + (high - low) / 2;
    if (keys[middle] < query) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return static_cast<std::uint32_t>(low);
}

}  // namespace fairspeed::search
