// Textbook binary search, with a thread for each query.
#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "workloads/search/kernels/binary_search.hpp"
#include "workloads/search/search.hpp"

namespace fairspeed::search {
namespace {

constexpr int kThreads = 256;

__global__ void search_each(const std::uint32_t* keys, Index n, const std::uint32_t* queries, Index count,
                            std::uint32_t* rank) {
  const Index i = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (i < count) rank[i] = binary_search(keys, n, queries[i]);
}

void run(const Search& problem, const Search::Buffers& buffers, Context& context) {
  search_each<<<ceil_div(problem.queries, kThreads), kThreads, 0, cuda::stream(context)>>>(
      buffers.keys.data(), problem.n, buffers.queries.data(), problem.queries, buffers.rank.data());
}

FAIRSPEED_CONTENDER(Search, "cuda/naive", Tier::naive, run);

}  // namespace
}  // namespace fairspeed::search
