// The CPU's form for matrices with scattered columns: the propagation blocking of Beamer, Asanović and
// Patterson (IPDPS 2017), over the sliced ELLPACK of Kreutzer et al. (SISC 2014). T is float or double.
#pragma once

#include <cstdint>
#include <span>

#include "workloads/spmv/kernels/formats.hpp"

namespace fairspeed::spmv {

/// Some rows, or some pieces of long rows, and the window that they find x in. A slice is `kGroup` of them of
/// about one length, side by side, padded with zeros.
struct Bin {
  bool has_pieces;
  int rows;
  Index first_row;  ///< Or the first piece.
  Index first_slice;
  Index first_entry;
  Index entries;
  /// Pieces read a band of x itself. Rows read a copy of just the elements that they need.
  Index window;
  Index window_size;
  Index hot;  ///< Where a copy of the hot columns is, less than 2^30 before the window.
  std::span<const LongRow> long_rows;  ///< Those among its rows, whose slices have nothing for them.
};

/// Groups that are copied from one block of columns.
struct Errand {
  Index first_column;
  Index first_group;
  Index groups;
};

/// A product first fills the windows, a block of x at a time, and then multiplies a bin at a time, so neither
/// pass reaches at random beyond its caches. The hot columns, which most bins need, are copied once for all.
/// A long row is cut into pieces that each lie within a band of columns, and the first pass multiplies those
/// too.
template <class T>
struct Bins {
  static constexpr int kGroup = 16;
  static constexpr int kMostRows = 8192;

  Index rows;
  Index copies;  ///< Elements in all the windows and sets of hot columns.
  Index block_columns;

  /// The most used come first. A zero for the padding follows each set of their copies.
  std::span<const std::int32_t> hot_columns;
  std::span<const Index> hot_sets;
  std::span<const Errand> errands;
  std::span<const std::uint16_t> sources;  ///< For each element of a group, its column within the block.
  std::span<const std::uint32_t> targets;  ///< For each group, which group of the copies it is.

  std::span<const Bin> piece_bins;
  std::span<const Bin> row_bins;
  std::span<const std::uint16_t> lengths;  ///< Of each slice.
  /// For each entry, its place in the window. In a bin of rows, `hot_room()` hot columns come before that.
  std::span<const std::uint16_t> places;
  std::span<const T> values;
  std::span<const std::uint16_t> slots;  ///< For each row and then each piece, its place in its bin's slices.
  std::span<const std::int32_t> pieces;  ///< The numbers of each long row's pieces.

  Index hot_room() const { return round_up(std::ssize(hot_columns) + 1, kGroup); }
  Index first_slot(const Bin& bin) const { return (bin.has_pieces ? rows : 0) + bin.first_row; }
};

template <class T>
Bins<T> to_bins(const Csr<T>& a, Allocate allocate);

}  // namespace fairspeed::spmv
