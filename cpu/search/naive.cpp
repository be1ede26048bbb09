// Textbook binary search, on one core and on all of them.
#include "common/core/typed_contender.hpp"
#include "workloads/search/kernels/binary_search.hpp"
#include "workloads/search/search.hpp"

namespace fairspeed::search {
namespace {

constexpr Index kGrain = 1024;

/// The naive tier has one thread.
template <class Key>
struct Textbook {
  Textbook(const Search& /*problem*/, const Search::Buffers& /*constants*/, Context& /*context*/) {}

  static void run(const Search& problem, const Search::Buffers& buffers, Context& /*context*/) {
    const Key* const keys = buffers.keys.as<Key>().data();
    const Key* const queries = buffers.queries.as<Key>().data();
    parallel_for(problem.queries, kGrain, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) buffers.rank[i] = binary_search(keys, problem.n, queries[i]);
    });
  }
};

FAIRSPEED_CONTENDER(Search, "cpu/naive", Tier::naive, for_types<Textbook, KeyTypes>);
FAIRSPEED_CONTENDER(Search, "cpu/threaded", Tier::threaded, for_types<Textbook, KeyTypes>);

}  // namespace
}  // namespace fairspeed::search
