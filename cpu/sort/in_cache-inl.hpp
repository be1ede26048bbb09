// Sorts a segment that fits in a core's cache: one pass deals words into leaves, and a sorting network
// finishes each leaf. The words are the keys' codes if those are 32 bits and all that there is to sort, and
// otherwise tags.

// Included once for each SIMD target.
#if defined(FAIRSPEED_SORT_IN_CACHE) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_SORT_IN_CACHE
#undef FAIRSPEED_SORT_IN_CACHE
#else
#define FAIRSPEED_SORT_IN_CACHE
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "cpu/runtime/prefetch.hpp"
#include "cpu/sort/batch-inl.hpp"
#include "cpu/sort/few_values-inl.hpp"
#include "cpu/sort/leaves-inl.hpp"
#include "cpu/sort/tags-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::sort::HWY_NAMESPACE {

/// One thread's sorter of cached segments.
template <class Word>
class InCache {
 public:
  /// `memory` is the thread's own, with `thread_words` of the largest segment.
  InCache(const KeyOrder<Word>& order, std::uint32_t* memory, bool stream)
      : order_(order), memory_(memory), stream_(stream) {}

  /// Tags are gathered from one place to another, whereas codes are sorted best in place.
  static bool uses_tags(Target<Word> output) { return sizeof(Word) > 4 || output.payload != nullptr; }

  /// Sorts a segment of `from` to the same positions of `output`, and may overwrite those of `spare`. Unless
  /// `coming` is null, as many of its keys are prefetched meanwhile.
  void sort(Source<Word> from, Segment segment, Target<Word> output, Target<Word> spare,
            Source<Word> coming = {}) {
    output_ = output;
    spare_ = spare;
    for (const Segment& crowded : sort_leaves(from, segment, coming))
      sort(as_source(output), crowded, output, spare);
  }

 private:
  /// Leaf b is the words [starts[b], ends[b]).
  template <class T>
  struct Leaves {
    T* words;
    std::uint32_t largest;
    std::uint32_t starts[kMostBuckets];
    std::uint32_t ends[kMostBuckets];
  };

  /// Returns the leaves that were too large, which are in the output in their input order.
  HWY_NOINLINE std::vector<Segment> sort_leaves(Source<Word> from, Segment segment, Source<Word> coming) {
    const Bounds<Word> bounds = measure(order_, from.keys, segment);
    if (bounds.low == bounds.high) {
      copy_columns(from, output_, segment);
      return {};
    }
    if (uses_tags(output_) && from.keys == output_.keys) {
      copy_columns(from, spare_, segment);
      from = as_source(spare_);
    }
    const Index size = segment.size();
    const Index wanted = std::min(2 * size / (kMeanLeafVectors * kLanes), kMostBuckets);
    // A leaf holds twice as many half-words.
    const bool may_halve =
        kSortsHalves && !uses_tags(output_) && Digit<Word>(bounds, wanted / 2).is_exact_with(16);
    Digit<Word> digit(bounds, may_halve ? wanted / 2 : wanted);
    if (size >= kLeastEvenedKeys) {
      Word sample[kTestedSamples + kMostSamples];
      const std::span<Word> tested(sample, std::min(size / 16, kTestedSamples));
      draw_sample(order_, from.keys, segment, tested);
      const bool suits = digit.suits(tested) || digit.cut_by_value(order_, bounds, wanted, tested);
      bool lumpy = !suits || digit.is_lumpy(tested);
      if (lumpy && output_.payload == nullptr &&
          sort_by_counting<Word>(order_, tested, from.keys, output_.keys, segment)) {
        return {};
      }
      if (!suits) {
        if (sort_if_short(from, segment)) return {};
        const std::span<Word> more(sample + kTestedSamples, std::min(size / 32 + 64, kMostSamples));
        draw_sample(order_, from.keys, {segment.begin + 1, segment.end}, more);
        digit.even_out(more, wanted, uses_tags(output_));
        lumpy = digit.is_lumpy(tested);
      }
      count_first_ |= lumpy;
    }
    if constexpr (sizeof(Word) == 4) {
      if constexpr (kSortsHalves) {
        if (may_halve && digit.is_exact_with(16)) {
          return sort_codes<std::uint16_t>(digit, from, segment, coming);
        }
      }
      if (!uses_tags(output_)) return sort_codes<std::uint32_t>(digit, from, segment, coming);
    }
    return sort_tags(digit, from, segment, coming);
  }

