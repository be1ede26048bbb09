// The two forms that the tuned kernels of both sides convert a matrix to, on the host, during set-up.
// T is float or double.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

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

/// For matrices from regular grids. A strip of 32 rows is stored as the diagonals that it has entries on,
/// padded with zeros, so 32 values share one index and their part of x is contiguous.
template <class T>
struct Diagonals {
  static constexpr int kStripRows = 32;

  Index rows;
  Index columns;
  std::span<const Index> starts;  ///< Strip s has the diagonals from starts[s] up to starts[s + 1].
  /// Column minus row, rising within a strip. Padding can lie outside the matrix.
  std::span<const std::int32_t> offsets;
  std::span<const T> values;  ///< `kStripRows` for each offset.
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
  /// A band is as wide as this, unless the slots need more of a place's bits than that leaves.
  static constexpr int kColumnBits = 16;
  static constexpr Index kMostSlots = Index{1} << 18;

  FAIRSPEED_HOST_DEVICE static std::uint32_t slot(std::uint32_t place, int bits = kColumnBits) {
    return place >> bits;
  }
  FAIRSPEED_HOST_DEVICE static std::uint32_t column(std::uint32_t place, int bits = kColumnBits) {
    return place & ((1u << bits) - 1);
  }

  int column_bits;
  Index pieces;
  Index slots;  ///< Of the slab that has most.
  std::span<const Slab> slabs;
  std::span<const std::int32_t> bands;    ///< For each group, the first column of its band.
  std::span<const std::uint32_t> places;  ///< For each entry, its slot and its column within the band.
  std::span<const T> values;
  std::span<const LongRow> long_rows;
};

/// Makes slabs of about equal work: a multiple of `workers` of them, or fewer for a small matrix. None has
/// more than `slots` slots, which is from 16 to `kMostSlots`.
template <class T>
Slabs<T> to_slabs(const Csr<T>& a, Index workers, Index slots, Allocate allocate);

}  // namespace fairspeed::spmv
