// Fetches what a kernel needs next, a few lines at each of its steps. Asking for all of it at once would fill
// the core's queue of misses, and stall the arithmetic that the fetching should hide behind.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cpu/runtime/cache_line.hpp"
#include "cpu/runtime/prefetch.hpp"

namespace fairspeed::cpu {

/// For a kernel that reads a block in bands of a few rows, each from left to right. That is the fastest way
/// through memory: the core's own prefetcher follows every row of a band.
template <class T>
class Bands {
 public:
  static constexpr Index kRows = 8;

  Bands(Index columns, Index stride)
      : columns_(columns),
        stride_(stride),
        lead_(std::min(kLead, columns)),
        later_(kRows * (columns >= kLead ? 1 : ceil_div(kLead, columns)) * stride) {}

  /// Fetches a line of each row further along the band, or past its end in a later band.
  [[gnu::always_inline]] void fetch_ahead(const T* band, Index column) const {
    const T* const first = band + column + lead_ + (column + lead_ < columns_ ? 0 : later_ - columns_);
#pragma GCC unroll 8
    for (Index row = 0; row < kRows; ++row) prefetch_to_l1(first + row * stride_);
  }

 private:
  static constexpr Index kLead = 512 / sizeof(T);

  Index columns_;
  Index stride_;
  Index lead_;
  Index later_;
};

/// A walk over the lines of a block of a matrix. It follows a few parts of the block side by side, since a
/// core then keeps more reads in flight.
class LineWalk {
 public:
  /// The pace at which such a block takes no more than `steps`.
  template <class T>
  static Index pace(Index rows, Index columns, Index stride, Index steps) {
    const Index bytes = columns * Index{sizeof(T)};
    if (columns == stride) return ceil_div(rows * bytes / (kWays * kLineBytes) + 2, steps);
    const Index in_row = ceil_div(bytes, kLineBytes) + (stride * sizeof(T) % kLineBytes != 0 ? 1 : 0);
    return ceil_div(ceil_div(rows, kWays) * in_row, steps);
  }

  template <class T>
  void start(const T* first, Index rows, Index columns, Index stride, Index pace) {
    stride_ = stride * sizeof(T);
    if (columns == stride) {
      rows_ = 1;
      ways_ = kWays;
      apart_ = row_bytes_ = round_up(rows * stride_, kWays * kLineBytes) / kWays;
    } else {
      rows_ = ceil_div(rows, kWays);
      ways_ = rows_ == 1 ? rows : rows <= 3 * rows_ ? 3 : kWays;
      row_bytes_ = columns * sizeof(T);
      apart_ = rows_ * stride_;
    }
    line_ = reinterpret_cast<std::intptr_t>(first);
    end_ = line_ + row_bytes_;
    pace_ = pace;
  }

  [[gnu::always_inline]] void step() {
    if (rows_ == 0) return;
    std::intptr_t line = line_;
    for (Index left = pace_; left > 0; --left) {
#pragma GCC unroll 4
      for (Index way = 0; way < kWays; ++way) {
        if (way == ways_) break;
        prefetch_to_l2(
            reinterpret_cast<const void*>(line + way * apart_));  // NOLINT(performance-no-int-to-ptr)
      }
      line = (line | (kLineBytes - 1)) + 1;
      if (line < end_) continue;
      if (--rows_ == 0) break;
      end_ += stride_;
      line = end_ - row_bytes_;
    }
    line_ = line;
  }

 private:
  static constexpr Index kWays = 4;

  Index rows_ = 0;  ///< Left in each part.
  Index ways_ = 0;
  Index pace_ = 0;
  Index row_bytes_ = 0;
  Index stride_ = 0;
  Index apart_ = 0;
  // Addresses as numbers, since they may run past the matrix.
  std::intptr_t line_ = 0;
  std::intptr_t end_ = 0;
};

/// A walk for each of a product's three matrices.
struct Lookahead {
  [[gnu::always_inline]] void step() {
    a.step();
    b.step();
    c.step();
  }

  LineWalk a;
  LineWalk b;
  LineWalk c;
};

}  // namespace fairspeed::cpu
