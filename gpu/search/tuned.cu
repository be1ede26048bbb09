// A search is limited by scattered reads of device memory, so each query makes as few as it can, and uses all
// 64 bytes of each.
//
// A query first reads one line of a radix table, which settles it wherever the keys are not clustered. The
// others descend a tree of 64-byte nodes, whose upper levels stay in the L1 and L2 caches. A team of four
// lanes reads a line in one request, 16 bytes a lane, and has its four queries' lines in flight together.
#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "workloads/search/kernels/radix_table.hpp"
#include "workloads/search/kernels/tree.hpp"
#include "workloads/search/search.hpp"

namespace fairspeed::search {
namespace {

/// Whole warps, since every lane takes part in the shuffles.
constexpr int kThreads = 256;
/// Lanes that share a line.
constexpr int kTeam = sizeof(Bucket) / sizeof(uint4);
constexpr unsigned kWholeWarp = 0xffffffff;

__device__ int team_lane() { return threadIdx.x % kTeam; }

__device__ std::uint32_t from_lane(std::uint32_t value, int lane) {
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

__device__ std::uint32_t keys_less(uint4 part, std::uint32_t query) {
  return team_sum((part.x < query) + (part.y < query) + (part.z < query) + (part.w < query));
}

struct Probe {
  std::uint32_t rank;
  bool settled;
};

/// Every lane of the warp must call this, each with its own query.
__device__ Probe probe(const RadixTable& table, std::uint32_t own_query) {
  std::uint32_t query[kTeam];
  uint4 part[kTeam];
#pragma unroll
  for (int k = 0; k < kTeam; ++k) {
    query[k] = from_lane(own_query, k);
    part[k] = load_part(&table.bucket(query[k]));
  }
  Probe own{};
#pragma unroll
  for (int k = 0; k < kTeam; ++k) {
    const std::uint32_t less = offsets_less(part[k], table.offset(query[k]));
    const std::uint32_t rank = from_lane(part[k].w, kTeam - 1) + less;
    if (k == team_lane()) own = {rank, table.settles(own_query, less)};
  }
  return own;
}

/// Every lane of the warp must call this, each with its own query, whose rank it gets.
__device__ std::uint32_t descend(const Tree& tree, std::uint32_t own_query) {
  std::uint32_t own_position = 0;
  for (int level = tree.height() - 1; level >= 0; --level) {
    uint4 part[kTeam];
#pragma unroll
    for (int k = 0; k < kTeam; ++k) part[k] = load_part(tree.node(level, from_lane(own_position, k)));
#pragma unroll
    for (int k = 0; k < kTeam; ++k) {
      const std::uint32_t less = keys_less(part[k], from_lane(own_query, k));
      if (k == team_lane()) own_position = own_position * Tree::kNodeKeys + less;
    }
  }
  return own_position;
}

__global__ void __launch_bounds__(kThreads)
    search_teams(const RadixTable table, const __grid_constant__ Tree tree, const std::uint32_t* queries,
                 Index count, std::uint32_t* rank) {
  const Index i = Index{blockIdx.x} * kThreads + threadIdx.x;
  // Queries and ranks are touched once, so they stream past the caches. Spare lanes repeat the last query.
  const std::uint32_t query = __ldcs(queries + (i < count ? i : count - 1));
  Probe found = probe(table, query);
  if (__any_sync(kWholeWarp, !found.settled)) {
    // Settled lanes all search for 0, along one cached path.
    const std::uint32_t descended = descend(tree, found.settled ? 0 : query);
    if (!found.settled) found.rank = descended;
  }
  if (i < count) __stcs(rank + i, found.rank);
}

template <class Structure>
__global__ void build_parts(const __grid_constant__ Structure structure, Index parts) {
  const Index i = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (i < parts) structure.build(i, i + 1);
}

template <class Structure>
void build(const Structure& structure, Index parts, cudaStream_t stream) {
  build_parts<<<ceil_div(parts, kThreads), kThreads, 0, stream>>>(structure, parts);
  cuda::check(cudaGetLastError(), "building the search index");
}

std::uint32_t download_key(const std::uint32_t* key, cudaStream_t stream) {
  std::uint32_t value = 0;
  cuda::check(cudaMemcpyAsync(&value, key, sizeof value, cudaMemcpyDeviceToHost, stream), "cudaMemcpyAsync");
  cuda::check(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
  return value;
}

class Tuned {
 public:
  Tuned(const Search& problem, const Search::Buffers& constants, Context& context)
      : table_(
            constants.keys.data(), problem.n,
            [&](Index i) { return download_key(constants.keys.data() + i, cuda::stream(context)); },
            problem.queries),
        tree_(constants.keys.data(), problem.n),
        buckets_(context.allocate<Bucket>(table_.buckets())),
        words_(context.allocate<std::uint32_t>(tree_.words())) {
    table_.store_in(buckets_.data());
    tree_.store_in(words_.data());
    build(table_, buckets_.size(), cuda::stream(context));
    build(tree_, words_.size(), cuda::stream(context));
  }

  void run(const Search& problem, const Search::Buffers& buffers, Context& context) const {
    search_teams<<<ceil_div(problem.queries, kThreads), kThreads, 0, cuda::stream(context)>>>(
        table_, tree_, buffers.queries.data(), problem.queries, buffers.rank.data());
  }

 private:
  RadixTable table_;
  Tree tree_;
  Scratch<Bucket> buckets_;
  Scratch<std::uint32_t> words_;
};

FAIRSPEED_CONTENDER(Search, "cuda/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::search
