#pragma once

#include <cstddef>

#include "cpu/runtime/cache_line.hpp"
#include "workloads/attention/kernels/parts.hpp"

namespace fairspeed::attention {

/// Some queries of one head, against one part of its keys.
struct Task {
  /// The end of the part's keys that a query sees. It may lie before their start.
  Index end_key(Index query) const { return std::min(first_key + parts.keys, head.keys_seen(query)); }

  /// Takes a query's sum of weighted values.
  void deliver(Index query, Weighing weighing, const float* sums) const {
    if (parts.count == 1) {
      const float share = 1 / weighing.total;
      for (Index c = 0; c < head.dim; ++c) head.out[query * head.dim + c] = narrow(sums[c] * share);
      return;
    }
    const Index slot = parts.slot(head_number * head.queries + query, first_key / parts.keys);
    parts.weighings[slot] = weighing;
    std::copy_n(sums, head.dim, parts.sums + slot * head.dim);
  }

  Heads head;
  Index head_number;
  Index first_query;
  Index queries;
  Index first_key;
  Parts parts;
  float* scratch;
};

/// SIMD code for tasks, and what planning needs to know of it.
struct Kernel {
  void (*attend)(const Task&);
  Index query_multiple;
  Index most_queries;
  Index step_keys;
  Index scratch_floats;
  /// Reading and packing a key takes as long as scoring this many queries against it.
  double queries_per_key;
};

}  // namespace fairspeed::attention
