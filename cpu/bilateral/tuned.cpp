// The filter is limited by arithmetic, and most of that is the exponential.
//
// Two pixels give each other the same weight, so it is computed once, by the upper or left one, which adds to
// the sums of both. Each lane has a run of columns, so a vector's neighbours are whole, aligned vectors. The
// sums of a few rows stay in registers, and each update of a neighbour's sums in memory serves all of those
// rows. Tasks are tiles with a margin, and share nothing.
#include <algorithm>

#include "common/core/typed_contender.hpp"
#include "cpu/conv/clamped_row.hpp"
#include "cpu/runtime/prefetch.hpp"
#include "workloads/bilateral/bilateral.hpp"

// foreach_target.h includes this file again for each SIMD target, and must come before highway.h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/bilateral/tuned.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/bilateral/weights-inl.hpp"
#include "cpu/runtime/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::bilateral::HWY_NAMESPACE {
namespace {

using cpu::HWY_NAMESPACE::transpose;

constexpr hn::RebindToSigned<decltype(kFloats)> kIntegers;
constexpr Index kLanes = hn::MaxLanes(kFloats);

/// Rows whose sums stay in registers, at three vectors each.
constexpr int kBand = HWY_ARCH_X86 && kLanes < 16 ? 2 : 4;
/// Columns that compute weights: a tile, and a radius on either side.
constexpr Index kSpan = 544;
/// The neighbours of a lane's run lie in this many more columns on either side.
constexpr Index kMargin = Bilateral::kLargestRadius;
/// A tile is many times taller than the radius of rows above it, which compute weights too.
constexpr Index kTallestTile = 256;
constexpr Index kTilesPerThread = 8;

/// By dx and dy.
using Taps = Tap[Bilateral::kLargestRadius + 1][Bilateral::kLargestRadius + 1];

struct Sums {
  Vector value;  ///< Brightness is scaled, to save each pair a multiplication.
  Vector pull;   ///< The sum of weight × (neighbour - value).
  Vector total;  ///< The sum of weights.
};

/// The image's rows take turns in a ring of these. Lane l of element x has column x of run l.
using Row = Sums[kSpan / kLanes + 2 * kMargin];

class TileFilter {
 public:
  /// For the columns [left, right).
  TileFilter(const Bilateral& problem, const Bilateral::Buffers& buffers, const Taps& taps, Index left,
             Index right)
      : problem_(problem),
        buffers_(buffers),
        taps_(taps),
        left_(left),
        width_(right - left),
        radius_(static_cast<int>(problem.radius)),
        run_(std::max<Index>(ceil_div(width_ + 2 * radius_, kLanes), radius_)),
        scale_(std::sqrt(-problem.falloff(2).range)) {
    for (int i = 0; i < kBand + radius_; ++i) rows_[i] = ring_[i] + kMargin;
  }

  void filter(Index top, Index bottom) {
    const Index first = top - radius_;
    for (int i = 0; i < radius_; ++i) load(rows_[i], first + i);
    for (Index y = first; y < bottom; y += kBand) {
      for (int i = radius_; i < radius_ + kBand; ++i) load(rows_[i], y + i);
      weigh_band(y);
      for (Index row = std::max(y, top); row < std::min(y + kBand, bottom); ++row)
        finish(rows_[row - y], row);
      std::rotate(rows_, rows_ + kBand, rows_ + kBand + radius_);
    }
  }

 private:
  void load(Sums* row, Index y) const {
    float pixels[kSpan + 2 * kMargin + kLanes];
    const Index count = run_ * kLanes + 2 * radius_;
    conv::copy_clamped(problem_, buffers_.image.data(), left_ - 2 * radius_, y, count, pixels);
    std::fill_n(pixels + count, kLanes, 0.0f);
    const Index vectors = run_ + 2 * radius_;
    for (Index first = 0; first < vectors; first += kLanes) {
      HWY_ALIGN float values[kLanes][kLanes];
      transpose<kLanes, kLanes>(pixels + first, run_, values[0], kLanes);
      for (Index i = 0; i < std::min(kLanes, vectors - first); ++i) {
        row[first + i - radius_] = {hn::Mul(hn::Load(kFloats, values[i]), hn::Set(kFloats, scale_)),
                                    hn::Zero(kFloats), hn::Zero(kFloats)};
      }
    }
  }

  /// Weighs the vector at `x` in row `below` against the band's rows from `first` to `last`.
  HWY_INLINE void weigh(Sums* band, int first, int last, const Tap* taps, int below, Index x) {
    Sums& other = rows_[below][x];
    auto [value, pull, total] = other;
#pragma GCC unroll 4
    for (int i = 0; i < kBand; ++i) {
      if (i < first || i > last) continue;
      const Vector difference = hn::Sub(value, band[i].value);
      const Vector weight = taps[below - i].weight(difference);
      band[i].pull = hn::MulAdd(weight, difference, band[i].pull);
      band[i].total = hn::Add(band[i].total, weight);
      pull = hn::NegMulAdd(weight, difference, pull);
      total = hn::Add(total, weight);
    }
    other.pull = pull;
    other.total = total;
  }

  /// Meanwhile it fetches the lines that the next band will load, and that this one will write.
  void weigh_band(Index y) {
    [[maybe_unused]] const NoSubnormals guard;
    for (Index x = 0; x < run_; ++x) {
      const Index column = left_ + x * kLanes;
      for (int i = 0; i < kBand; ++i) {
        prefetch_to_l2(buffers_.image.data() + (y + kBand + radius_ + i) * problem_.width + column);
        prefetch_to_l2(buffers_.filtered.data() + (y + i) * problem_.width + column);
      }
      weigh_column(x);
    }
  }

