// The textbook radix sort, shared by the naive contenders: a stable counting sort on each byte, lowest first.
// The keys are cut into runs, one for each thread. A pass counts the digits of every run, turns the counts
// into positions, and then moves every run's keys.
#pragma once

#include <algorithm>
#include <cstdint>

#include "workloads/sort/sort.hpp"

namespace fairspeed::sort {

struct CountingPass {
  static constexpr int kDigits = 256;

  Source from;
  Target to;
  Index n;
  Index run_keys;
  std::uint32_t* table;  ///< [runs][kDigits]
  Index shift;

  FAIRSPEED_HOST_DEVICE Index runs() const { return ceil_div(n, run_keys); }

  FAIRSPEED_HOST_DEVICE void count(Index run) const {
    std::uint32_t* counts = table + run * kDigits;
    for (int digit = 0; digit < kDigits; ++digit) counts[digit] = 0;
    const Index end = std::min(n, (run + 1) * run_keys);
    for (Index i = run * run_keys; i < end; ++i) ++counts[(from.keys[i] >> shift) % kDigits];
  }

  /// Replaces a digit's counts by where each run puts its keys, from `start` on. Returns where they end.
  FAIRSPEED_HOST_DEVICE std::uint32_t place(int digit, std::uint32_t start) const {
    for (Index run = 0; run < runs(); ++run) {
      const std::uint32_t count = table[run * kDigits + digit];
      table[run * kDigits + digit] = start;
      start += count;
    }
    return start;
  }

  FAIRSPEED_HOST_DEVICE void move(Index run) const {
    std::uint32_t* next = table + run * kDigits;
    const Index end = std::min(n, (run + 1) * run_keys);
    for (Index i = run * run_keys; i < end; ++i) {
      const std::uint32_t key = from.keys[i];
      const std::uint32_t position = next[(key >> shift) % kDigits]++;
      to.keys[position] = key;
      if (from.payload != nullptr) to.payload[position] = from.payload[i];
    }
  }
};

/// Calls `execute` with each of the four passes that lead from the input, by way of `spare`, to the output.
template <class Execute>
void for_each_pass(const Sort::Buffers& buffers, Target spare, Index run_keys, std::uint32_t* table,
                   Execute execute) {
  Source from = buffers.input();
  for (int byte = 0; byte < 4; ++byte) {
    const Target to = byte % 2 == 0 ? spare : buffers.output();
    execute(CountingPass{from, to, buffers.keys.size(), run_keys, table, 8 * byte});
    from = as_source(to);
  }
}

}  // namespace fairspeed::sort