  /// Sorts a segment that is too short to repay evening out a digit, and says whether it was.
  bool sort_if_short(Source<Word> from, Segment segment) const {
    const Word* const keys = from.keys + segment.begin;
    const Index size = segment.size();
    if (size > kUnevenNetworkVectors * kLanes) return false;
    if constexpr (sizeof(Word) == 4 || kSortsWideWords) {
      if (output_.payload == nullptr) {
        sort_by_network_alone(order_, keys, output_.keys + segment.begin, size, memory_);
        return true;
      }
    }
    if constexpr (sizeof(Word) == 4 && kSortsWideWords) {
      order_by_network(order_, keys, size, memory_);
      Tags(segment).gather<Word>(memory_, nullptr, from, output_, segment, false);
      return true;
    }
    return false;
  }

  template <class T>
  std::vector<Segment> sort_codes(const Digit<Word>& digit, Source<Word> from, Segment segment,
                                  Source<Word> coming) {
    constexpr bool kHalves = sizeof(T) == 2;
    constexpr Index kKeysAhead = kInputBytesAhead / sizeof(Word);
    Leaves<T> leaves;
    leaves.words = reinterpret_cast<T*>(memory_);
    deal(digit, from, segment, coming, leaves, [&](const Batch<Word>& batch, T* made) HWY_ATTR {
      if constexpr (kHalves) {
        const int up = digit.spare_bits();
        const std::uint32_t below = (1u << digit.shift()) - 1;
        for (Index i = 0; i < kBatchKeys; ++i) made[i] = static_cast<T>((batch.fractions[i] & below) >> up);
        return static_cast<const T*>(made);
      } else {
        return batch.places;
      }
    });
    std::vector<Segment> crowded;
    Word* const codes = output_.keys;
    for (Index b = 0, done = segment.begin; b < digit.buckets(); ++b) {
      const T* const leaf = leaves.words + leaves.starts[b];
      const Index count = leaves.ends[b] - leaves.starts[b];
      const Word low = kHalves ? digit.lowest(b) : 0;
      if (from.keys != codes) prefetch_to_l2(codes + done + kKeysAhead, kMeanLeafVectors * kVectorWords<T>);
      if (count > kLeafWords<T>) {
        for (Index i = 0; i < count; ++i) codes[done + i] = low + leaf[i];
        count > kLargeLeafKeys ? crowded.push_back({done, done + count})
                               : sort_large_leaf(codes + done, count);
      } else if (count > 0) {
        finish_leaf(leaf, count, low, codes + done, codes + segment.end);
      }
      done += count;
    }
    if (const KeyOrder<Word> order = order_; !order.is_unsigned()) {
      for (Word& key : std::span(codes + segment.begin, segment.size())) key = order.bits(key);
    }
    return crowded;
  }

  /// Keys are gathered a few leaves behind the networks, whose work then hides the time that the writes take.
  std::vector<Segment> sort_tags(const Digit<Word>& digit, Source<Word> from, Segment segment,
                                 Source<Word> coming) {
    const Tags tags(segment);
    Leaves<std::uint32_t> leaves;
    const Index room = round_up(segment.size(), kLineKeys) + 2 * kLineKeys;
    leaves.words = memory_ + 2 * room;
    deal(digit, from, segment, coming, leaves, [&](const Batch<Word>& batch, std::uint32_t* made) HWY_ATTR {
      tags.make(batch.fractions, digit.shift(), batch.begin, made);
      return made;
    });
    const bool stream = stream_ && leaves.largest <= kLargeLeafKeys && segment.size() >= kLeastEvenedKeys;
    const bool is_exact = digit.is_exact_with(tags.key_bits());
    // Restoring keys from their tags spares a gather, which L2 limits.
    const bool restores =
        sizeof(Word) == 4 && is_exact && !order_.has_ties() && leaves.largest <= kLargeLeafKeys;
    Word* const restored = restores ? reinterpret_cast<Word*>(memory_ + room) : nullptr;
    const auto tag_at = [&](Index position) { return memory_ + (position - segment.begin); };
    Index untied = segment.begin;
    Index gathered = segment.begin;
    const auto gather_to = [&](Index end) {
      if (!is_exact) tags.break_ties(order_, from.keys, tag_at(untied), tag_at(end));
      untied = end;
      const Index whole_lines = end == segment.end ? end : std::max(end / kLineKeys * kLineKeys, gathered);
      tags.gather(memory_, restored, from, output_, {std::exchange(gathered, whole_lines), whole_lines},
                  stream);
    };
    std::vector<Segment> crowded;
    for (Index b = 0, done = segment.begin; b < digit.buckets(); ++b) {
      const std::uint32_t* const leaf = leaves.words + leaves.starts[b];
      const Index count = leaves.ends[b] - leaves.starts[b];
      if (count > kLargeLeafKeys) {
        gather_to(done);
        std::copy_n(leaf, count, tag_at(done));
        crowded.push_back({done, untied = done + count});
      } else if (count > 0) {
        if (count > kLeafKeys) {
          std::copy_n(leaf, count, tag_at(done));
          sort_large_leaf(tag_at(done), count);
        } else {
          finish_leaf(leaf, count, 0, tag_at(done), tag_at(segment.end));
        }
        if (done - untied >= kGatheredKeys) gather_to(done);
        if constexpr (sizeof(Word) == 4) {
          const int bits = std::max(digit.shift() - digit.spare_bits(), 0);
          if (restores)
            tags.restore(order_, tag_at(done), count, digit.lowest(b), bits,
                         restored + (done - segment.begin));
        }
      }
      done += count;
    }
    gather_to(segment.end);
    if (stream) hwy::FlushStream();
    return crowded;
  }

