// Reading keys as their places in the order, a batch at a time, and moving them unchanged.

// Included once for each SIMD target.
#if defined(FAIRSPEED_SORT_PLACES) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_SORT_PLACES
#undef FAIRSPEED_SORT_PLACES
#else
#define FAIRSPEED_SORT_PLACES
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "cpu/runtime/prefetch.hpp"
#include "cpu/sort/policy.hpp"
#include "workloads/sort/kernels/key_order.hpp"
#include "workloads/sort/sort.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::sort::HWY_NAMESPACE {

/// The positions [begin, end).
struct Segment {
  Index begin;
  Index end;

  Index size() const { return end - begin; }
};

template <class Word>
struct Bounds {
  Word low = ~Word{0};
  Word high = 0;

  HWY_INLINE void include(const Word* places, Index count) {
    Word least = low;
    Word most = high;
    for (Index i = 0; i < count; ++i) {
      least = least < places[i] ? least : places[i];
      most = most > places[i] ? most : places[i];
    }
    *this = {least, most};
  }
};

/// The places of `count` keys, which are written to `buffer` unless they are the keys themselves.
template <class Word>
HWY_NOINLINE const Word* places_of(const KeyOrder<Word> order, const Word* HWY_RESTRICT keys, Index count,
                                   Word* HWY_RESTRICT buffer) {
  if (order.is_unsigned()) return keys;
  if (order.has_ties()) {
    for (Index i = 0; i < count; ++i) buffer[i] = order.place(keys[i]);
  } else if (order.flip != 0) {
    for (Index i = 0; i < count; ++i) buffer[i] = order.code(keys[i]);
  } else {
    for (Index i = 0; i < count; ++i) buffer[i] = keys[i] + order.bias;
  }
  return buffer;
}

template <class T>
HWY_INLINE void fetch_all(const T* values, Index count) {
  if (values != nullptr) prefetch_to_l2(values, count);
}

template <Index kCount, class Word>
HWY_INLINE void fetch(Source<Word> from, Index position) {
  prefetch_to_l2(from.keys + position, kCount);
  if (from.payload != nullptr) prefetch_to_l2(from.payload + position, kCount);
}

/// The bounds of a segment's places.
template <class Word>
Bounds<Word> measure(const KeyOrder<Word>& order, const Word* keys, Segment segment) {
  constexpr Index kMeasuredKeys = 4 * kBatchKeys;
  Bounds<Word> bounds;
  HWY_ALIGN Word buffer[kMeasuredKeys];
  for (Index i = segment.begin; i < segment.end; i += kMeasuredKeys) {
    const Index count = std::min(kMeasuredKeys, segment.end - i);
    bounds.include(places_of(order, keys + i, count, buffer), count);
  }
  return bounds;
}

/// Copies a segment, unless it is already there.
template <class Word>
void copy_columns(Source<Word> from, Target<Word> to, Segment segment) {
  const auto [begin, end] = segment;
  if (from.keys == to.keys) return;
  std::copy(from.keys + begin, from.keys + end, to.keys + begin);
  if (from.payload != nullptr) {
    std::copy(from.payload + begin, from.payload + end, to.payload + begin);
  } else if (to.payload != nullptr) {
    std::iota(to.payload + begin, to.payload + end, static_cast<std::uint32_t>(begin));
  }
}

}  // namespace fairspeed::sort::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
