// The product of a strip of queries and a panel of points, which stays in registers.
#if defined(FAIRSPEED_CPU_KNN_PANEL) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_CPU_KNN_PANEL
#undef FAIRSPEED_CPU_KNN_PANEL
#else
#define FAIRSPEED_CPU_KNN_PANEL
#endif

#include <hwy/highway.h>

#include <cstdint>

#include "common/core/numbers.hpp"
#include "cpu/runtime/prefetch.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::knn::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kFloats;
constexpr Index kLanes = hn::MaxLanes(kFloats);

/// A tile is this many queries by vectors of points. Its sums take three quarters of the registers.
constexpr int kStrip = 6;
constexpr int kVectors = HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_SSSE3 ? 2 : 4;
constexpr Index kPanel = kVectors * kLanes;

/// For each pair, the point's shrunk squared length less twice the product.
struct alignas(64) Scores {
  float of[kStrip][kPanel];
};

/// A panel is a row of lengths and then a row for each coordinate. A strip holds its queries' coordinates
/// side by side, times -2. Returns a bit for each query that has a score below its limit, and only then
/// writes `scores`. Each step also fetches from `later`, which moves on by `pace` bytes.
HWY_INLINE unsigned score_tile(const float* strip, const float* panel, Index dim, const float* limits,
                               const char* later, Index pace, Scores& scores) {
  hn::Vec<decltype(kFloats)> sums[kStrip][kVectors];
#pragma GCC unroll 16
  for (int v = 0; v < kVectors; ++v) {
#pragma GCC unroll 16
    for (int r = 0; r < kStrip; ++r) sums[r][v] = hn::Load(kFloats, panel + v * kLanes);
  }
  const float* const end = strip + dim * kStrip;
#pragma GCC unroll 2
  do {
    panel += kPanel;
    prefetch_to_l2(later);
    later += pace;
    hn::Vec<decltype(kFloats)> points[kVectors];
#pragma GCC unroll 16
    for (int v = 0; v < kVectors; ++v) points[v] = hn::Load(kFloats, panel + v * kLanes);
#pragma GCC unroll 16
    for (int r = 0; r < kStrip; ++r) {
      const auto factor = hn::Set(kFloats, strip[r]);
#pragma GCC unroll 16
      for (int v = 0; v < kVectors; ++v) sums[r][v] = hn::MulAdd(factor, points[v], sums[r][v]);
    }
    strip += kStrip;
  } while (strip != end);

  unsigned passed = 0;
#pragma GCC unroll 16
  for (int r = 0; r < kStrip; ++r) {
    auto least = sums[r][0];
#pragma GCC unroll 16
    for (int v = 1; v < kVectors; ++v) least = hn::Min(least, sums[r][v]);
    passed |= (hn::AllFalse(kFloats, hn::Lt(least, hn::Set(kFloats, limits[r]))) ? 0U : 1U) << r;
  }
  if (passed == 0) return 0;
#pragma GCC unroll 16
  for (int r = 0; r < kStrip; ++r) {
#pragma GCC unroll 16
    for (int v = 0; v < kVectors; ++v) hn::Store(sums[r][v], kFloats, &scores.of[r][v * kLanes]);
  }
  return passed;
}

/// A bit for each of a panel's scores that is below the limit.
HWY_INLINE std::uint64_t below(const float* scores, float limit) {
  std::uint64_t bits = 0;
  for (Index i = 0; i < kPanel; i += kLanes) {
    std::uint8_t bytes[8] = {};
    hn::StoreMaskBits(kFloats, hn::Lt(hn::Load(kFloats, scores + i), hn::Set(kFloats, limit)), bytes);
    bits |= std::uint64_t{bytes[0] + (kLanes > 8 ? 256U * bytes[1] : 0U)} << i;
  }
  return bits;
}

inline float measure(const float* point, const float* query, Index dim) {
  auto sums = hn::Zero(kFloats);
  Index d = 0;
  for (; d + kLanes <= dim; d += kLanes) {
    const auto difference = hn::Sub(hn::LoadU(kFloats, point + d), hn::LoadU(kFloats, query + d));
    sums = hn::MulAdd(difference, difference, sums);
  }
  float sum = hn::GetLane(hn::SumOfLanes(kFloats, sums));
  for (; d < dim; ++d) sum += (point[d] - query[d]) * (point[d] - query[d]);
  return sum;
}

}  // namespace fairspeed::knn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
