// A table of counts takes a store for each byte, so a core counts about a byte a cycle, far below its memory
// bandwidth. Where the CPU can, bit_counter.cpp counts in registers instead.
//
// Elsewhere, consecutive bytes go to different tables, so that a run of one value is not a chain of
// dependent stores. Either way the 256 values are counted, and merged into bins only at the end.
#include <algorithm>
#include <cstring>

#include "common/core/typed_contender.hpp"
#include "cpu/histogram/bit_counter.hpp"
#include "cpu/runtime/prefetch.hpp"

namespace fairspeed::histogram {
namespace {

/// Bytes in a task: enough to hide clearing and merging its counters, few enough to share out evenly.
constexpr Index kSmallestPiece = 1 << 16;
constexpr Index kLargestPiece = 1 << 20;
constexpr Index kPiecesPerThread = 8;

void count_in_tables(std::span<const std::uint8_t> bytes, Tally& tally) {
  constexpr Index kTables = 16;
  constexpr Index kPadding = 8;  // Or a value's counters would lie 4 KiB apart, and loads would alias stores.
  constexpr Index kAhead = 2048;
  Index i = 0;
  if (std::ssize(bytes) >= kTables * kValues) {
    std::uint32_t tables[kTables][kValues + kPadding] = {};
    for (; i + kTables <= std::ssize(bytes); i += kTables) {
      prefetch_to_l1(bytes.data() + i + kAhead);
      std::uint32_t words[kTables / 4];
      std::memcpy(words, &bytes[i], sizeof words);
      for (int table = 0; table < kTables; ++table) ++tables[table][words[table / 4] >> table % 4 * 8 & 0xff];
    }
    for (const auto& table : tables) {
      for (int value = 0; value < kValues; ++value) tally[value] += table[value];
    }
  }
  for (const std::uint8_t value : bytes.subspan(i)) ++tally[value];
}

class Tuned {
 public:
  Tuned(const Histogram& /*problem*/, const Histogram::Buffers& /*constants*/, Context& context)
      : by_bits_(can_count_by_bits()), tallies_(context.allocate<Tally>(context.threads())) {}

  void run(const Histogram& problem, const Histogram::Buffers& buffers, Context& /*context*/) const {
    const std::span<Tally> tallies(tallies_.data(), tallies_.size());
    std::ranges::fill(tallies, Tally{});
    const Index share = round_up(ceil_div(problem.n, kPiecesPerThread * tallies_.size()), kSmallestPiece);
    parallel_for(problem.n, std::min(share, kLargestPiece), [&](Index begin, Index end) {
      Tally& tally = tallies[thread_slot()];
      const auto bytes = buffers.bytes.span().subspan(begin, end - begin);
      count_in_tables(bytes.subspan(by_bits_ ? count_by_bits(bytes, tally) : 0), tally);
    });

    std::ranges::fill(buffers.counts, 0);
    for (const Tally& tally : tallies) {
      for (int value = 0; value < kValues; ++value)
        buffers.counts[bin_of(value, problem.bins)] += tally[value];
    }
  }

 private:
  bool by_bits_;
  Scratch<Tally> tallies_;  ///< One for each thread.
};

FAIRSPEED_CONTENDER(Histogram, "cpu/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::histogram
