// A radix sort is limited by its scattered stores, so this one scatters each key only twice, highest digit
// first. All threads cut the keys into buckets that fit in L2 (staging-inl.hpp); then one thread cuts each
// bucket into leaves that fit in registers, and sorts those by a SIMD network (in_cache-inl.hpp).
//
// Each digit is fitted to a sample of its keys (digit-inl.hpp). A bucket that is too large all the same is
// cut again, by all threads if it is a large share of the work, and a bucket of equal keys is finished.
#include <algorithm>
#include <atomic>
#include <utility>
#include <vector>

#include "common/core/typed_contender.hpp"
#include "cpu/sort/pieces.hpp"
#include "cpu/sort/policy.hpp"
#include "workloads/sort/kernels/key_order.hpp"
#include "workloads/sort/kernels/spare_columns.hpp"

// foreach_target.h includes this file again for each SIMD target, and must come before highway.h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/sort/tuned.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/sort/in_cache-inl.hpp"
#include "cpu/sort/presorted-inl.hpp"
#include "cpu/sort/staging-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::sort::HWY_NAMESPACE {
namespace {

/// A segment, cut into runs of equal length for the threads to share.
class Runs {
 public:
  explicit Runs(Segment segment)
      : segment_(segment),
        keys_(round_up(std::max(ceil_div(segment.size(), kRunsPerThread * thread_count()), kLeastRunKeys),
                       kLineKeys)) {}

  Index keys() const { return keys_; }
  Index count() const { return ceil_div(segment_.size(), keys_); }

  /// Calls `body(index, run)` for each run, in parallel.
  void for_each(FunctionRef<void(Index, Segment)> body) const {
    parallel_for(segment_.size(), keys_, [&](Index begin, Index end) {
      body(begin / keys_, {segment_.begin + begin, segment_.begin + end});
    });
  }

 private:
  Segment segment_;
  Index keys_;
};

template <class Word>
struct Sorter {
  KeyOrder<Word> order;
  Target<Word> output;
  Target<Word> spare;
  Target<Word> joined;  ///< kJoinedKeys for each thread, where there may be pieces.
  std::uint32_t* thread_memory;
  Index thread_words;
  Index n;

  /// A larger segment would keep the other threads waiting, so all of them work on it.
  Index shared_keys() const { return std::max(n / (kRunsPerThread * thread_count()), 2 * kLeastRunKeys); }
  Index cached_keys() const { return std::min(kMostCachedKeys, shared_keys()); }
  bool is_input(Source<Word> from) const { return from.keys != output.keys && from.keys != spare.keys; }
  std::uint32_t* own_memory() const { return thread_memory + thread_slot() * thread_words; }
  InCache<Word> in_cache() const { return {order, own_memory(), n >= kLeastStreamedKeys}; }

  /// A sample's bounds, a little widened, serve unless they are equal; only then are all keys read.
  Bounds<Word> bounds_of(const Word* keys, Segment segment, std::span<const Word> sample) const {
    Bounds<Word> bounds;
    bounds.include(sample.data(), std::ssize(sample));
    if (bounds.low < bounds.high) {
      const Word margin = (bounds.high - bounds.low) / (sample.size() / 8);
      return {bounds.low - std::min(margin, bounds.low), bounds.high + std::min<Word>(margin, ~bounds.high)};
    }
    const Runs runs(segment);
    std::vector<Bounds<Word>> parts(runs.count());
    runs.for_each([&](Index index, Segment run) { parts[index] = measure(order, keys, run); });
    return {std::ranges::min(parts, {}, &Bounds<Word>::low).low,
            std::ranges::max(parts, {}, &Bounds<Word>::high).high};
  }

  /// As `Staging::move`.
  bool move(const Digit<Word>& digit, Source<Word> from, Segment run, std::uint32_t* starts, Index room,
            Target<Word> to) const {
    if (to.payload != nullptr)
      return Staging<Word, true>(digit, starts, room, to, own_memory()).move(order, from, run);
    return Staging<Word, false>(digit, starts, room, to, own_memory()).move(order, from, run);
  }

