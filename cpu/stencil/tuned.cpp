// One step is limited by memory bandwidth, so a pass takes several, as in Nguyen et al.'s "3.5-D blocking
// optimization for stencil computations on modern CPUs and GPUs" (SC 2010).
//
// A thread walks a tile along z, and keeps the last two planes of each time level in its L2 cache. A vector
// that arrives from memory is all that the first level lacks for one update, whose result is all that the
// second lacks, and so on. So a value goes through every level in a register, and memory is busy throughout.
// Tiles are independent: each works out its own halo, which shrinks by a cell with each level.
#include <algorithm>
#include <array>
#include <cstring>

#include "common/core/typed_contender.hpp"
#include "cpu/runtime/cache_line.hpp"
#include "cpu/runtime/prefetch.hpp"
#include "cpu/stencil/tiling.hpp"
#include "workloads/stencil/kernels/passes.hpp"

// foreach_target.h includes this file again for each SIMD target, and must come before highway.h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/stencil/tuned.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fairspeed::stencil::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// A smaller grid is left in the caches for the next pass.
constexpr Index kStreamedBytes = Index{1} << 25;
/// Vectors that go through the levels together.
constexpr int kTogether = 4;
/// How many rows ahead memory is fetched.
constexpr int kRowsAhead = 2;

/// One row of a tile on its way through the levels.
template <class T>
struct Row {
  static constexpr hn::ScalableTag<T> d{};
  static constexpr Index kLanes = hn::MaxLanes(d);

  T* newer;  ///< At x = 0 of the first level's newer plane.
  T* older;  ///< Likewise. The arriving values replace it.
  Index next_level;
  Index next_row;
  int levels;  ///< Fewer than the pass has, in the halo.
  bool finishes;

  /// Takes `kCount` vectors at `x` through the levels, and hands them to `finish` if that was all of them.
  template <int kCount, class Finish>
  HWY_INLINE void advance(const T* from, Index x, const Finish& finish) const {
    const auto own_share = hn::Set(d, T{kOwnShare / kNeighbourShare});
    const auto share = hn::Set(d, T{kNeighbourShare});
    hn::Vec<decltype(d)> values[kCount];
    for (int v = 0; v < kCount; ++v) values[v] = hn::LoadU(d, from + v * kLanes);
    const T* centre = newer + x;
    T* behind = older + x;
    for (int level = 0; level < levels; ++level, centre += next_level, behind += next_level) {
#pragma GCC unroll 16
      for (int v = 0; v < kCount; ++v) {
        const T* at = centre + v * kLanes;
        const auto beside = hn::Add(hn::LoadU(d, at - 1), hn::LoadU(d, at + 1));
        const auto around = hn::Add(hn::Load(d, at - next_row), hn::Load(d, at + next_row));
        const auto along = hn::MulAdd(own_share, hn::Load(d, at), hn::Load(d, behind + v * kLanes));
        hn::Store(values[v], d, behind + v * kLanes);
        values[v] = hn::Mul(share, hn::Add(values[v], hn::Add(along, hn::Add(beside, around))));
      }
    }
#pragma GCC unroll 16
    for (int v = 0; v < kCount; ++v) {
      if (finishes) {
        finish(values[v], x + v * kLanes);
      } else {
        hn::Store(values[v], d, behind + v * kLanes);
      }
    }
  }
};

/// Takes one tile through one pass.
template <class T>
class TileWalk {
 public:
  TileWalk(const Tiling& tiling, const Tile& tile, int steps, T* state)
      : tiling_(tiling),
        tile_(tile),
        steps_(steps),
        state_(state + 2 * kLine),
        whole_(tile.width / kLanes * kLanes) {
    streams_ = tiling.grid.width % kLine == 0 && tiling.grid.cells() * Index{sizeof(T)} > kStreamedBytes;
    for (int i = 0; i < std::ssize(left_); ++i) left_[i] = mirrored(tile.x - steps + i, tiling.grid.width);
    for (int i = 0; i < std::ssize(right_); ++i) right_[i] = mirrored(tile.x + whole_ + i, tiling.grid.width);
  }

  void run(const T* from, T* to) {
    const Grid& grid = tiling_.grid;
    const int rows = tile_.height + 2 * steps_;
    const auto source = [&](int plane, int y) {
      return from + grid.row(mirrored(tile_.z - steps_ + plane, grid.depth),
                             mirrored(tile_.y - steps_ + y, grid.height));
    };
    const Index next_row = 2 * steps_ * tiling_.pitch;
    for (int plane = 0; plane < tile_.depth + 2 * steps_; ++plane) {
      for (int y = 0; y < rows; ++y) {
        const int levels = std::min({steps_, y, rows - 1 - y, plane / 2});
        const Row<T> row{.newer = state_ + y * next_row + plane % 2 * tiling_.pitch,
                         .older = state_ + y * next_row + (1 - plane % 2) * tiling_.pitch,
                         .next_level = 2 * tiling_.pitch,
                         .next_row = next_row,
                         .levels = levels,
                         .finishes = levels == steps_};
        const int ahead = y + kRowsAhead;
        const T* later = ahead < rows ? source(plane, ahead) : source(plane + 1, ahead - rows);
        T* result =
            row.finishes ? to + grid.row(tile_.z + plane - 2 * steps_, tile_.y + y - steps_) + tile_.x : to;
        advance_left(row, source(plane, y));
        advance_middle(row, source(plane, y) + tile_.x, later + tile_.x, result);
        advance_right(row, source(plane, y), result);
      }
    }
  }

