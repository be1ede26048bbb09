#pragma once

#include <cstdint>
#include <functional>

#include "common/core/numbers.hpp"
#include "workloads/readers/keys.hpp"

namespace fairspeed::search {

/// For a query that is no NaN, `<` is NumPy's order, and costs less.
template <class Key, class Search>
FAIRSPEED_HOST_DEVICE auto with_order_for(Key query, Search search) {
  if (query != query) return search(ComesBefore());  // NOLINT(misc-redundant-expression): a NaN
  return search(std::less<Key>());
}

/// The textbook loop: how many of the `n` sorted keys are less than `query`.
template <class Key>
FAIRSPEED_HOST_DEVICE std::uint32_t binary_search(const Key* keys, Index n, Key query) {
  return with_order_for(query, [&](auto is_less) {
    Index low = 0;
    Index high = n;
    while (low < high) {
      const Index middle = low + (high - low) / 2;
      if (is_less(keys[middle], query)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return static_cast<std::uint32_t>(low);
  });
}

}  // namespace fairspeed::search
