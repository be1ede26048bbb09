// The parallel comparison sorts of oneTBB and Boost.
#include <oneapi/tbb/parallel_sort.h>
#include <oneapi/tbb/version.h>

#include <boost/sort/block_indirect_sort/block_indirect_sort.hpp>
#include <boost/version.hpp>

#include "common/core/typed_contender.hpp"
#include "cpu/sort/items.hpp"

namespace fairspeed::sort {
namespace {

struct Tbb {
  static void describe(Context& context) { context.uses_library("tbb", TBB_runtime_version()); }
  static void sort_items(auto* first, auto* last) { tbb::parallel_sort(first, last); }
};

struct Boost {
  static void describe(Context& context) { context.uses_library("boost", BOOST_LIB_VERSION); }
  static void sort_items(auto* first, auto* last) {
    boost::sort::block_indirect_sort(first, last, static_cast<std::uint32_t>(thread_count()));
  }
};

FAIRSPEED_CONTENDER(Sort, "cpu/tbb", Tier::library,
                    for_types<ByLibrary<InOneCall<Tbb>>::Contender, KeyTypes>);
FAIRSPEED_CONTENDER(Sort, "cpu/boost", Tier::library,
                    for_types<ByLibrary<InOneCall<Boost>>::Contender, KeyTypes>);

}  // namespace
}  // namespace fairspeed::sort