 private:
  using Vector = hn::Vec<hn::ScalableTag<T>>;
  static constexpr Index kLanes = Row<T>::kLanes;
  static constexpr Index kLine = kLineBytes / sizeof(T);

  HWY_INLINE void advance_left(const Row<T>& row, const T* source) {
    const Index halo = round_up(steps_, kLanes);
    for (int i = 0; i < steps_; ++i) edge_[halo - steps_ + i] = source[left_[i]];
    for (Index x = 0; x < halo; x += kLanes)
      row.template advance<1>(&edge_[x], x - halo, [](Vector, Index) HWY_ATTR {});
  }

  HWY_INLINE void advance_middle(const Row<T>& row, const T* source, const T* later, T* result) const {
    const Index ahead = kRowsAhead * tiling_.grid.width;
    const auto finish = [&, streams = streams_](Vector values, Index x) HWY_ATTR {
      if (streams) return hn::Stream(values, row.d, result + x);
      // An ordinary store first reads its line.
      prefetch_to_l2(result + ahead + x);
      hn::StoreU(values, row.d, result + x);
    };
    Index x = 0;
    for (; x + kTogether * kLanes <= whole_; x += kTogether * kLanes) {
      prefetch_to_l2(later + x, kTogether * kLanes);
      row.template advance<kTogether>(source + x, x, finish);
    }
    for (; x < whole_; x += kLanes) {
      prefetch_to_l2(later + x);
      row.template advance<1>(source + x, x, finish);
    }
  }

  /// The cells that fill no vector, and the halo.
  HWY_INLINE void advance_right(const Row<T>& row, const T* source, T* result) {
    const Index rest = tile_.width - whole_;
    for (int i = 0; i < rest + steps_; ++i) edge_[i] = source[right_[i]];
    const auto finish = [&](Vector values, Index x)
                            HWY_ATTR { hn::Store(values, row.d, &edge_[x - whole_]); };
    for (Index x = 0; x < rest + steps_; x += kLanes) row.template advance<1>(&edge_[x], whole_ + x, finish);
    if (row.finishes) std::copy_n(edge_.begin(), rest, result + whole_);
  }

  const Tiling& tiling_;
  Tile tile_;
  int steps_;
  T* state_;
  int whole_;  ///< The cells of a row that fill vectors.
  bool streams_;
  /// The grid's columns that the two edges of a row come from.
  std::array<int, kMostLevels> left_;
  std::array<int, kLine + kMostLevels> right_;
  alignas(kLineBytes) std::array<T, 2 * kLine> edge_{};
};

void walk_tile(const Tiling& tiling, Index tile, Index pass, DType dtype, const void* from, void* to,
               void* state) {
  Reals::with(dtype, [&]<class T>(T) {
    TileWalk<T>(tiling, tiling.tile(tile), tiling.steps_in(pass), static_cast<T*>(state))
        .run(static_cast<const T*>(from), static_cast<T*>(to));
  });
  hwy::FlushStream();
}

}  // namespace
}  // namespace fairspeed::stencil::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairspeed::stencil {
namespace {

HWY_EXPORT(walk_tile);

template <class T>
class Tuned {
 public:
  Tuned(const Stencil& problem, const Stencil::Buffers& /*constants*/, Context& context)
      : tiling_(problem, context.threads()),
        passes_(problem, tiling_.passes, context),
        states_(context.allocate<T>(context.threads() * tiling_.state)) {
    // Cells beyond a halo are computed and never used, but must not be slow subnormal numbers.
    std::fill_n(states_.data(), states_.size(), T{0});
  }

  void run(const Stencil& /*problem*/, const Stencil::Buffers& buffers, Context& /*context*/) const {
    passes_.run(buffers, [&](Index pass, const T* from, T* to) {
      parallel_for(tiling_.tiles(), [&](Index tile) {
        HWY_DYNAMIC_DISPATCH(walk_tile)(tiling_, tile, pass, dtype_of<T>(), from, to,
                                        states_.data() + thread_slot() * tiling_.state);
      });
    });
  }

 private:
  Tiling tiling_;
  Passes<T> passes_;
  Scratch<T> states_;
};

FAIRSPEED_CONTENDER(Stencil, "cpu/tuned", Tier::tuned, for_types<Tuned, Reals>);

}  // namespace
}  // namespace fairspeed::stencil
#endif  // HWY_ONCE
