// The filter is limited by arithmetic, and most of that is the exponential.
//
// Two pixels give each other the same weight, so it is computed once, by the upper or left one, which adds to
// the sums of both. A lane is a column. The sums of a few rows stay in registers, and each update of a
// neighbour's sums in memory serves all of those rows. Both Gaussians fold into one power of 2, a polynomial
// that is as accurate as a GPU's instruction. Tasks are tiles with a margin, and share nothing.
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

HWY_BEFORE_NAMESPACE();
namespace fairspeed::bilateral::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kFloats;
using Vector = hn::Vec<decltype(kFloats)>;
constexpr Index kLanes = hn::MaxLanes(kFloats);

/// Rows whose sums stay in registers, at three vectors each.
constexpr int kBand = HWY_ARCH_X86 && kLanes < 16 ? 2 : 4;
/// Columns that compute weights: a tile, and a radius on either side. A band's rows then stay in L1.
constexpr Index kSpan = 256;
/// The neighbours of those columns lie in this many more on either side.
constexpr Index kMargin = 16;
static_assert(Bilateral::kLargestRadius <= kMargin);
constexpr Index kPitch = kSpan + 2 * kMargin;
/// A tile is many times taller than the radius of rows above it, which compute weights too.
constexpr Index kTallestTile = 128;
constexpr Index kTilesPerThread = 4;

/// The image's rows take turns in a ring of these. Brightness is scaled, to save each pair a multiplication.
struct Row {
  float value[kPitch];
  float pull[kPitch];   ///< The sum of weight × (neighbour - value).
  float total[kPitch];  ///< The sum of weights.
};

/// For x <= 0, within 3 roundoffs. The result is at least 2^-64, so that no product is subnormal and slow.
HWY_INLINE Vector power_of_2(Vector x) {
  x = hn::Max(x, hn::Set(kFloats, -64));
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  const Vector fraction{_mm512_maskz_reduce_ps(0xffff, x.raw, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)};
#else
  const Vector whole = hn::Floor(x);
  const Vector fraction = hn::Sub(x, whole);
#endif
  Vector power = hn::Set(kFloats, 0.00186713057f);  // Minimax on [0, 1].
  power = hn::MulAdd(power, fraction, hn::Set(kFloats, 0.00901702925f));
  power = hn::MulAdd(power, fraction, hn::Set(kFloats, 0.0557999139f));
  power = hn::MulAdd(power, fraction, hn::Set(kFloats, 0.24016445f));
  power = hn::MulAdd(power, fraction, hn::Set(kFloats, 0.693151312f));
  power = hn::MulAdd(power, fraction, hn::Set(kFloats, 1));
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  return Vector{_mm512_maskz_scalef_ps(0xffff, power.raw, x.raw)};
#else
  const hn::RebindToSigned<decltype(kFloats)> integers;
  const auto exponent = hn::ShiftLeft<23>(hn::NearestInt(whole));
  return hn::BitCast(kFloats, hn::Add(hn::BitCast(integers, power), exponent));
#endif
}

struct Sums {
  Vector value;
  Vector pull;
  Vector total;
};

class TileFilter {
 public:
  TileFilter(const Bilateral& problem, const Bilateral::Buffers& buffers)
      : problem_(problem), buffers_(buffers), radius_(static_cast<int>(problem.radius)) {
    const Falloff falloff = problem.falloff(2);
    scale_ = std::sqrt(-falloff.range);
    for (int dx = 0; dx <= radius_; ++dx) {
      for (int dy = 0; dy <= radius_; ++dy)
        nearness_[dx][dy] = falloff.space * static_cast<float>(dx * dx + dy * dy);
    }
    for (int i = 0; i < kBand + radius_; ++i) rows_[i] = &ring_[i];
  }

  void filter(Index left, Index right, Index top, Index bottom) {
    const Index first = top - radius_;
    for (int i = 0; i < radius_; ++i) load(*rows_[i], left, first + i);
    for (Index y = first; y < bottom; y += kBand) {
      for (int i = radius_; i < radius_ + kBand; ++i) load(*rows_[i], left, y + i);
      for (Index x = 0; x < right - left + 2 * radius_; x += kLanes) weigh_band(kMargin + x);
      for (Index row = std::max(y, top); row < std::min(y + kBand, bottom); ++row) {
        finish(*rows_[row - y], row * problem_.width + left, right - left);
      }
      std::rotate(rows_, rows_ + kBand, rows_ + kBand + radius_);
    }
  }

 private:
  void load(Row& row, Index left, Index y) const {
    const float* image = buffers_.image.data();
    const Index start = left - radius_ - kMargin;
    conv::copy_clamped(problem_, image, start, y, kPitch, row.value);
    const float* next = image + conv::clamp_to(y + kBand, problem_.height) * problem_.width;
    for (Index x = 0; x < kPitch; x += kLanes) {
      prefetch_to_l2(next + conv::clamp_to(start + x, problem_.width));
      hn::Store(hn::Mul(hn::Load(kFloats, row.value + x), hn::Set(kFloats, scale_)), kFloats, row.value + x);
      hn::Store(hn::Zero(kFloats), kFloats, row.pull + x);
      hn::Store(hn::Set(kFloats, 1), kFloats, row.total + x);
    }
  }

