// The standard library's std::lower_bound, on all cores.
#include <algorithm>

#include "common/core/typed_contender.hpp"
#include "workloads/search/kernels/binary_search.hpp"
#include "workloads/search/search.hpp"

namespace fairspeed::search {
namespace {

constexpr Index kGrain = 1024;

template <class Key>
struct Std {
  Std(const Search& /*problem*/, const Search::Buffers& /*constants*/, Context& /*context*/) {}

  static void run(const Search& problem, const Search::Buffers& buffers, Context& /*context*/) {
    const auto keys = buffers.keys.as<Key>().span();
    const Key* const queries = buffers.queries.as<Key>().data();
    parallel_for(problem.queries, kGrain, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        const auto found = with_order_for(queries[i], [&](auto is_less) {
          return std::lower_bound(keys.begin(), keys.end(), queries[i], is_less);
        });
        buffers.rank[i] = static_cast<std::uint32_t>(found - keys.begin());
      }
    });
  }
};

FAIRSPEED_CONTENDER(Search, "cpu/std", Tier::library, for_types<Std, KeyTypes>);

}  // namespace
}  // namespace fairspeed::search
