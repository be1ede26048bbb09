// Textbook binary search, on one core and on all of them.
#include "common/core/typed_contender.hpp"
#include "workloads/search/kernels/binary_search.hpp"
#include "workloads/search/search.hpp"

namespace fairspeed::search {
namespace {

constexpr Index kGrain = 1024;

void search_range(const Search& problem, const Search::Buffers& buffers, Index begin, Index end) {
  for (Index i = begin; i < end; ++i) {
    buffers.rank[i] = binary_search(buffers.keys.data(), problem.n, buffers.queries[i]);
  }
}

void naive(const Search& problem, const Search::Buffers& buffers, Context& /*context*/) {
  search_range(problem, buffers, 0, problem.queries);
}

void threaded(const Search& problem, const Search::Buffers& buffers, Context& /*context*/) {
  parallel_for(problem.queries, kGrain,
               [&](Index begin, Index end) { search_range(problem, buffers, begin, end); });
}

FAIRSPEED_CONTENDER(Search, "cpu/naive", Tier::naive, naive);
FAIRSPEED_CONTENDER(Search, "cpu/threaded", Tier::threaded, threaded);

}  // namespace
}  // namespace fairspeed::search
