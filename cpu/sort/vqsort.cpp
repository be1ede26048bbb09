// Highway's vectorised quicksort, on its one thread and as a sample sort on every thread: one parallel pass
// deals the keys into buckets, between splitters drawn from a sample, and vqsort takes a bucket at a time.
#include <fmt/format.h>
#include <hwy/contrib/sort/vqsort.h>
#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "common/core/typed_contender.hpp"
#include "cpu/sort/items.hpp"

namespace fairspeed::sort {
namespace {

constexpr int kLevels = 7;
constexpr int kBuckets = 1 << kLevels;
constexpr Index kSamplesInBucket = 32;
/// Fewer keys are sorted sooner than they are dealt.
constexpr Index kLeastDealt = 1 << 16;

using Counts = std::array<Index, kBuckets>;

template <class Item>
void vqsort(Item* items, Index count) {
  if constexpr (sizeof(Item) == sizeof(hwy::uint128_t)) {
    hwy::Sorter()(reinterpret_cast<hwy::uint128_t*>(items), count, hwy::SortAscending());
  } else {
    hwy::Sorter()(items, count, hwy::SortAscending());
  }
}

struct Vqsort {
  static void describe(Context& context) {
    context.uses_library("highway", fmt::format("{}.{}.{}", HWY_MAJOR, HWY_MINOR, HWY_PATCH));
  }
  static void sort_items(auto* first, auto* last) { vqsort(first, last - first); }
};

/// The splitters as a binary tree whose root is at 1, which is searched without a branch.
template <class Word>
class Splitters {
 public:
  explicit Splitters(const auto& items) {
    std::vector<Word> sample(kBuckets * kSamplesInBucket);
    for (Index i = 0; i < std::ssize(sample); ++i) sample[i] = items.place_at(Random(0).below(i, items.n));
    vqsort(sample.data(), std::ssize(sample));
    for (Index width = 1; width < kBuckets; width *= 2) {
      for (Index i = 0; i < width; ++i)
        tree_[width + i] = sample[(2 * i + 1) * std::ssize(sample) / (2 * width)];
    }
  }

  /// Several keys go down together, since each step waits for a load.
  template <int kKeys>
  void classify(const Word* keys, std::uint8_t* buckets, Counts& counts) const {
    std::array<std::size_t, kKeys> nodes;
    nodes.fill(1);
#pragma GCC unroll kLevels
    for (int level = 0; level < kLevels; ++level) {
#pragma GCC unroll 8
      for (int k = 0; k < kKeys; ++k) nodes[k] = 2 * nodes[k] + (tree_[nodes[k]] < keys[k] ? 1 : 0);
    }
    for (int k = 0; k < kKeys; ++k) {
      buckets[k] = static_cast<std::uint8_t>(nodes[k] - kBuckets);
      ++counts[nodes[k] - kBuckets];
    }
  }

 private:
  std::array<Word, kBuckets> tree_{};
};

class VqsortThreads {
 public:
  VqsortThreads(const Sort& problem, Context& context)
      : buckets_(context.allocate<std::uint8_t>(problem.n)), places_(context.threads()) {
    Vqsort::describe(context);
  }

  template <class Word, bool kPairs>
  void sort(const Items<Word, kPairs>& items) {
    if (items.n < kLeastDealt || places_.size() == 1) return InOneCall<Vqsort>::sort(items);
    const Index run_keys = ceil_div(items.n, std::ssize(places_));
    const auto starts = find_places(items, run_keys);
    parallel_for(items.n, run_keys, [&](Index begin, Index end) {
      constexpr Index kLineItems = 64 / sizeof *items.items;
      const auto local = items;
      Counts next = places_[begin / run_keys];
      const std::uint8_t* const buckets = buckets_.data();
      const auto deal = [&](auto item_at) {
        for (Index i = begin; i < end; ++i) {
          const Index place = next[buckets[i]]++;
          __builtin_prefetch(local.items + std::min(place + kLineItems, local.n - 1), 1);
          local.items[place] = item_at(i);
        }
      };
      if (!kPairs && local.order.is_unsigned()) return deal([&](Index i) { return local.from.keys[i]; });
      deal([&](Index i) { return local.item_at(i); });
    });
    parallel_for(kBuckets, [&](Index bucket) {
      vqsort(items.items + starts[bucket], starts[bucket + 1] - starts[bucket]);
      items.unpack(starts[bucket], starts[bucket + 1]);
    });
  }

 private:
  /// Fills `buckets_` and `places_`, and returns where each bucket starts.
  template <class Word, bool kPairs>
  std::array<Index, kBuckets + 1> find_places(const Items<Word, kPairs>& items, Index run_keys) {
    constexpr int kTogether = 8;
    constexpr Index kBatch = 32 * kTogether;
    const Splitters<Word> splitters(items);
    std::ranges::fill(places_, Counts{});
    parallel_for(items.n, run_keys, [&](Index begin, Index end) {
      Counts counts{};
      std::array<Word, kBatch> coded;
      for (Index first = begin; first < end; first += kBatch) {
        const Index count = std::min(kBatch, end - first);
        const Word* keys = items.from.keys + first;
        if (!items.order.is_unsigned()) {
          for (Index i = 0; i < count; ++i) coded[i] = items.place_at(first + i);
          keys = coded.data();
        }
        std::uint8_t* const buckets = buckets_.data() + first;
        Index i = 0;
        for (; i + kTogether <= count; i += kTogether)
          splitters.template classify<kTogether>(keys + i, buckets + i, counts);
        for (; i < count; ++i) splitters.template classify<1>(keys + i, buckets + i, counts);
      }
      places_[begin / run_keys] = counts;
    });
    std::array<Index, kBuckets + 1> starts{};
    for (int bucket = 0; bucket < kBuckets; ++bucket) {
      Index place = starts[bucket];
      for (Counts& run : places_) place += std::exchange(run[bucket], place);
      starts[bucket + 1] = place;
    }
    return starts;
  }

  Scratch<std::uint8_t> buckets_;  ///< Of each key.
  std::vector<Counts> places_;     ///< Where each thread's keys go in each bucket.
};

FAIRSPEED_CONTENDER(Sort, "cpu/vqsort", Tier::library,
                    for_types<ByLibrary<InOneCall<Vqsort>>::Contender, KeyTypes>, {.single_threaded = true});
FAIRSPEED_CONTENDER(Sort, "cpu/vqsort-threads", Tier::library,
                    for_types<ByLibrary<VqsortThreads>::Contender, KeyTypes>);

}  // namespace
}  // namespace fairspeed::sort
