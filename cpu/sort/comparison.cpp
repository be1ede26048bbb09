// The parallel comparison sorts of oneTBB and Boost. They are not stable, so with a payload they sort each
// key packed above its position.
#include <oneapi/tbb/parallel_sort.h>
#include <oneapi/tbb/version.h>

#include <algorithm>
#include <boost/sort/block_indirect_sort/block_indirect_sort.hpp>
#include <boost/version.hpp>

#include "common/core/typed_contender.hpp"
#include "workloads/sort/sort.hpp"

namespace fairspeed::sort {
namespace {

constexpr Index kGrain = 1 << 16;
/// Payloads being fetched at once.
constexpr Index kAhead = 32;

struct Tbb {
  static void describe(Context& context) { context.uses_library("tbb", TBB_runtime_version()); }
  static void sort(auto* first, auto* last) { tbb::parallel_sort(first, last); }
};

struct Boost {
  static void describe(Context& context) { context.uses_library("boost", BOOST_LIB_VERSION); }
  static void sort(auto* first, auto* last) {
    boost::sort::block_indirect_sort(first, last, static_cast<std::uint32_t>(thread_count()));
  }
};

template <class Library>
void sort_keys(const Sort::Buffers& buffers) {
  parallel_for(buffers.keys.size(), kGrain, [&](Index begin, Index end) {
    std::copy_n(&buffers.keys[begin], end - begin, &buffers.sorted[begin]);
  });
  Library::sort(buffers.sorted.begin(), buffers.sorted.end());
}

template <class Library>
void sort_pairs(const Sort::Buffers& buffers, std::uint64_t* packed) {
  const Index n = buffers.keys.size();
  parallel_for(n, kGrain, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) packed[i] = std::uint64_t{buffers.keys[i]} << 32 | i;
  });
  Library::sort(packed, packed + n);
  const auto payload = [&](Index i) { return &buffers.payload[static_cast<std::uint32_t>(packed[i])]; };
  parallel_for(n, kGrain, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      if (i + kAhead < end) __builtin_prefetch(payload(i + kAhead));
      buffers.sorted[i] = static_cast<std::uint32_t>(packed[i] >> 32);
      buffers.sorted_payload[i] = *payload(i);
    }
  });
}

template <class Library>
class ByComparison {
 public:
  ByComparison(const Sort& problem, const Sort::Buffers& /*constants*/, Context& context) {
    Library::describe(context);
    if (problem.has_payload()) packed_ = context.allocate<std::uint64_t>(problem.n);
  }

  void run(const Sort& problem, const Sort::Buffers& buffers, Context& /*context*/) const {
    if (problem.has_payload()) {
      sort_pairs<Library>(buffers, packed_.data());
    } else {
      sort_keys<Library>(buffers);
    }
  }

 private:
  Scratch<std::uint64_t> packed_;
};

FAIRSPEED_CONTENDER(Sort, "cpu/tbb", Tier::library, with_setup<ByComparison<Tbb>>);
FAIRSPEED_CONTENDER(Sort, "cpu/boost", Tier::library, with_setup<ByComparison<Boost>>);

}  // namespace
}  // namespace fairspeed::sort