  /// Weighs one vector of each row of the band against its neighbours below, and to the right in its own row.
  HWY_NOINLINE void weigh_column(Index x) {
    const int radius = radius_;
    Sums band[kBand];
    for (int i = 0; i < kBand; ++i) band[i] = {rows_[i][x].value, hn::Zero(kFloats), hn::Zero(kFloats)};
    for (int dx = -radius; dx <= radius; ++dx) {
      const int least_dy = dx > 0 ? 0 : 1;
      const Tap* taps = taps_[std::abs(dx)];
      if (radius < kBand - 1) {
        for (int below = least_dy; below < kBand + radius; ++below) {
          weigh(band, below - radius, below - least_dy, taps, below, x + dx);
        }
        continue;
      }
      // The same, with no branch: rows that the top of the band reaches, that all of it does, and the bottom.
#pragma GCC unroll 4
      for (int last = 0; last < kBand - 1; ++last) weigh(band, 0, last, taps, least_dy + last, x + dx);
      for (int below = least_dy + kBand - 1; below <= radius; ++below)
        weigh(band, 0, kBand, taps, below, x + dx);
#pragma GCC unroll 4
      for (int first = 1; first < kBand; ++first) weigh(band, first, kBand, taps, radius + first, x + dx);
    }
    for (int i = 0; i < kBand; ++i) {
      Sums& own = rows_[i][x];
      own.pull = hn::Add(own.pull, band[i].pull);
      own.total = hn::Add(own.total, band[i].total);
    }
  }

  /// Adds the sums in a run's margin to those of the run `lanes` further on. What that brings to the first
  /// and the last lane is of no use, and lies outside the tile.
  static HWY_INLINE void hand_over(const Sums& margin, int lanes, Sums& to) {
    const auto from =
        hn::IndicesFromVec(kFloats, hn::And(hn::Iota(kIntegers, -lanes), hn::Set(kIntegers, kLanes - 1)));
    to.pull = hn::Add(to.pull, hn::TableLookupLanes(margin.pull, from));
    to.total = hn::Add(to.total, hn::TableLookupLanes(margin.total, from));
  }

  void finish(Sums* row, Index y) const {
    for (Index x = 0; x < radius_; ++x) {
      hand_over(row[run_ + x], 1, row[x]);
      hand_over(row[-1 - x], -1, row[run_ - 1 - x]);
    }
    const Vector scale = hn::Set(kFloats, scale_);
    float changes[kSpan + kLanes];
    HWY_ALIGN float square[kLanes][kLanes] = {};
    // The last square's spare columns fall into the next run, so it is written first.
    for (Index first = (run_ - 1) / kLanes * kLanes; first >= 0; first -= kLanes) {
      for (Index i = 0; i < std::min(kLanes, run_ - first); ++i) {
        // A pixel's own weight is 1.
        const Sums& sums = row[first + i];
        hn::Store(hn::Div(sums.pull, hn::MulAdd(sums.total, scale, scale)), kFloats, square[i]);
      }
      transpose<kLanes, kLanes>(square[0], kLanes, changes + first, run_);
    }
    const float* HWY_RESTRICT image = &buffers_.image[y * problem_.width + left_];
    float* HWY_RESTRICT filtered = &buffers_.filtered[y * problem_.width + left_];
    for (Index x = 0; x < width_; ++x) filtered[x] = image[x] + changes[radius_ + x];
  }

  Row ring_[kBand + Bilateral::kLargestRadius];
  Sums* rows_[kBand + Bilateral::kLargestRadius];  ///< The band, then the rows that its windows reach.
  const Bilateral& problem_;
  const Bilateral::Buffers& buffers_;
  const Taps& taps_;
  Index left_;
  Index width_;
  int radius_;
  Index run_;  ///< Columns of a lane.
  float scale_;
};

void filter_tile(const Bilateral& problem, const Bilateral::Buffers& buffers, const Taps& taps, Index left,
                 Index right, Index top, Index bottom) {
  TileFilter(problem, buffers, taps, left, right).filter(top, bottom);
}

void filter_all(const Bilateral& problem, const Bilateral::Buffers& buffers, Index threads) {
  Taps taps;
  const float space = problem.falloff(2).space;
  for (int dx = 0; dx <= problem.radius; ++dx) {
    for (int dy = 0; dy <= problem.radius; ++dy)
      taps[dx][dy] = Tap{space * static_cast<float>(dx * dx + dy * dy)};
  }
  const Index margins = 2 * problem.radius;
  const Index even = ceil_div(problem.width, ceil_div(problem.width, kSpan - margins));
  const Index width = round_up(even + margins, kLanes) - margins;
  const Index across = ceil_div(problem.width, width);
  const Index share = ceil_div(problem.height, ceil_div(kTilesPerThread * threads, across));
  const Index height =
      round_up(std::clamp(share, 2 * problem.radius, kTallestTile) + problem.radius, kBand) - problem.radius;
  parallel_for(across * ceil_div(problem.height, height), [&](Index tile) {
    const Index left = tile % across * width;
    const Index top = tile / across * height;
    filter_tile(problem, buffers, taps, left, std::min(left + width, problem.width), top,
                std::min(top + height, problem.height));
  });
}

}  // namespace
}  // namespace fairspeed::bilateral::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairspeed::bilateral {
namespace {

HWY_EXPORT(filter_all);

void run(const Bilateral& problem, const Bilateral::Buffers& buffers, Context& context) {
  HWY_DYNAMIC_DISPATCH(filter_all)(problem, buffers, context.threads());
}

FAIRSPEED_CONTENDER(Bilateral, "cpu/tuned", Tier::tuned, run);

}  // namespace
}  // namespace fairspeed::bilateral
#endif  // HWY_ONCE
