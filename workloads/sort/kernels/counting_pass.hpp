// The textbook radix sort, shared by the naive contenders: a stable counting sort on each byte, lowest first.
// The keys are cut into runs, one for each thread. A pass counts the digits of every run, turns the counts
// into positions, and then moves every run's keys.
#pragma once

#include <algorithm>
#include <cstdint>

#include "workloads/sort/kernels/key_order.hpp"
#include "workloads/sort/sort.hpp"

namespace fairspeed::sort {

template <class Key>
struct CountingPass {
  static constexpr int kDigits = 256;

  using Word = WordOf<Key>;

  Source<Word> from;
  Target<Word> to;
  Index n;
  Index run_keys;
  std::uint32_t* table;  ///< [runs][kDigits]
  Index shift;

  FAIRSPEED_HOST_DEVICE Index runs() const { return ceil_div(n, run_keys); }

  FAIRSPEED_HOST_DEVICE std::uint32_t digit_of(Word key) const {
    constexpr KeyOrder<Word> kOrder = order_of<Key>();
    return (kOrder.place(key) >> shift) % kDigits;
  }

  FAIRSPEED_HOST_DEVICE void count(Index run) const {
    std::uint32_t* counts = table + run * kDigits;
    for (int digit = 0; digit < kDigits; ++digit) counts[digit] = 0;
    const Index end = std::min(n, (run + 1) * run_keys);
    for (Index i = run * run_keys; i < end; ++i) ++counts[digit_of(from.keys[i])];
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
      const Word key = from.keys[i];
      const std::uint32_t position = next[digit_of(key)]++;
      to.keys[position] = key;
      if (to.payload != nullptr) to.payload[position] = from.payload_at(i);
    }
  }
};

/// Calls `execute` with each of the passes that lead from the input, by way of `spare`, to the output.
template <class Key, class Word, class Execute>
void for_each_pass(const Sort::Buffers& buffers, Target<Word> spare, Index run_keys, std::uint32_t* table,
                   Execute execute) {
  Source<Word> from = buffers.input<Word>();
  for (int byte = 0; byte < int{sizeof(Key)}; ++byte) {
    const Target<Word> to = byte % 2 == 0 ? spare : buffers.output<Word>();
    execute(CountingPass<Key>{from, to, buffers.keys.size(), run_keys, table, 8 * byte});
    from = as_source(to);
  }
}

}  // namespace fairspeed::sort
