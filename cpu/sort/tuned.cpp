// A radix sort is limited by its scattered stores, so this one scatters each key only twice, highest digit
// first. All threads cut the keys into buckets that fit in L2 (staging-inl.hpp); then one thread cuts each
// bucket into leaves that fit in registers, and sorts those by a SIMD network (in_cache-inl.hpp).
//
// Digits are taken from the range that a segment's keys really span, and are logarithmic where a sample shows
// that the keys crowd at its low end. A bucket that skew leaves too large is cut again, by all threads if it
// is a large share of the work, and a bucket of equal keys is finished.
#include <algorithm>
#include <utility>
#include <vector>

#include "common/core/typed_contender.hpp"
#include "cpu/sort/digit.hpp"
#include "cpu/sort/policy.hpp"
#include "workloads/sort/kernels/spare_columns.hpp"

// foreach_target.h includes this file again for each SIMD target, and must come before highway.h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/sort/tuned.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/sort/in_cache-inl.hpp"
#include "cpu/sort/staging-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::sort::HWY_NAMESPACE {
namespace {

/// A segment, cut into runs of equal length for the threads to share.
class Runs {
 public:
  explicit Runs(const Segment& segment)
      : segment_(segment),
        keys_(std::max(ceil_div(segment.size(), kRunsPerThread * thread_count()), kLeastRunKeys)) {}

  Index count() const { return ceil_div(segment_.size(), keys_); }

  /// Calls `body(run, begin, end)` for each run, in parallel.
  void for_each(FunctionRef<void(Index, Index, Index)> body) const {
    parallel_for(segment_.size(), keys_, [&](Index begin, Index end) {
      body(begin / keys_, segment_.begin + begin, segment_.begin + end);
    });
  }

 private:
  Segment segment_;
  Index keys_;
};

Segment measure_in_parallel(const std::uint32_t* keys, Segment segment) {
  const Runs runs(segment);
  std::vector<Segment> parts(runs.count());
  runs.for_each([&](Index run, Index begin, Index end) { parts[run] = measure(keys, begin, end); });
  segment.low = std::ranges::min(parts, {}, &Segment::low).low;
  segment.high = std::ranges::max(parts, {}, &Segment::high).high;
  return segment;
}

template <bool kPairs>
struct Sorter {
  Target output;
  Target spare;
  std::uint32_t* thread_memory;
  Index thread_words;
  /// A larger segment would keep the other threads waiting, so all of them work on it.
  Index shared_keys;

  Records<kPairs> own_records() const { return {thread_memory + thread_slot() * thread_words}; }

  /// Moves a segment to the same positions of `to`, stably by its digit. Returns the buckets that have keys.
  template <class Cut>
  std::vector<Segment> partition_by(const Cut& digit, Source from, const Segment& segment, Target to) const {
    const Runs runs(segment);
    // For each run and bucket, the count of keys and then their first position.
    std::vector<std::vector<std::uint32_t>> table(runs.count());
    runs.for_each([&](Index run, Index begin, Index end) {
      table[run].resize(digit.buckets());
      count_digits(from.keys, begin, end, digit, table[run].data());
    });
    std::vector<Segment> buckets;
    Index position = segment.begin;
    for (Index b = 0; b < digit.buckets(); ++b) {
      const Index begin = position;
      for (auto& row : table) position += std::exchange(row[b], position);
      if (position > begin) buckets.push_back(digit.segment(b, begin, position));
    }
    runs.for_each([&](Index run, Index begin, Index end) {
      Staging<kPairs, Cut>(digit, table[run].data(), to, own_records()).move(from, begin, end);
    });
    return buckets;
  }

  std::vector<Segment> partition(Source from, const Segment& segment, Target to) const {
    const int bits = std::clamp(bits_to_cut(segment.size(), kBucketKeys), kLeastMemoryBits, kMostMemoryBits);
    const Digit even(segment, bits);
    const LogDigit skewed(segment, bits);
    return fullest_bucket(from.keys, segment, even) >
                   kLogDigitGain * fullest_bucket(from.keys, segment, skewed)
               ? partition_by(skewed, from, segment, to)
               : partition_by(even, from, segment, to);
  }

  /// Sorts a segment of `from` to the same positions of the output. See `sort_in_cache` for `fetch_next`.
  void sort(Source from, Segment segment, bool fetch_next = false) const {
    if (segment.size() <= std::min(kMostCachedKeys, shared_keys)) {
      return sort_in_cache(from, segment, output, own_records(), fetch_next);
    }
    if (!bounds_are_tight(from.keys, segment)) segment = measure_in_parallel(from.keys, segment);
    if (segment.width() == 0) {
      return Runs(segment).for_each(
          [&](Index, Index begin, Index end) { copy_columns(from, output, begin, end); });
    }
    // The output comes first: a bucket sorted in place is written to lines that are already in cache.
    const Target to = from.keys == output.keys ? spare : output;
    const std::vector<Segment> buckets = partition(from, segment, to);
    for (const Segment& bucket : buckets) {
      if (bucket.size() > shared_keys) sort(as_source(to), bucket);
    }
    const Index grain =
        std::clamp<Index>(std::ssize(buckets) / (kBucketsPerTask * thread_count()), 1, kBucketsPerTask);
    parallel_for(std::ssize(buckets), grain, [&](Index begin, Index end) {
      for (Index b = begin; b < end; ++b) {
        if (buckets[b].size() <= shared_keys) sort(as_source(to), buckets[b], b + 1 < end);
      }
    });
  }
};

void sort_all(const Sort::Buffers& buffers, Target spare, const Scratch<std::uint32_t>& thread_memory) {
  const Segment all{0, buffers.keys.size(), 0, ~0u};
  const Index thread_words = thread_memory.size() / thread_count();
  const Index shared_keys = std::max(all.size() / (kRunsPerThread * thread_count()), 2 * kLeastRunKeys);
  if (spare.payload != nullptr) {
    Sorter<true>{buffers.output(), spare, thread_memory.data(), thread_words, shared_keys}.sort(
        buffers.input(), all);
  } else {
    Sorter<false>{buffers.output(), spare, thread_memory.data(), thread_words, shared_keys}.sort(
        buffers.input(), all);
  }
}

}  // namespace
}  // namespace fairspeed::sort::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairspeed::sort {
namespace {

HWY_EXPORT(sort_all);

/// Room for a cached segment and what its last leaf reads beyond it, or for the staging of a larger one.
Index words_per_thread(const Sort& problem) {
  constexpr Index kWidestLeaf = kLeafVectors * kLineKeys;
  const Index records = round_up(std::min(problem.n, kMostCachedKeys), kWidestLeaf) + kWidestLeaf;
  return problem.has_payload() ? 2 * records : records;
}

class Tuned {
 public:
  Tuned(const Sort& problem, const Sort::Buffers& /*constants*/, Context& context)
      : spare_(problem, context),
        thread_memory_(context.allocate<std::uint32_t>(context.threads() * words_per_thread(problem))) {}

  void run(const Sort& /*problem*/, const Sort::Buffers& buffers, Context& /*context*/) const {
    HWY_DYNAMIC_DISPATCH(sort_all)(buffers, spare_.columns(), thread_memory_);
  }

 private:
  SpareColumns spare_;
  Scratch<std::uint32_t> thread_memory_;
};

FAIRSPEED_CONTENDER(Sort, "cpu/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::sort
#endif  // HWY_ONCE
