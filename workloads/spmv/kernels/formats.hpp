// Forms that the tuned kernels convert a matrix to, on the host, during set-up: `Diagonals` for both sides,
// and `Slabs` for the GPU. T is float or double.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "common/core/function_ref.hpp"
#include "workloads/spmv/csr.hpp"

namespace fairspeed::spmv {

/// Gives a conversion that many bytes of host memory, which the caller owns. It is never asked for none.
using Allocate = FunctionRef<void*(Index)>;

template <class T>
std::span<T> allocate_array(Allocate allocate, Index count) {
  if (count == 0) return {};
  return {static_cast<T*>(allocate(count * Index{sizeof(T)})), static_cast<std::size_t>(count)};
}

template <class T>
std::span<T> copy_of(const std::vector<T>& items, Allocate allocate) {
  const auto copy = allocate_array<T>(allocate, std::ssize(items));
  std::ranges::copy(items, copy.begin());
  return copy;
}

/// There are fewer diagonals than entries, so 32 bits count them.
struct alignas(8) Strip {
  std::int32_t first_diagonal;
  std::int32_t first_offset;
};

/// For matrices from regular grids. A strip of 32 rows is stored as the diagonals that it has entries on,
/// padded with zeros, so 32 values share one index and their part of x is contiguous.
template <class T>
struct Diagonals {
  static constexpr int kStripRows = 32;

  Index rows;
  Index columns;
  std::span<const Strip> strips;  ///< One more ends the last.
  /// Column minus row, rising within a strip. Padding can lie outside the matrix. Most strips of a grid have
  /// the same list, so each list is kept once, and stays in the nearest cache.
  std::span<const std::int32_t> offsets;
  std::span<const T> values;  ///< `kStripRows` for each diagonal.
};

/// Nothing if that would take more memory than `Slabs`, or leave a strip too long for one warp.
template <class T>
std::optional<Diagonals<T>> to_diagonals(const Csr<T>& a, Allocate allocate);

/// Some rows, and some pieces of long rows. Each has a slot for its sum: the rows first, then the pieces.
struct Slab {
  Index first_row;
  Index first_piece;
  Index first_group;
  int rows;
  int pieces;
  int groups;
};

struct LongRow {
  std::int32_t row;
  std::int32_t first_piece;
  std::int32_t pieces;
};

/// For all other matrices: the sliced COO format of Dang and Schmidt (ICCS 2012). A slab has as many rows as
/// fast memory can hold sums for, and its entries are sorted by column, so x is read in order and only the
/// sums are reached at random.
///
/// A long row's entries are dealt out in turn to pieces, which keeps slabs equal and neighbouring entries out
/// of each other's slots. Its own slot stays zero, and a second pass adds up its pieces.
template <class T>
struct Slabs {
  /// Entries in a group. A group lies within one band of columns, and is padded with zeros in slot 0.
  static constexpr int kGroup = 128;
  /// Of a band's columns. The slots have the other half of a place.
  static constexpr int kColumnBits = 16;

  FAIRSPEED_HOST_DEVICE static std::uint32_t slot(std::uint32_t place) { return place >> kColumnBits; }
  FAIRSPEED_HOST_DEVICE static std::uint32_t column(std::uint32_t place) {
    return place & ((1u << kColumnBits) - 1);
  }

  Index pieces;
  Index slots;  ///< Of the slab that has most.
  std::span<const Slab> slabs;
  std::span<const std::int32_t> bands;    ///< For each group, the first column of its band.
  std::span<const std::uint32_t> places;  ///< For each entry, its slot and its column within the band.
  std::span<const T> values;
  std::span<const LongRow> long_rows;
};

/// Makes slabs of about equal work: a multiple of `workers` of them, or fewer for a small matrix. None has
/// more than `slots` slots, which is from 16 to 2^16.
template <class T>
Slabs<T> to_slabs(const Csr<T>& a, Index workers, Index slots, Allocate allocate);

}  // namespace fairspeed::spmv
