// Queries that outnumber the buckets of a large table would fetch each bucket from memory several times. So
// the table is cut into zones that fit in L2, and each tile of queries is dealt out by zone. The card then
// searches zone after zone, and each tile puts its ranks back in the order of its queries.
#pragma once

#include <bit>

#include "gpu/runtime/cuda.hpp"
#include "gpu/search/team.cuh"

namespace fairspeed::search {

inline constexpr int kMostZones = 64;
inline constexpr int kTileThreads = 512;
inline constexpr int kTileItems = 16;
inline constexpr int kTileQueries = kTileThreads * kTileItems;

template <class Word>
struct Deal {
  int zone_bits;  ///< A zone has 2^zone_bits buckets.
  unsigned tiles;
  Word* queries;         ///< Those of each tile, by zone.
  std::uint16_t* slots;  ///< For each query, its place among those.
  /// For each tile, where each zone's queries start, and where the last end. All 0 if it was not dealt.
  std::uint16_t (*starts)[kMostZones + 1];
};

/// A tile that mostly falls in one zone, as sorted queries do, gains nothing, and is searched at once. So is
/// a short one.
template <class Word>
__global__ void __launch_bounds__(kTileThreads, 2)
    deal_tiles(const __grid_constant__ KeyIndex<Word> index, const Word* queries, Index count,
               const Deal<Word> deal, std::uint32_t* rank) {
  __shared__ std::uint32_t counts[kMostZones];
  __shared__ std::uint32_t starts[kMostZones + 1];
  __shared__ std::uint32_t dealt[kTileQueries];
  const Index begin = Index{blockIdx.x} * kTileQueries;
  const bool is_full = begin + kTileQueries <= count;
  if (threadIdx.x < kMostZones) counts[threadIdx.x] = 0;
  __syncthreads();

  Word own[kTileItems];
  std::uint32_t
      slots[kTileItems];  // Each with its zone in the upper half, until the zones have their starts.
  if (is_full) {
#pragma unroll
    for (int i = 0; i < kTileItems; ++i) own[i] = __ldcs(queries + begin + i * kTileThreads + threadIdx.x);
#pragma unroll
    for (int i = 0; i < kTileItems; ++i) {
      const Word place = index.order.place(own[i]);
      const std::uint32_t zone = index.table.leaf(place).part(place) >> deal.zone_bits;
      slots[i] = zone << 16 | atomicAdd(&counts[zone], 1);
    }
  }
  __syncthreads();
  std::uint32_t start = 0;
  if (threadIdx.x <= kMostZones) {
    for (int zone = 0; zone < kMostZones; ++zone) start += zone < threadIdx.x ? counts[zone] : 0;
    starts[threadIdx.x] = start;
  }
  const bool is_dealt =
      !__syncthreads_or(threadIdx.x < kMostZones && counts[threadIdx.x] > kTileQueries / 2) && is_full;
  if (threadIdx.x <= kMostZones) deal.starts[blockIdx.x][threadIdx.x] = is_dealt ? start : 0;
  if (!is_dealt) {
    constexpr int kLength = kWarp * kTileItems;
    const Index first = begin + threadIdx.x / kWarp * kLength;
    search_run<kTileThreads>(index, queries + first, std::min<Index>(kLength, count - first), rank + first);
    return;
  }

#pragma unroll
  for (int i = 0; i < kTileItems; ++i) {
    slots[i] = starts[slots[i] >> 16] + (slots[i] & 0xffff);
    deal.slots[begin + i * kTileThreads + threadIdx.x] = slots[i];
  }
  // Shared memory takes 32 bits of each query at a time.
#pragma unroll
  for (int shift = 0; shift < 8 * sizeof(Word); shift += 32) {
    if (shift > 0) __syncthreads();
#pragma unroll
    for (int i = 0; i < kTileItems; ++i) dealt[slots[i]] = own[i] >> shift;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kTileItems; ++i)
      own[i] = (own[i] & ~(Word{~0U} << shift)) | Word{dealt[i * kTileThreads + threadIdx.x]} << shift;
  }
#pragma unroll
  for (int i = 0; i < kTileItems; ++i) deal.queries[begin + i * kTileThreads + threadIdx.x] = own[i];
}

