// IPS4o, the in-place parallel sample sort of Axtmann, Witt, Ferizovic and Sanders, where it is installed.
#ifdef FAIRSPEED_WITH_IPS4O
#include <ips4o.hpp>

#include "common/core/typed_contender.hpp"
#include "cpu/sort/items.hpp"

namespace fairspeed::sort {
namespace {

struct Ips4o {
  /// Its headers name no version.
  static void describe(Context& context) { context.uses_library("ips4o", "unknown"); }
  static void sort_items(auto* first, auto* last) {
    // Its pool of plain threads spares the build an OpenMP runtime.
    const int threads = ips4o::Config<>::numThreadsFor(first, last, thread_count());
    ips4o::parallel::sort(first, last, std::less<>(), ips4o::StdThreadPool(threads));
  }
};

FAIRSPEED_CONTENDER(Sort, "cpu/ips4o", Tier::library,
                    for_types<ByLibrary<InOneCall<Ips4o>>::Contender, KeyTypes>);

}  // namespace
}  // namespace fairspeed::sort
#endif
