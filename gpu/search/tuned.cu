// A search is limited by scattered reads of device memory, so each query makes as few as it can, and uses all
// 64 bytes of each.
//
// A query first reads one line of a radix table, which settles nearly all of them. The others descend a tree
// of 64-byte nodes, whose upper levels stay in the L1 and L2 caches. A team of four lanes reads a line in one
// request, 16 bytes a lane, and has its four queries' lines in flight together.
#include <algorithm>

#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "workloads/search/kernels/key_index.hpp"

namespace fairspeed::search {
namespace {

/// Whole warps, since every lane takes part in the shuffles.
constexpr int kThreads = 256;
/// Blocks on a multiprocessor that leave the general kernel all the registers it needs.
constexpr int kResident = 4;
/// Lanes that share a line.
constexpr int kTeam = sizeof(Bucket) / sizeof(uint4);
constexpr int kWarp = 32;
constexpr unsigned kWholeWarp = 0xffffffff;
/// The most queries that a lane takes in turn, and the warps on a multiprocessor below which it takes fewer.
constexpr Index kMostRounds = 16;
constexpr Index kLeastWarps = 256;

__device__ int team_lane() { return threadIdx.x % kTeam; }

template <class T>
__device__ T from_lane(T value, int lane) {
  return __shfl_sync(kWholeWarp, value, lane, kTeam);
}

__device__ std::uint32_t team_sum(std::uint32_t value) {
  for (int distance = 1; distance < kTeam; distance *= 2) {
    value += __shfl_xor_sync(kWholeWarp, value, distance);
  }
  return value;
}

/// This lane's quarter of a line.
__device__ uint4 load_part(const void* line) { return __ldg(static_cast<const uint4*>(line) + team_lane()); }

/// The last word of a bucket is its rank, not two offsets.
__device__ std::uint32_t offsets_less(uint4 part, std::uint32_t offset) {
  const auto in = [=](std::uint32_t pair) { return ((pair & 0xffff) < offset) + ((pair >> 16) < offset); };
  return team_sum(in(part.x) + in(part.y) + in(part.z) + (team_lane() == kTeam - 1 ? 0 : in(part.w)));
}

/// True if any half-word equals `offset`, those of the rank included. Only a zero half borrows its own top
/// bit.
__device__ bool may_hold(uint4 part, std::uint32_t offset) {
  const auto borrows = [both = offset * 0x10001](std::uint32_t pair) {
    return ((pair ^ both) - 0x10001) & ~(pair ^ both);
  };
  return ((borrows(part.x) | borrows(part.y) | borrows(part.z) | borrows(part.w)) & 0x80008000) != 0;
}

__device__ std::uint32_t keys_less(uint4 part, std::uint32_t query) {
  return team_sum((part.x < query) + (part.y < query) + (part.z < query) + (part.w < query));
}

__device__ std::uint32_t keys_less(uint4 part, std::uint64_t query) {
  const auto key = [](std::uint32_t low, std::uint32_t high) { return std::uint64_t{high} << 32 | low; };
  return team_sum((key(part.x, part.y) < query) + (key(part.z, part.w) < query));
}

struct Probe {
  std::uint32_t rank;
  bool settled;
};

/// Every lane of the warp must call this, each with its own query.
__device__ Probe probe_plain(const Range<std::uint32_t> root, const Bucket* buckets,
                             std::uint32_t own_query) {
  std::uint32_t query[kTeam];
  uint4 part[kTeam];
#pragma unroll
  for (int k = 0; k < kTeam; ++k) {
    query[k] = from_lane(own_query, k);
    part[k] = load_part(buckets + root.part(query[k]));
  }
  Probe own{};
#pragma unroll
  for (int k = 0; k < kTeam; ++k) {
    const std::uint32_t less = offsets_less(part[k], root.offset<true>(query[k]));
    const std::uint32_t rank = from_lane(part[k].w, kTeam - 1) + less;
    if (k == team_lane()) own = {rank, root.covers(own_query) && less < Bucket::kKeys};
  }
  return own;
}

/// The same for any table.
template <class Word>
__device__ Probe probe(const RadixTable<Word>& table, Word query) {
  const Range<Word> leaf = table.leaf(query);
  uint4 part[kTeam];
#pragma unroll
  for (int k = 0; k < kTeam; ++k) part[k] = load_part(table.buckets + from_lane(leaf.part(query), k));
  const std::uint32_t own_offset = leaf.offset(query);
  std::uint32_t rank = 0;
  std::uint32_t less = 0;
  bool tied = false;
#pragma unroll
  for (int k = 0; k < kTeam; ++k) {
    const std::uint32_t offset = from_lane(own_offset, k);
    const std::uint32_t its_less = offsets_less(part[k], offset);
    const std::uint32_t its_rank = from_lane(part[k].w, kTeam - 1) + its_less;
    const unsigned tied_lanes = __ballot_sync(kWholeWarp, may_hold(part[k], offset));
    if (k != team_lane()) continue;
    rank = its_rank;
    less = its_less;
    tied = (tied_lanes >> (threadIdx.x % kWarp - k)) % (1 << kTeam) != 0;
  }
  const bool in_bucket = leaf.covers(query) && less < Bucket::kKeys;
  return {rank, in_bucket && (!tied || leaf.dropped_bits() == 0 || table.confirms(query, rank))};
}

/// Every lane of the warp must call this, each with its own query, whose rank it gets.
template <class Word>
__device__ std::uint32_t descend(const Tree<Word>& tree, Word own_query) {
  std::uint32_t own_position = 0;
  for (int level = tree.height() - 1; level >= 0; --level) {
    uint4 part[kTeam];
#pragma unroll
    for (int k = 0; k < kTeam; ++k) part[k] = load_part(tree.node(level, from_lane(own_position, k)));
#pragma unroll
    for (int k = 0; k < kTeam; ++k) {
      const std::uint32_t less = keys_less(part[k], from_lane(own_query, k));
      if (k == team_lane()) own_position = own_position * Tree<Word>::kNodeKeys + less;
    }
  }
  return own_position;
}

/// For unsigned 32-bit keys in a plain table.
__global__ void __launch_bounds__(kThreads)
    search_plain(const __grid_constant__ KeyIndex<std::uint32_t> index, const std::uint32_t* queries,
                 Index count, std::uint32_t* rank) {
  const Index i = Index{blockIdx.x} * kThreads + threadIdx.x;
  // Queries and ranks are touched once, so they stream past the caches. Spare lanes repeat the last query.
  const std::uint32_t query = __ldcs(queries + (i < count ? i : count - 1));
  Probe found = probe_plain(index.table.root, index.table.buckets, query);
  if (__any_sync(kWholeWarp, !found.settled)) {
    // Settled lanes all search for 0, along one cached path.
    const std::uint32_t descended = descend(index.tree, found.settled ? 0 : query);
    if (!found.settled) found.rank = descended;
  }
  if (i < count) __stcs(rank + i, found.rank);
}

/// A descent takes a warp as long for one query as for 32, so a warp probes for `rounds` times 32 queries,
/// and keeps those that stay open until it has one for each lane.
template <class Word>
__global__ void __launch_bounds__(kThreads, kResident)
    search_rounds(const __grid_constant__ KeyIndex<Word> index, const Word* queries, Index count, int rounds,
                  std::uint32_t* rank) {
  struct Open {
    Word queries[2 * kWarp];
    std::uint16_t positions[2 * kWarp];
  };
  __shared__ Open opens[kThreads / kWarp];
  Open& open = opens[threadIdx.x / kWarp];
  const int lane = threadIdx.x % kWarp;
  const Index begin = (Index{blockIdx.x} * kThreads + threadIdx.x - lane) * rounds;
  if (begin >= count) return;
  const auto size = static_cast<int>(std::min<Index>(rounds * kWarp, count - begin));
  queries += begin;
  rank += begin;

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

template <class Structure>
__global__ void build_parts(const __grid_constant__ Structure structure, Index parts) {
  const Index i = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (i < parts) structure.build(i, i + 1);
}

struct OnCard {
  cudaStream_t stream;

  template <class Structure>
  void build(const Structure& structure, Index parts) const {
    build_parts<<<ceil_div(parts, kThreads), kThreads, 0, stream>>>(structure, parts);
    cuda::check(cudaGetLastError(), "building the search index");
  }
};

template <class Word>
class TunedOn {
 public:
  TunedOn(const Search& problem, const Search::Buffers& constants, Context& context)
      : stored_(problem, constants, context, OnCard{cuda::stream(context)}),
        rounds_(std::clamp<Index>(
            problem.queries / (kWarp * kLeastWarps * cuda::attribute(cudaDevAttrMultiProcessorCount)), 1,
            kMostRounds)) {}

  void run(const Search& problem, const Search::Buffers& buffers, Context& context) const {
    const KeyIndex<Word>& index = stored_.index();
    const auto* const queries = static_cast<const Word*>(buffers.queries.view().pointer());
    const cudaStream_t stream = cuda::stream(context);
    if constexpr (sizeof(Word) == 4) {
      if (index.order.is_unsigned() && index.table.is_plain()) {
        search_plain<<<ceil_div(problem.queries, kThreads), kThreads, 0, stream>>>(
            index, queries, problem.queries, buffers.rank.data());
        return;
      }
    }
    search_rounds<<<ceil_div(problem.queries, kThreads * rounds_), kThreads, 0, stream>>>(
        index, queries, problem.queries, rounds_, buffers.rank.data());
  }

 private:
  StoredIndex<Word> stored_;
  int rounds_;
};

template <class Key>
using Tuned = TunedOn<sort::WordOf<Key>>;

FAIRSPEED_CONTENDER(Search, "cuda/tuned", Tier::tuned, for_types<Tuned, KeyTypes>);

}  // namespace
}  // namespace fairspeed::search