  /// Calls `body(sorter, bucket, has_next)` for each bucket, in parallel. A thread takes a few neighbours at
  /// a time.
  void for_each_bucket(Index count, FunctionRef<void(InCache<Word>&, Index, bool)> body) const {
    const Index grain = std::clamp<Index>(count / (kBucketsPerTask * thread_count()), 1, kBucketsPerTask);
    parallel_for(count, grain, [&](Index begin, Index end) {
      InCache<Word> own = in_cache();
      for (Index b = begin; b < end; ++b) body(own, b, b + 1 < end);
    });
  }

  /// Sorts all the keys without counting them, and says whether they were even enough for that.
  bool sort_in_pieces(const Digit<Word>& digit, Source<Word> from) const {
    const Runs runs({0, n});
    Pieces pieces(runs.count(), runs.keys(), digit.buckets());
    if (pieces.start(digit.buckets(), 0) > Pieces::most_room(n) || pieces.bucket_room() > kMostCachedKeys)
      return false;
    std::atomic<bool> fits = true;
    runs.for_each([&](Index index, Segment run) {
      const std::span<std::uint32_t> starts = pieces.counts(index);
      for (Index b = 0; b < digit.buckets(); ++b) starts[b] = pieces.start(b, index);
      if (fits && !move(digit, from, run, starts.data(), pieces.room(), spare)) fits = false;
    });
    if (!fits) return false;
    const std::vector<Index> places = pieces.places();
    for_each_bucket(digit.buckets(), [&](InCache<Word>& own, Index b, bool has_next) {
      // The copy starts at the same place in a cache line as the output does.
      const Target<Word> copy = advanced(joined, thread_slot() * kJoinedKeys);
      const Index begin = places[b] % kLineKeys;
      const Index size = pieces.join(b, as_source(spare), advanced(copy, begin));
      if (size == 0) return;
      own.sort(as_source(copy), {begin, begin + size}, advanced(output, places[b] - begin), copy,
               has_next ? advanced(as_source(spare), pieces.start(b + 1, 0)) : Source<Word>{});
    });
    return true;
  }

  /// Moves a segment to the same positions of `to`, stably by its digit. Returns the buckets that have keys.
  std::vector<Segment> partition_by(const Digit<Word>& digit, Source<Word> from, Segment segment,
                                    Target<Word> to) const {
    const Runs runs(segment);
    // For each run and bucket, the count of keys and then their first position.
    std::vector<std::vector<std::uint32_t>> table(runs.count());
    runs.for_each([&](Index index, Segment run) {
      table[index].resize(digit.buckets());
      count_digits(order, digit, from.keys, run, table[index].data());
    });
    std::vector<Segment> buckets;
    Index position = segment.begin;
    for (Index b = 0; b < digit.buckets(); ++b) {
      const Index begin = position;
      for (auto& row : table) position += std::exchange(row[b], position);
      if (position > begin) buckets.push_back({begin, position});
    }
    runs.for_each([&](Index index, Segment run) { move(digit, from, run, table[index].data(), n, to); });
    return buckets;
  }

  /// The same, with a digit that suits the keys. Equal keys, and an input whose keys are evenly spread, are
  /// sorted into the output instead, which leaves no buckets.
  HWY_NOINLINE std::vector<Segment> partition_or_finish(Source<Word> from, Segment segment,
                                                        Target<Word> to) const {
    std::vector<Word> sample(std::min(segment.size() / 128, kMostSamples));
    draw_sample(order, from.keys, segment, std::span(sample));
    const Bounds<Word> bounds = bounds_of(from.keys, segment, sample);
    if (bounds.low == bounds.high) {
      Runs(segment).for_each([&](Index, Segment run) { copy_columns(from, output, run); });
      return {};
    }
    const Index bytes = segment.size() * sizeof(Word);
    const Index wanted = std::clamp(2 * bytes / kBucketBytes, kLeastMemoryBuckets, kMostMemoryBuckets);
    Digit<Word> digit(bounds, wanted);
    Bounds<Word> sampled;
    sampled.include(sample.data(), std::ssize(sample));
    if (!digit.suits(sample) && !digit.cut_by_value(order, sampled, wanted, sample)) {
      digit.even_out(sample, wanted, false);
    } else if (is_input(from) && sort_in_pieces(digit, from)) {
      return {};
    }
    return partition_by(digit, from, segment, to);
  }

