// Highway's vqsort on every thread, as a sample sort: one parallel pass deals the keys into buckets, between
// splitters drawn from a sample, and vqsort takes a bucket at a time. It is not stable, so with a payload it
// sorts each key packed above its position.
#include <fmt/format.h>
#include <hwy/contrib/sort/vqsort.h>
#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "common/core/typed_contender.hpp"
#include "workloads/sort/sort.hpp"

namespace fairspeed::sort {
namespace {

constexpr int kLevels = 7;
constexpr int kBuckets = 1 << kLevels;
constexpr Index kSamplesInBucket = 32;
/// Fewer keys are sorted sooner than they are dealt.
constexpr Index kLeastDealt = 1 << 16;
/// Payloads being fetched at once.
constexpr Index kAhead = 32;

using Counts = std::array<Index, kBuckets>;

/// The splitters as a binary tree whose root is at 1, which is searched without a branch.
class Splitters {
 public:
  explicit Splitters(std::span<const std::uint32_t> keys) {
    std::vector<std::uint32_t> sample(kBuckets * kSamplesInBucket);
    for (Index i = 0; i < std::ssize(sample); ++i) sample[i] = keys[Random(0).below(i, std::ssize(keys))];
    hwy::Sorter()(sample.data(), sample.size(), hwy::SortAscending());
    for (Index width = 1; width < kBuckets; width *= 2) {
      for (Index i = 0; i < width; ++i)
        tree_[width + i] = sample[(2 * i + 1) * std::ssize(sample) / (2 * width)];
    }
  }

  /// Several keys go down together, since each step waits for a load.
  template <int kKeys>
  void classify(const std::uint32_t* keys, std::uint8_t* buckets, Counts& counts) const {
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
  std::array<std::uint32_t, kBuckets> tree_{};
};

class VqsortThreads {
 public:
  VqsortThreads(const Sort& problem, const Sort::Buffers& /*constants*/, Context& context)
      : buckets_(context.allocate<std::uint8_t>(problem.n)), places_(context.threads()) {
    context.uses_library("highway", fmt::format("{}.{}.{}", HWY_MAJOR, HWY_MINOR, HWY_PATCH));
    if (problem.has_payload()) packed_ = context.allocate<std::uint64_t>(problem.n);
  }

  void run(const Sort& problem, const Sort::Buffers& buffers, Context& /*context*/) {
    const std::uint32_t* const keys = buffers.keys.data();
    if (!problem.has_payload()) {
      return sort(
          buffers.keys.span(), buffers.sorted.data(), [keys](Index i) { return keys[i]; },
          [](Index, Index) {});
    }
    std::uint64_t* const packed = packed_.data();
    const auto payload = [&](Index i) { return &buffers.payload[static_cast<std::uint32_t>(packed[i])]; };
    const auto unpack = [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        if (i + kAhead < end) __builtin_prefetch(payload(i + kAhead));
        buffers.sorted[i] = static_cast<std::uint32_t>(packed[i] >> 32);
        buffers.sorted_payload[i] = *payload(i);
      }
    };
    sort(buffers.keys.span(), packed, [keys](Index i) { return std::uint64_t{keys[i]} << 32 | i; }, unpack);
  }

 private:
  /// Sorts `word_at(i)` into `words`, and calls `finish(begin, end)` for each sorted bucket.
  template <class Word, class WordAt, class Finish>
  void sort(std::span<const std::uint32_t> keys, Word* words, WordAt word_at, Finish finish) {
    const Index n = std::ssize(keys);
    const auto sort_bucket = [&](Index begin, Index end) {
      hwy::Sorter()(words + begin, end - begin, hwy::SortAscending());
      finish(begin, end);
    };
    if (n < kLeastDealt || places_.size() == 1) {
      for (Index i = 0; i < n; ++i) words[i] = word_at(i);
      return sort_bucket(0, n);
    }
    const Index run_keys = ceil_div(n, std::ssize(places_));
    const auto starts = find_places(keys, run_keys);
    parallel_for(n, run_keys, [&](Index begin, Index end) {
      constexpr Index kLineWords = 64 / sizeof(Word);
      Counts next = places_[begin / run_keys];
      const std::uint8_t* const buckets = buckets_.data();
      for (Index i = begin; i < end; ++i) {
        const Index place = next[buckets[i]]++;
        __builtin_prefetch(words + std::min(place + kLineWords, n - 1), 1);
        words[place] = word_at(i);
      }
    });
    parallel_for(kBuckets, [&](Index bucket) { sort_bucket(starts[bucket], starts[bucket + 1]); });
  }

  /// Fills `buckets_` and `places_`, and returns where each bucket starts.
  std::array<Index, kBuckets + 1> find_places(std::span<const std::uint32_t> keys, Index run_keys) {
    constexpr int kTogether = 8;
    const Splitters splitters(keys);
    std::ranges::fill(places_, Counts{});
    parallel_for(std::ssize(keys), run_keys, [&](Index begin, Index end) {
      Counts counts{};
      std::uint8_t* const buckets = buckets_.data();
      Index i = begin;
      for (; i + kTogether <= end; i += kTogether)
        splitters.classify<kTogether>(&keys[i], buckets + i, counts);
      for (; i < end; ++i) splitters.classify<1>(&keys[i], buckets + i, counts);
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
  Scratch<std::uint64_t> packed_;
};

FAIRSPEED_CONTENDER(Sort, "cpu/vqsort-threads", Tier::library, with_setup<VqsortThreads>);

}  // namespace
}  // namespace fairspeed::sort
