// What lies between the code that cuts a product into blocks, and the SIMD code that multiplies one.
#pragma once

#include <algorithm>
#include <cstddef>

#include "cpu/gemm/sharing.hpp"
#include "cpu/runtime/cache_line.hpp"
#include "workloads/gemm/product.hpp"

namespace fairspeed::gemm {

/// The length of the fewest equal pieces of `length` that are at most `most`, rounded up to `multiple`.
inline Index even_piece(Index length, Index most, Index multiple) {
  const Index pieces = ceil_div(length, std::max(most / multiple, Index{1}) * multiple);
  return round_up(ceil_div(length, pieces), multiple);
}

/// Part of a product: c = a b, or c += a b.
template <class T>
struct Block {
  Index rows = 0;
  Index columns = 0;
  Index depth = 0;
  const T* a = nullptr;
  const T* b = nullptr;
  Sum<T>* c = nullptr;
  Index a_stride = 0;
  Index b_stride = 0;
  Index c_stride = 0;
  bool add = false;
  /// Above 1, it is the first of this many whole products, so small that a call for each would cost too much.
  Index items = 1;

  static Block whole(const Product<T>& p) { return {p.m, p.n, p.k, p.a, p.b, p.c, p.k, p.n, p.n}; }

  void next_item() {
    a += rows * depth;
    b += depth * columns;
    c += rows * columns;
  }

  /// These give the part that starts at `first`, and is at most `most` long.
  Block down(Index first, Index most) const {
    Block part = *this;
    part.rows = std::min(most, rows - first);
    part.a += first * a_stride;
    part.c += first * c_stride;
    return part;
  }
  Block across(Index first, Index most) const {
    Block part = *this;
    part.columns = std::min(most, columns - first);
    part.b += first;
    part.c += first;
    return part;
  }
  Block along(Index first, Index most) const {
    Block part = *this;
    part.depth = std::min(most, depth - first);
    part.a += first;
    part.b += first * b_stride;
    part.add = add || first > 0;
    return part;
  }
};

/// One call of an engine.
template <class T>
struct Sweep {
  /// For an engine that takes one product at a time.
  template <void (*multiply)(const Block<T>&, std::byte* scratch)>
  static void by_items(const Sweep& sweep) {
    Block<T> block = sweep.block;
    for (Index item = 0; item < block.items; ++item, block.next_item()) multiply(block, sweep.scratch);
  }

  const Block<T>& block;
  const Block<T>& next;  ///< What this thread will multiply afterwards; it has no rows if that is unknown.
  Cursor* shared;        ///< Null unless other threads take rows of the block too.
  const T* b_end;        ///< Of the whole batch.
  std::byte* scratch;    ///< The thread's own.
};

/// What planning needs to know of an engine. Depths count elements.
struct Geometry {
  Index strip_rows;     ///< Of A, which it multiplies together.
  Index row_multiple;   ///< Fewer rows than this cost as much.
  Index panel_columns;  ///< Of B, likewise.
  Index column_multiple;
  Index depth_multiple;
  Index good_depth = 0;  ///< Long enough to make light of loading and storing a tile of C.
  Index packed_bytes =
      0;        ///< Of an element of A or B. An engine that packs nothing takes a task as one block.
  double rate;  ///< Multiply-adds a cycle.

  constexpr Index scratch_bytes(Index depth, Index width) const {
    if (packed_bytes == 0) return 0;
    const Index line_bytes =
        round_up(round_up(depth, depth_multiple) * packed_bytes, kLineBytes) + kLineBytes;
    return (strip_rows + round_up(width, panel_columns)) * line_bytes;
  }
};

template <class T>
struct Engine {
  Geometry geometry;
  void (*multiply)(const Sweep<T>&);
  bool needs_amx = false;  ///< Its caller must hold a session.
};

/// The fastest for this CPU and these sizes.
template <class T>
Engine<T> choose_engine(const Sizes& sizes);

}  // namespace fairspeed::gemm
