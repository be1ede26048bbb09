#pragma once

#include "common/core/narrow_float.hpp"
#include "common/core/numbers.hpp"

namespace fairspeed::attention {

inline constexpr Index kMostDim = 256;

/// A case's arrays, in the memory of the device that runs the code. Each holds rows of `dim`, head after
/// head.
struct Heads {
  /// A query attends to this many leading keys. In a causal case the queries are the last of the sequence.
  FAIRSPEED_HOST_DEVICE Index keys_seen(Index query) const {
    return causal && query < queries ? keys - queries + query + 1 : keys;
  }

  FAIRSPEED_HOST_DEVICE Heads head(Index i) const {
    const Index of_queries = i * queries * dim;
    const Index of_keys = i * keys * dim;
    return {1, queries, keys, dim, causal, q + of_queries, k + of_keys, v + of_keys, out + of_queries};
  }

  Index count;
  Index queries;
  Index keys;
  Index dim;
  bool causal;
  const BFloat16* q;
  const BFloat16* k;
  const BFloat16* v;
  BFloat16* out;
};

}  // namespace fairspeed::attention
