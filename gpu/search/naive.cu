// Textbook binary search, with a thread for each query.
#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "workloads/search/kernels/binary_search.hpp"
#include "workloads/search/search.hpp"

namespace fairspeed::search {
namespace {

constexpr int kThreads = 256;

template <class Key>
__global__ void search_each(const Key* keys, Index n, const Key* queries, Index count, std::uint32_t* rank) {
  const Index i = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (i < count) rank[i] = binary_search(keys, n, queries[i]);
}

template <class Key>
struct Naive {
  Naive(const Search& /*problem*/, const Search::Buffers& /*constants*/, Context& /*context*/) {}

  static void run(const Search& problem, const Search::Buffers& buffers, Context& context) {
    search_each<<<ceil_div(problem.queries, kThreads), kThreads, 0, cuda::stream(context)>>>(
        buffers.keys.as<Key>().data(), problem.n, buffers.queries.as<Key>().data(), problem.queries,
        buffers.rank.data());
  }
};

FAIRSPEED_CONTENDER(Search, "cuda/naive", Tier::naive, for_types<Naive, KeyTypes>);

}  // namespace
}  // namespace fairspeed::search