  /// Sorts a segment of `from` to the same positions of the output.
  void sort(Source<Word> from, Segment segment) const {
    if (segment.size() <= cached_keys()) return in_cache().sort(from, segment, output, spare);
    const Target<Word> best = InCache<Word>::uses_tags(output) ? spare : output;
    const Target<Word> other = best.keys == spare.keys ? output : spare;
    const Target<Word> to = from.keys == best.keys ? other : best;
    const std::vector<Segment> buckets = partition_or_finish(from, segment, to);
    for (const Segment& bucket : buckets) {
      if (bucket.size() > shared_keys()) sort(as_source(to), bucket);
    }
    for_each_bucket(std::ssize(buckets), [&](InCache<Word>& own, Index b, bool has_next) {
      if (buckets[b].size() <= cached_keys()) {
        own.sort(as_source(to), buckets[b], output, spare,
                 has_next ? advanced(as_source(to), buckets[b].end) : Source<Word>{});
      } else if (buckets[b].size() <= shared_keys()) {
        sort(as_source(to), buckets[b]);
      }
    });
  }
};

template <class Word>
void sort_all(const KeyOrder<Word>& order, const Sort::Buffers& buffers, Target<Word> spare,
              Target<Word> joined, const Scratch<std::uint32_t>& thread_memory) {
  const Index n = buffers.keys.size();
  const Source<Word> from = buffers.input<Word>();
  const Target<Word> to = buffers.output<Word>();
  if (n <= kMostFetchedKeys) {
    fetch_all(from.keys, n);
    fetch_all(from.payload, n);
    fetch_all(to.keys, n);
    fetch_all(to.payload, n);
  }
  if (Presorted<Word>(order, from, to, n).move()) return;
  if constexpr (sizeof(Word) == 4) {
    if (to.payload == nullptr && n <= kNetworkVectors * kLanes) {
      return sort_by_network_alone(order, from.keys, to.keys, n, thread_memory.data());
    }
  }
  Sorter<Word>{order, to, spare, joined, thread_memory.data(), thread_memory.size() / thread_count(), n}.sort(
      from, {0, n});
}

constexpr auto& sort_narrow = sort_all<std::uint32_t>;
constexpr auto& sort_wide = sort_all<std::uint64_t>;

}  // namespace
}  // namespace fairspeed::sort::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairspeed::sort {
namespace {

HWY_EXPORT(sort_narrow);
HWY_EXPORT(sort_wide);

/// Room for a cached segment's tags and their keys, for its leaves at their full size, and for the last of
/// those to overflow by all its keys. Any segment that is staged has needed more than that does.
Index thread_words(Index n) {
  constexpr Index kWordsPerKey = 3 + ceil_div(2 * (kLeafVectors + 1), kMeanLeafVectors);
  constexpr Index kSlack = 2 * kLeastEvenedBuckets * (kLeafVectors + 1) * kLineKeys;
  static_assert(kWordsPerKey * 2 * kLeastRunKeys * sizeof(std::uint32_t) >= kStagingBytes);
  return kWordsPerKey * round_up(std::min(n, kMostCachedKeys), kLineKeys) + kSlack;
}

template <class Word>
class TunedOn {
 public:
  TunedOn(const Sort& problem, const Sort::Buffers& /*constants*/, Context& context)
      : order_(order_for<Word>(problem)),
        spare_(problem, context, Pieces::most_room(problem.n)),
        joined_(problem, context, problem.n < kLeastStreamedKeys ? 0 : context.threads() * kJoinedKeys),
        thread_memory_(context.allocate<std::uint32_t>(context.threads() * thread_words(problem.n))) {}

  void run(const Sort& /*problem*/, const Sort::Buffers& buffers, Context& /*context*/) const {
    if constexpr (sizeof(Word) == 4) {
      HWY_DYNAMIC_DISPATCH(sort_narrow)(order_, buffers, spare_.columns(), joined_.columns(), thread_memory_);
    } else {
      HWY_DYNAMIC_DISPATCH(sort_wide)(order_, buffers, spare_.columns(), joined_.columns(), thread_memory_);
    }
  }

 private:
  KeyOrder<Word> order_;
  SpareColumns<Word> spare_;
  SpareColumns<Word> joined_;
  Scratch<std::uint32_t> thread_memory_;
};

template <class Key>
using Tuned = TunedOn<WordOf<Key>>;

FAIRSPEED_CONTENDER(Sort, "cpu/tuned", Tier::tuned, for_types<Tuned, KeyTypes>);

}  // namespace
}  // namespace fairspeed::sort
#endif  // HWY_ONCE
