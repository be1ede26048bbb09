// Keys that already ascend or descend are checked and moved in one pass.

// Included once for each SIMD target.
#if defined(FAIRSPEED_SORT_PRESORTED) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_SORT_PRESORTED
#undef FAIRSPEED_SORT_PRESORTED
#else
#define FAIRSPEED_SORT_PRESORTED
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <atomic>

#include "common/core/parallel.hpp"
#include "cpu/sort/places-inl.hpp"
#include "workloads/sort/kernels/reversal.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::sort::HWY_NAMESPACE {

template <class Word>
class Presorted {
 public:
  /// The first and the last key tell which of the two orders is possible.
  Presorted(const KeyOrder<Word>& order, Source<Word> from, Target<Word> to, Index n)
      : order_(order), from_(from), to_(to), n_(n), descending_(place_at(0) > place_at(n - 1)) {}

  /// Whether the keys were in order, and so are now sorted. Most others are found out in the first batch.
  bool move() const {
    std::atomic<bool> ordered = move_batch({0, std::min(n_, kCheckedKeys)});
    if (!ordered) return false;
    parallel_for(n_, kPieceKeys, [&](Index begin, Index end) {
      for (Index i = std::max(begin, kCheckedKeys); i < end && ordered; i += kCheckedKeys) {
        if (!move_batch({i, std::min(i + kCheckedKeys, end)})) ordered = false;
      }
    });
    return ordered;
  }

 private:
  /// Few enough to stay in L1 from the check to the move.
  static constexpr Index kCheckedKeys = 1024;
  static constexpr Index kPieceKeys = 64 * kCheckedKeys;

  Word place_at(Index position) const { return order_.place(from_.keys[position]); }

  HWY_NOINLINE bool move_batch(Segment batch) const {
    // Both neighbours are checked too.
    const Index first = std::max<Index>(batch.begin - 1, 0);
    const Index count = std::min(batch.end + 1, n_) - first;
    Word buffer[kCheckedKeys + 2];
    const Word* const places = places_of(order_, from_.keys + first, count, buffer);
    Word rises = 0;
    Word falls = 0;
    for (Index i = 1; i < count; ++i) {
      rises += places[i - 1] < places[i] ? 1 : 0;
      falls += places[i - 1] > places[i] ? 1 : 0;
    }
    if ((descending_ ? rises : falls) > 0) return false;
    if (descending_) return reverse(batch, static_cast<Index>(falls) < count - 1);
    copy_columns(from_, to_, batch);
    return true;
  }

  bool reverse(Segment batch, bool has_equal_keys) const {
    const auto [begin, end] = batch;
    if (to_.payload != nullptr && has_equal_keys) {
      for (Index i = begin; i < end; ++i) {
        const Index position = reversed_position(i, n_, [&](Index k) { return place_at(k); });
        if (position < 0) return false;
        to_.keys[position] = from_.keys[i];
        to_.payload[position] = from_.payload_at(i);
      }
      return true;
    }
    const Source<Word> from = from_;
    const Target<Word> to = to_;
    const Index last = n_ - 1;
    for (Index i = begin; i < end; ++i) to.keys[last - i] = from.keys[i];
    if (to.payload == nullptr) return true;
    for (Index i = begin; i < end; ++i) to.payload[last - i] = from.payload_at(i);
    return true;
  }

  KeyOrder<Word> order_;
  Source<Word> from_;
  Target<Word> to_;
  Index n_;
  bool descending_;
};

}  // namespace fairspeed::sort::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
