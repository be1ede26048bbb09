#pragma once

#include "common/core/numbers.hpp"

namespace fairspeed::sort {

/// Descending keys are sorted by reversing them, except that equal ones keep their order. This gives where
/// key `i` of `n` goes, or -1 if so many equal it that finding them all would cost more than a sort.
template <class PlaceAt>
FAIRSPEED_HOST_DEVICE Index reversed_position(Index i, Index n, PlaceAt place_at) {
  constexpr Index kMostEqual = 16;
  const auto place = place_at(i);
  Index begin = i;
  Index end = i + 1;
  while (begin > 0 && end - begin <= kMostEqual && place_at(begin - 1) == place) --begin;
  while (end < n && end - begin <= kMostEqual && place_at(end) == place) ++end;
  return end - begin <= kMostEqual ? n - end + (i - begin) : -1;
}

}  // namespace fairspeed::sort
