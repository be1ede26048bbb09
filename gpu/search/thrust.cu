// Thrust's vectorised lower_bound.
#include <thrust/binary_search.h>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/version.h>

#include <string>

#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "workloads/search/search.hpp"

namespace fairspeed::search {
namespace {

template <class Key>
struct Thrust {
  Thrust(const Search& /*problem*/, const Search::Buffers& /*constants*/, Context& context) {
    context.uses_library("thrust", std::to_string(THRUST_MAJOR_VERSION) + "." +
                                       std::to_string(THRUST_MINOR_VERSION) + "." +
                                       std::to_string(THRUST_SUBMINOR_VERSION));
  }

  void run(const Search& problem, const Search::Buffers& buffers, Context& context) const {
    const Key* keys = buffers.keys.as<Key>().data();
    const Key* queries = buffers.queries.as<Key>().data();
    const auto search = [&](auto... is_less) {
      // The harness does the waiting; plain `par` would also wait, and keep slices from overlapping.
      thrust::lower_bound(thrust::cuda::par_nosync.on(cuda::stream(context)), keys, keys + problem.n, queries,
                          queries + problem.queries, buffers.rank.data(), is_less...);
    };
    if constexpr (std::is_floating_point_v<Key>) {
      if (problem.has_nan) return search(ComesBefore());
    }
    search();
  }
};

FAIRSPEED_CONTENDER(Search, "cuda/thrust", Tier::library, for_types<Thrust, KeyTypes>);

}  // namespace
}  // namespace fairspeed::search
