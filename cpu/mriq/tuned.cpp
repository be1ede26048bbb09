// A term is limited by its sine and cosine, which a CPU computes with its multiply-add units. Each lane has a
// voxel.
//
// The step takes both from Highway's library. The tuned kernel measures the phase in half turns, so that one
// rounding reduces it for both functions, and the sign that this loses goes into the weight. That leaves 19
// operations a term. AVX-512 can look up 32 points of the circle in registers, and turns the nearest by what
// is left of the phase, which takes 14.
#include <algorithm>
#include <span>

#include "common/core/typed_contender.hpp"
#include "cpu/mriq/circle.hpp"
#include "workloads/mriq/mriq.hpp"

// foreach_target.h includes this file again for each SIMD target, and must come before highway.h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/mriq/tuned.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// This header needs highway.h before it.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace fairspeed::mriq::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> d;
constexpr Index kLanes = hn::MaxLanes(d);
using Floats = hn::Vec<hn::ScalableTag<float>>;

/// Vectors of voxels that share a sample. Their chains of multiply-adds hide one another's latency.
constexpr int kVectors = kLanes >= 16 ? 9 : 5;
constexpr Index kTile = kVectors * kLanes;
/// Tiles that share the work of making a sample's term, and the terms that wait for them in L1.
constexpr Index kMostTiles = 16;
constexpr Index kTerms = 64;

struct LibraryTerm {
  static constexpr float kTurn = 2 * std::numbers::pi_v<float>;
  Floats weight;

  void weigh(float of_sample) { weight = hn::Set(d, of_sample); }

  HWY_INLINE void add(Floats angle, Floats& real, Floats& imaginary) const {
    real = hn::MulAdd(weight, hn::Cos(d, angle), real);
    imaginary = hn::MulAdd(weight, hn::Sin(d, angle), imaginary);
  }
};

#if HWY_TARGET == HWY_AVX3
struct QuickTerm {
  static constexpr float kTurn = kPoints;
  Floats points[4];

  void weigh(float weight) {
    for (int i = 0; i < 4; ++i) points[i] = hn::Mul(hn::Set(d, weight), hn::LoadU(d, &kCircle[i * kLanes]));
  }

  HWY_INLINE void add(Floats phase, Floats& real, Floats& imaginary) const {
    const __m512i nearest = _mm512_castps_si512(hn::Add(phase, hn::Set(d, half_turn::kRounder)).raw);
    const Floats cosine{_mm512_permutex2var_ps(points[0].raw, nearest, points[1].raw)};
    const Floats sine{_mm512_permutex2var_ps(points[2].raw, nearest, points[3].raw)};
    const Floats r{_mm512_reduce_ps(phase.raw, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC)};
    // The cosine and the sine of the rest, in kUnit, good to 5e-7.
    constexpr float kOne = 0.999999516 / kUnit;
    constexpr float kSlope = 0.00126088881 / kUnit;
    constexpr float kBase = 0.196349493 / kUnit - double{kSlope} * kOne;
    const Floats along = hn::NegMulAdd(r, r, hn::Set(d, kOne));
    const Floats across = hn::Mul(r, hn::MulAdd(along, hn::Set(d, kSlope), hn::Set(d, kBase)));
    real = hn::MulAdd(cosine, along, hn::NegMulAdd(sine, across, real));
    imaginary = hn::MulAdd(sine, along, hn::MulAdd(cosine, across, imaginary));
  }
};
#else
struct QuickTerm {
  static constexpr float kTurn = 2;
  Floats weight;

  void weigh(float of_sample) { weight = hn::Set(d, of_sample); }

  HWY_INLINE void add(Floats phase, Floats& real, Floats& imaginary) const {
    using namespace half_turn;
    const hn::RebindToUnsigned<decltype(d)> du;
    const Floats rounded = hn::Add(phase, hn::Set(d, kRounder));
    const Floats r = hn::Sub(phase, hn::Sub(rounded, hn::Set(d, kRounder)));
    const Floats signed_weight = hn::Xor(weight, hn::BitCast(d, hn::ShiftLeft<31>(hn::BitCast(du, rounded))));
    const Floats square = hn::Mul(r, r);
    Floats cosine = hn::Set(d, kCos4);
    for (const float next : {kCos3, kCos2, kCos1, kCos0})
      cosine = hn::MulAdd(cosine, square, hn::Set(d, next));
    Floats sine = hn::Set(d, kSin3);
    for (const float next : {kSin2, kSin1, kSin0}) sine = hn::MulAdd(sine, square, hn::Set(d, next));
    real = hn::MulAdd(signed_weight, cosine, real);
    imaginary = hn::MulAdd(hn::Mul(signed_weight, r), sine, imaginary);
  }
};
#endif

