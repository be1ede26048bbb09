// How a warp reads the table and the tree. A team of four lanes reads a line in one request, 16 bytes a lane,
// and has its four queries' lines in flight together. Every lane of a warp must call these functions, each
// with its own query.
#pragma once

#include <algorithm>
#include <cstdint>

#include "workloads/search/kernels/key_index.hpp"

namespace fairspeed::search {

inline constexpr int kTeam = sizeof(Bucket) / sizeof(uint4);
inline constexpr int kWarp = 32;
inline constexpr unsigned kWholeWarp = 0xffffffff;
inline constexpr int kThreads = 256;
/// Blocks on a multiprocessor that leave a search all the registers it needs.
inline constexpr int kResident = 5;

__device__ inline int team_lane() { return threadIdx.x % kTeam; }

__device__ inline std::uint32_t keys_less(uint4 part, std::uint32_t query) {
  return (part.x < query) + (part.y < query) + (part.z < query) + (part.w < query);
}

__device__ inline std::uint32_t keys_less(uint4 part, std::uint64_t query) {
  const auto key = [](std::uint32_t low, std::uint32_t high) { return std::uint64_t{high} << 32 | low; };
  return (key(part.x, part.y) < query) + (key(part.z, part.w) < query);
}

/// A lane's quarters of its team's lines. It has the last quarter of its own.
struct Lines {
  uint4 parts[kTeam];

  /// `address(line)` gives where a line starts.
  template <class Address>
  __device__ Lines(std::uint32_t own_line, Address address) {
#pragma unroll
    for (int k = 0; k < kTeam; ++k) {
      const void* const line = address(__shfl_sync(kWholeWarp, own_line, k, kTeam));
      parts[k] = __ldg(static_cast<const uint4*>(line) + (team_lane() ^ k ^ (kTeam - 1)));
    }
  }

  /// The sum of `count(part, own_bound)` over the quarters of this lane's line. It must fit in a byte.
  template <class Bound, class Count>
  __device__ std::uint32_t sum(Bound own_bound, Count count) const {
    std::uint32_t bytes = 0;
#pragma unroll
    for (int k = 0; k < kTeam; ++k)
      bytes += count(parts[k], __shfl_sync(kWholeWarp, own_bound, k, kTeam)) << 8 * k;
    for (int distance = 1; distance < kTeam; distance *= 2)
      bytes += __shfl_xor_sync(kWholeWarp, bytes, distance);
    return bytes >> 8 * team_lane() & 0xff;
  }

  /// Returns the last word of this lane's line, and leaves the largest word there.
  __device__ std::uint32_t take_last_word() {
    std::uint32_t word = 0;
#pragma unroll
    for (int k = 0; k < kTeam; ++k) {
      // A branch would make the compiler index the parts, which puts them in memory.
      const std::uint32_t own = k == team_lane() ? ~0U : 0;
      word |= parts[k].w & own;
      parts[k].w |= own;
    }
    return word;
  }
};

/// Above any count of a bucket's offsets.
inline constexpr std::uint32_t kTie = 32;

/// How many of eight ascending offsets are less than the upper half of `bound`. It adds kTie
/// if one equals it.
__device__ inline std::uint32_t offsets_less(uint4 part, std::uint32_t bound) {
  const bool upper = part.y < bound;
  const std::uint32_t first = upper ? part.z : part.x;
  const bool later = first < bound;
  const std::uint32_t pair = later ? (upper ? part.w : part.y) : first;
  const bool ties = pair << 16 == bound || pair - bound <= 0xffff;
  return 4 * upper + 2 * later + (pair << 16 < bound) + (pair < bound) + kTie * ties;
}

struct Probe {
  std::uint32_t rank;
  bool settled;
};

template <class Word>
__device__ Probe probe(const RadixTable<Word>& table, Word query) {
  const Range<Word> leaf = table.leaf(query);
  Lines buckets(leaf.part(query), [&](std::uint32_t bucket) { return table.buckets + bucket; });
  const std::uint32_t start = buckets.take_last_word();
  const std::uint32_t sum =
      buckets.sum(std::uint32_t{leaf.offset(query)} << 16,
                  [](uint4 part, std::uint32_t bound) { return offsets_less(part, bound); });
  const std::uint32_t less = sum % kTie;
  const bool is_sure = sum < kTie || leaf.dropped_bits() == 0;
  return {start + less,
          leaf.covers(query) && less < Bucket::kKeys && (is_sure || table.confirms(query, start + less))};
}

/// Returns the query's rank.
template <class Word>
__device__ std::uint32_t descend(const Tree<Word>& tree, Word query) {
  std::uint32_t position = 0;
  for (int level = tree.height() - 1; level >= 0; --level) {
    const Lines nodes(position, [&](std::uint32_t node) { return tree.node(level, node); });
    position = position * Tree<Word>::kNodeKeys +
               nodes.sum(query, [](uint4 part, Word bound) { return keys_less(part, bound); });
  }
  return position;
}

/// Ranks `size` queries, at most 2^16, in a block of kBlockThreads. A descent takes a warp as long for one
/// query as for 32, so it keeps those that the table leaves open until it has one for each lane.
template <int kBlockThreads, class Word>
__device__ void search_run(const KeyIndex<Word>& index, const Word* queries, int size, std::uint32_t* rank) {
  struct Open {
    Word queries[2 * kWarp];
    std::uint16_t positions[2 * kWarp];
  };
  __shared__ Open opens[kBlockThreads / kWarp];
  Open& open = opens[threadIdx.x / kWarp];
  const int lane = threadIdx.x % kWarp;
  if (size <= 0) return;

  // Queries and ranks are touched once, so they stream past the caches. Spare lanes repeat the last query.
  int opened = 0;
  Word next = __ldcs(queries + std::min(lane, size - 1));
  for (int first = 0; first < size; first += kWarp) {
    const int i = first + lane;
    const Word query = index.order.place(next);
    next = __ldcs(queries + std::min(i + kWarp, size - 1));
    const Probe found = probe(index.table, query);
    const bool stays_open = i < size && !found.settled;
    if (i < size && found.settled) __stcs(rank + i, found.rank);
    const unsigned staying = __ballot_sync(kWholeWarp, stays_open);
    if (const int slot = opened + __popc(staying & ((1u << lane) - 1)); stays_open) {
      open.queries[slot] = query;
      open.positions[slot] = static_cast<std::uint16_t>(i);
    }
    opened += __popc(staying);
    while (opened >= (first + kWarp < size ? kWarp : 1)) {
      __syncwarp();
      // Spare lanes repeat the first open query.
      const int slot = std::max(opened - 1 - lane, 0);
      const std::uint32_t descended = descend(index.tree, open.queries[slot]);
      if (lane < opened) __stcs(rank + open.positions[slot], descended);
      opened = std::max(opened - kWarp, 0);
      __syncwarp();
    }
  }
}

}  // namespace fairspeed::search
