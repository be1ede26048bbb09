// How a column of a power-of-two length is split into radix-2, -4 and -8 stages, decimating in time.
#pragma once

#include <vector>

#include "cpu/fft/roots.hpp"

namespace fairspeed::fft {

/// Joins `radix` neighbouring transforms of `span` points into one, in place.
template <class T>
struct Stage {
  int radix;
  Index span;
  /// For each point k of the span, the factors of its butterfly's inputs from the second on.
  std::vector<std::complex<T>> twiddles;
};

template <class T>
struct Stages {
  /// For 2^bits points, where `bits` is at least 1.
  explicit Stages(int bits) : length(Index{1} << bits) {
    // As few stages as radix 8 allows. The outer ones get it first, since they go further for their data.
    const int count = static_cast<int>(ceil_div(bits, 3));
    std::vector<int> radices(count, 8);
    for (int i = 0; i < 3 * count - bits; ++i) radices[count == 2 ? 1 - i : (1 + i) % count] /= 2;

    Index span = 1;
    for (const int radix : radices) {
      Stage<T>& stage = list.emplace_back(Stage<T>{radix, span, {}});
      for (Index k = 0; k < span; ++k) {
        for (int q = 1; q < radix; ++q) stage.twiddles.push_back(root_of_unity<T>(q * k, span * radix));
      }
      span *= radix;
    }
    for (Index butterfly = 0; butterfly < length / radices[0]; ++butterfly) {
      Index place = 0;
      for (Index i = count - 1, digits = butterfly; i > 0; digits /= radices[i--]) {
        place += digits % radices[i] * list[i].span;
      }
      places.push_back(place);
    }
  }

  Index length;
  std::vector<Stage<T>> list;
  /// Where each butterfly of the first stage writes: the digit reversal that leaves the result in order.
  std::vector<Index> places;
};

}  // namespace fairspeed::fft