/// Voxels, one in each lane, and their sums so far.
struct Tile {
  HWY_ALIGN float at[3][kTile];
  HWY_ALIGN float phases[kTile];
  HWY_ALIGN float sums[2][kTile];
};

/// A sample's place in k-space, in every lane.
struct Wave {
  Floats x, y, z;

  explicit Wave(const Sample& k) : x(hn::Set(d, k.x)), y(hn::Set(d, k.y)), z(hn::Set(d, k.z)) {}

  HWY_INLINE void write_phases(Tile& tile, int v) const {
    const auto at = [&](int axis) HWY_ATTR { return hn::Load(d, tile.at[axis] + v * kLanes); };
    hn::Store(hn::MulAdd(z, at(2), hn::MulAdd(y, at(1), hn::Mul(x, at(0)))), d, tile.phases + v * kLanes);
  }
};

/// Phases are worked out one sample early, which shortens the chains.
template <class Term>
HWY_NOINLINE void add_terms(const Sample* samples, const Term* terms, Index count, Tile& tile) {
  Floats real[kVectors];
  Floats imaginary[kVectors];
#pragma GCC unroll kVectors
  for (int v = 0; v < kVectors; ++v) {
    real[v] = hn::Load(d, tile.sums[0] + v * kLanes);
    imaginary[v] = hn::Load(d, tile.sums[1] + v * kLanes);
    Wave(samples[0]).write_phases(tile, v);
  }
#pragma GCC unroll 1
  for (Index i = 0; i < count; ++i) {
    const Term term = terms[i];
    const Wave next(samples[std::min(i + 1, count - 1)]);
    asm volatile("" ::: "memory");  // Keeps the tile in memory, and so the sums in registers.
#pragma GCC unroll kVectors
    for (int v = 0; v < kVectors; ++v) {
      term.add(hn::Load(d, tile.phases + v * kLanes), real[v], imaginary[v]);
      next.write_phases(tile, v);
    }
  }
#pragma GCC unroll kVectors
  for (int v = 0; v < kVectors; ++v) {
    hn::Store(real[v], d, tile.sums[0] + v * kLanes);
    hn::Store(imaginary[v], d, tile.sums[1] + v * kLanes);
  }
}

template <class Term>
void sum_tiles(const Scan& scan, Index first, Index voxels) {
  Tile memory[kMostTiles];
  const std::span tiles(memory, ceil_div(voxels, kTile));
  std::ranges::fill(tiles, Tile{});
  for (Index i = 0; i < voxels; ++i) {
    for (int axis = 0; axis < 3; ++axis)
      tiles[i / kTile].at[axis][i % kTile] = Term::kTurn * scan.position[3 * (first + i) + axis];
  }
  for (Index begin = 0; begin < scan.samples; begin += kTerms) {
    const Index count = std::min(kTerms, scan.samples - begin);
    Term terms[kTerms];
    for (Index i = 0; i < count; ++i) terms[i].weigh(scan.trajectory[begin + i].weight);
    for (Tile& tile : tiles) add_terms(scan.trajectory + begin, terms, count, tile);
  }
  for (Index i = 0; i < voxels; ++i) {
    for (int part = 0; part < 2; ++part)
      scan.q[2 * (first + i) + part] = tiles[i / kTile].sums[part][i % kTile];
  }
}

template <class Term>
void sum_all(const Scan& scan) {
  constexpr Index kTasksOfThread = 64;
  const Index tiles =
      std::clamp<Index>(scan.voxels / (kTile * kTasksOfThread * thread_count()), 1, kMostTiles);
  parallel_for(scan.voxels, tiles * kTile,
               [&](Index begin, Index end) { sum_tiles<Term>(scan, begin, end - begin); });
}

void sum_exactly(const Scan& scan) { sum_all<LibraryTerm>(scan); }
void sum_quickly(const Scan& scan) { sum_all<QuickTerm>(scan); }

}  // namespace
}  // namespace fairspeed::mriq::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairspeed::mriq {
namespace {

HWY_EXPORT(sum_exactly);
HWY_EXPORT(sum_quickly);

void step(const MriQ& /*problem*/, const MriQ::Buffers& buffers, Context& /*context*/) {
  HWY_DYNAMIC_DISPATCH(sum_exactly)(buffers.scan());
}

void tuned(const MriQ& /*problem*/, const MriQ::Buffers& buffers, Context& /*context*/) {
  HWY_DYNAMIC_DISPATCH(sum_quickly)(buffers.scan());
}

FAIRSPEED_CONTENDER(MriQ, "cpu/step1-simd", Tier::step, step);
FAIRSPEED_CONTENDER(MriQ, "cpu/tuned", Tier::tuned, tuned);

}  // namespace
}  // namespace fairspeed::mriq
#endif  // HWY_ONCE
