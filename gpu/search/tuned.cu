// A search is limited by scattered reads of device memory, so each query makes as few as it can, and uses all
// 64 bytes of each.
//
// A query first reads one line of a radix table, which settles nearly all of them. The others descend a tree
// of 64-byte nodes, whose upper levels stay in the L1 and L2 caches (team.cuh). Where many queries meet a
// table that is larger than L2, they take it a zone at a time (zones.cuh).
#include <algorithm>
#include <optional>

#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "gpu/search/team.cuh"
#include "gpu/search/zones.cuh"

namespace fairspeed::search {
namespace {

/// The most queries that a lane takes in turn, and the warps on a multiprocessor below which it takes fewer.
constexpr Index kMostRounds = 16;
constexpr Index kLeastWarps = 256;

/// A warp takes `length` queries.
template <class Word>
__global__ void __launch_bounds__(kThreads, kResident)
    search_in_order(const __grid_constant__ KeyIndex<Word> index, const Word* queries, Index count,
                    int length, std::uint32_t* rank) {
  const Index begin = (Index{blockIdx.x} * kThreads + threadIdx.x) / kWarp * length;
  search_run<kThreads>(index, queries + begin, std::min<Index>(length, count - begin), rank + begin);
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
            kMostRounds)) {
    if (Zones<Word>::pay(stored_.buckets(), problem.queries))
      zones_.emplace(stored_.buckets(), problem.queries, context);
  }

  void run(const Search& problem, const Search::Buffers& buffers, Context& context) const {
    const auto* const queries = static_cast<const Word*>(buffers.queries.view().pointer());
    const cudaStream_t stream = cuda::stream(context);
    if (zones_) return zones_->search(stored_.index(), queries, problem.queries, buffers.rank.data(), stream);
    search_in_order<<<ceil_div(problem.queries, kThreads * rounds_), kThreads, 0, stream>>>(
        stored_.index(), queries, problem.queries, rounds_ * kWarp, buffers.rank.data());
  }

 private:
  StoredIndex<Word> stored_;
  int rounds_;
  std::optional<Zones<Word>> zones_;
};

template <class Key>
using Tuned = TunedOn<sort::WordOf<Key>>;

FAIRSPEED_CONTENDER(Search, "cuda/tuned", Tier::tuned, for_types<Tuned, KeyTypes>);

}  // namespace
}  // namespace fairspeed::search