  /// Weighs the vector at `x` in row `below` against the band's rows from `first` to `last`.
  HWY_INLINE void weigh(Sums* band, int first, int last, const float* nearness, int below, Index x) {
    Row& row = *rows_[below];
    const Vector value = hn::LoadU(kFloats, row.value + x);
    Vector pull = hn::LoadU(kFloats, row.pull + x);
    Vector total = hn::LoadU(kFloats, row.total + x);
#pragma GCC unroll 4
    for (int i = 0; i < kBand; ++i) {
      if (i < first || i > last) continue;
      const Vector difference = hn::Sub(value, band[i].value);
      const Vector weight =
          power_of_2(hn::NegMulAdd(difference, difference, hn::Set(kFloats, nearness[below - i])));
      band[i].pull = hn::MulAdd(weight, difference, band[i].pull);
      band[i].total = hn::Add(band[i].total, weight);
      pull = hn::NegMulAdd(weight, difference, pull);
      total = hn::Add(total, weight);
    }
    hn::StoreU(pull, kFloats, row.pull + x);
    hn::StoreU(total, kFloats, row.total + x);
  }

  /// Weighs one vector of each row of the band against its neighbours below, and to the right in its own row.
  void weigh_band(Index x) {
    const int radius = radius_;
    Sums band[kBand];
    for (int i = 0; i < kBand; ++i)
      band[i] = {hn::Load(kFloats, rows_[i]->value + x), hn::Zero(kFloats), hn::Zero(kFloats)};
    for (int dx = -radius; dx <= radius; ++dx) {
      const int least_dy = dx > 0 ? 0 : 1;
      const float* nearness = nearness_[std::abs(dx)];
      if (radius < kBand - 1) {
        for (int below = least_dy; below < kBand + radius; ++below) {
          weigh(band, below - radius, below - least_dy, nearness, below, x + dx);
        }
        continue;
      }
      // The same, with no branch: rows that the top of the band reaches, that all of it does, and the bottom.
#pragma GCC unroll 4
      for (int last = 0; last < kBand - 1; ++last) weigh(band, 0, last, nearness, least_dy + last, x + dx);
      for (int below = least_dy + kBand - 1; below <= radius; ++below)
        weigh(band, 0, kBand, nearness, below, x + dx);
#pragma GCC unroll 4
      for (int first = 1; first < kBand; ++first) weigh(band, first, kBand, nearness, radius + first, x + dx);
    }
    for (int i = 0; i < kBand; ++i) {
      Row& row = *rows_[i];
      hn::Store(hn::Add(band[i].pull, hn::Load(kFloats, row.pull + x)), kFloats, row.pull + x);
      hn::Store(hn::Add(band[i].total, hn::Load(kFloats, row.total + x)), kFloats, row.total + x);
    }
  }

  void finish(const Row& row, Index start, Index count) const {
    const float* image = &buffers_.image[start];
    float* filtered = &buffers_.filtered[start];
    const float scale = scale_;
    const Index offset = kMargin + radius_;
    for (Index x = 0; x < count; ++x)
      filtered[x] = image[x] + row.pull[offset + x] / (scale * row.total[offset + x]);
  }

  HWY_ALIGN_MAX Row ring_[kBand + Bilateral::kLargestRadius];
  Row* rows_[kBand + Bilateral::kLargestRadius];  ///< The band, then the rows that its windows reach.
  /// Exponents, by dx and dy.
  float nearness_[Bilateral::kLargestRadius + 1][Bilateral::kLargestRadius + 1];
  const Bilateral& problem_;
  const Bilateral::Buffers& buffers_;
  int radius_;
  float scale_;
};

void filter_tile(const Bilateral& problem, const Bilateral::Buffers& buffers, Index left, Index right,
                 Index top, Index bottom) {
  TileFilter(problem, buffers).filter(left, right, top, bottom);
}

void filter_all(const Bilateral& problem, const Bilateral::Buffers& buffers, Index threads) {
  const Index width = kSpan - 2 * problem.radius;
  const Index across = ceil_div(problem.width, width);
  const Index share = ceil_div(problem.height, ceil_div(kTilesPerThread * threads, across));
  const Index height =
      round_up(std::clamp(share, 2 * problem.radius, kTallestTile) + problem.radius, kBand) - problem.radius;
  parallel_for(across * ceil_div(problem.height, height), [&](Index tile) {
    const Index left = tile % across * width;
    const Index top = tile / across * height;
    filter_tile(problem, buffers, left, std::min(left + width, problem.width), top,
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