  /// Moves each key's word to its leaf. Even keys need no count first: each leaf gets the most room that it
  /// may need. If one overflows that after all, the pass has served as the count.
  template <class T, class WordsOf>
  void deal(const Digit<Word>& digit, Source<Word> from, Segment segment, Source<Word> coming,
            Leaves<T>& leaves, WordsOf words_of) {
    const Index count = digit.buckets();
    std::uint32_t* const starts = leaves.starts;
    std::uint32_t* const ends = leaves.ends;
    const bool counts_first = count_first_;
    // Otherwise the first stores to each line of the leaves would wait for memory one after another.
    if (std::exchange(cold_, false)) {
      const Index used = counts_first ? segment.size() : segment.size() / count + kLineKeys;
      for (Index b = 0; b < (counts_first ? 1 : count); ++b) fetch_all(leaves.words + b * kLeafRoom<T>, used);
    }
    if (counts_first) {
      count_digits(order_, digit, from.keys, segment, ends);
    } else {
      for (Index b = 0; b < count; ++b) starts[b] = ends[b] = b * kLeafRoom<T>;
      scatter(digit, from, segment, coming, leaves, words_of);
      for (Index b = 0; b < count; ++b) ends[b] -= starts[b];
    }
    std::uint32_t largest = 0;
    for (Index b = 0; b < count; ++b) largest = std::max(largest, ends[b]);
    leaves.largest = largest;
    count_first_ = largest > kLeafRoom<T>;
    if (counts_first || count_first_) {
      std::exclusive_scan(ends, ends + count, starts, 0u);
      std::copy_n(starts, count, ends);
      scatter(digit, from, segment, counts_first ? coming : Source<Word>{}, leaves, words_of);
    } else {
      for (Index b = 0; b < count; ++b) ends[b] += starts[b];
    }
  }

  /// Appends each key's word to its leaf. `words_of(batch, room)` gives a batch's words.
  template <class T, class WordsOf>
  HWY_NOINLINE void scatter(const Digit<Word>& digit, Source<Word> from, Segment segment, Source<Word> coming,
                            Leaves<T>& leaves, WordsOf words_of) const {
    T* const dealt = leaves.words;
    std::uint32_t* const next = leaves.ends;
    HWY_ALIGN T made[kBatchKeys];
    Batch<Word> batch;
    for (Index first = segment.begin; batch.read(order_, digit, from.keys, first, segment.end);
         first += kBatchKeys) {
      const T* const words = words_of(batch, made);
      batch.for_each(
          coming, -segment.begin,
          [&]<std::size_t kCount>(Index i, std::array<Index, kCount> slots) HWY_ATTR {
#pragma GCC unroll 16
            for (Index& slot : slots) slot = next[slot]++;
#pragma GCC unroll 16
            for (std::size_t k = 0; k < kCount; ++k) {
              prefetch_to_l1(dealt + slots[k]);
              dealt[slots[k]] = words[i + k];
            }
          },
          [&](Index i) HWY_ATTR {
            std::copy_n(words + i, kLineKeys, dealt + next[batch.buckets[i]]);
            next[batch.buckets[i]] += kLineKeys;
            return true;
          });
    }
  }

  KeyOrder<Word> order_;
  Target<Word> output_;
  Target<Word> spare_;
  std::uint32_t* memory_;
  bool stream_;
  bool cold_ = true;
  bool count_first_ = false;  ///< The last segment was uneven, and so the next may well be.
};

}  // namespace fairspeed::sort::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