/// A warp takes one tile's queries of the zone `blockIdx.y`, and leaves their ranks in the dealt order.
template <class Word>
__global__ void __launch_bounds__(kThreads, kResident)
    search_zones(const __grid_constant__ KeyIndex<Word> index, const Deal<Word> deal, std::uint32_t* rank) {
  const Index tile = (Index{blockIdx.x} * kThreads + threadIdx.x) / kWarp;
  if (tile >= deal.tiles) return;
  const int start = deal.starts[tile][blockIdx.y];
  const int end = deal.starts[tile][blockIdx.y + 1];
  const Index first = tile * kTileQueries + start;
  search_run<kThreads>(index, deal.queries + first, end - start, rank + first);
}

template <class Word>
__global__ void __launch_bounds__(kTileThreads) restore_order(const Deal<Word> deal, std::uint32_t* rank) {
  __shared__ uint4 dealt[kTileQueries / 4];
  if (deal.starts[blockIdx.x][kMostZones] == 0) return;
  const Index begin = Index{blockIdx.x} * kTileQueries;
  auto* const ranks = reinterpret_cast<uint4*>(rank + begin) + threadIdx.x;
  const auto* const slots = reinterpret_cast<const ushort4*>(deal.slots + begin) + threadIdx.x;
  ushort4 own[kTileItems / 4];
#pragma unroll
  for (int i = 0; i < kTileItems / 4; ++i) {
    own[i] = __ldcs(slots + i * kTileThreads);
    dealt[i * kTileThreads + threadIdx.x] = __ldcg(ranks + i * kTileThreads);
  }
  __syncthreads();
  const auto* const at = reinterpret_cast<const std::uint32_t*>(dealt);
#pragma unroll
  for (int i = 0; i < kTileItems / 4; ++i)
    ranks[i * kTileThreads] = {at[own[i].x], at[own[i].y], at[own[i].z], at[own[i].w]};
}

template <class Word>
class Zones {
 public:
  static bool pay(Index buckets, Index queries) {
    const Index cached = cached_buckets();
    return buckets > 2 * cached && buckets <= cached * kMostZones / 2 && queries >= buckets;
  }

  Zones(Index buckets, Index queries, Context& context)
      : zone_bits_(
            std::bit_width<std::uint64_t>(std::max(cached_buckets() / kZonesInCache, buckets / kMostZones))),
        zones_(((buckets - 1) >> zone_bits_) + 1),
        queries_(context.allocate<Word>(queries)),
        slots_(context.allocate<std::uint16_t>(queries)),
        starts_(context.allocate<std::uint16_t>(ceil_div(queries, kTileQueries) * (kMostZones + 1))) {}

  void search(const KeyIndex<Word>& index, const Word* queries, Index count, std::uint32_t* rank,
              cudaStream_t stream) const {
    const auto tiles = static_cast<unsigned>(ceil_div(count, kTileQueries));
    const Deal<Word> deal{zone_bits_, tiles, queries_.data(), slots_.data(),
                          reinterpret_cast<std::uint16_t (*)[kMostZones + 1]>(starts_.data())};
    deal_tiles<<<tiles, kTileThreads, 0, stream>>>(index, queries, count, deal, rank);
    search_zones<<<dim3(ceil_div(tiles, kThreads / kWarp), zones_), kThreads, 0, stream>>>(index, deal, rank);
    restore_order<<<tiles, kTileThreads, 0, stream>>>(deal, rank);
  }

 private:
  /// The card works on a few zones at once.
  static constexpr int kZonesInCache = 16;

  static Index cached_buckets() { return cuda::attribute(cudaDevAttrL2CacheSize) / sizeof(Bucket); }

  int zone_bits_;
  unsigned zones_;
  Scratch<Word> queries_;
  Scratch<std::uint16_t> slots_;
  Scratch<std::uint16_t> starts_;
};

}  // namespace fairspeed::search
