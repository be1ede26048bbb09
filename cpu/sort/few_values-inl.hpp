// Bare keys with only a few values need not be moved: each value is counted, and written that many times.

// Included once for each SIMD target.
#if defined(FAIRSPEED_SORT_FEW_VALUES) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_SORT_FEW_VALUES
#undef FAIRSPEED_SORT_FEW_VALUES
#else
#define FAIRSPEED_SORT_FEW_VALUES
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <numeric>
#include <span>

#include "cpu/sort/places-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::sort::HWY_NAMESPACE {

/// Sorts a segment of `from` to `to` if all its codes are among a few in `sample`, and says whether they
/// were.
template <class Word>
HWY_NOINLINE bool sort_by_counting(const KeyOrder<Word>& order, std::span<const Word> sample,
                                   const Word* from, Word* to, Segment segment) {
  Word values[kMostCountedValues];
  Index found = 0;
  for (const Word code : sample) {
    if (std::count(values, values + found, code) > 0) continue;
    if (found == kMostCountedValues) return false;
    values[found++] = code;
  }
  std::sort(values, values + found);

  constexpr Index kCountedKeys = 4 * kBatchKeys;
  Index counts[kMostCountedValues] = {};
  HWY_ALIGN Word buffer[kCountedKeys];
  for (Index first = segment.begin; first < segment.end; first += kCountedKeys) {
    const Index size = std::min(kCountedKeys, segment.end - first);
    const Word* const codes = places_of(order, from + first, size, buffer);
    for (Index v = 0; v < found; ++v) {
      Word equal = 0;
#pragma GCC unroll 4
      for (Index i = 0; i < size; ++i) equal -= codes[i] == values[v] ? ~Word{0} : 0;
      counts[v] += equal;
    }
    if (std::reduce(counts, counts + found) < first + size - segment.begin) return false;
  }
  to += segment.begin;
  for (Index v = 0; v < found; ++v) to = std::fill_n(to, counts[v], order.bits(values[v]));
  return true;
}

}  // namespace fairspeed::sort::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
