// The objective is limited by the vector units, and with tanh mostly by its twenty powers and reciprocals.
// Each lane takes an example, from a layout that set-up makes. The constants of tanh are folded into the
// weights, and two units share a division, which is then no longer the slowest part.
#include <algorithm>
#include <vector>

#include "common/core/typed_contender.hpp"
#include "cpu/pca/pieces.hpp"
#include "cpu/runtime/cache_line.hpp"
#include "cpu/runtime/prefetch.hpp"
#include "workloads/pca/kernels/folded.hpp"

// foreach_target.h includes this file again for each SIMD target, and must come before highway.h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/pca/tuned.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/runtime/exp2-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::pca::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using cpu::HWY_NAMESPACE::Floats;

constexpr hn::ScalableTag<float> kFloats;
constexpr Index kLanes = hn::MaxLanes(kFloats);
/// Vectors of examples that go through each layer before any goes through the next. That keeps the chains of
/// dependent instructions short, so that the core overlaps them.
constexpr Index kBatch = 16;
constexpr Index kAheadFloats = 64 * kLineFloats;

/// Replaces each `a` by 1 / (1 + 2^a).
HWY_INLINE void activate(Floats (&units)[kHidden]) {
  // Far beyond where tanh is 1 in f32, and small enough for a product of two.
  const Floats most = hn::Set(kFloats, 60);
  const Floats one = hn::Set(kFloats, 1);
  const auto denominator = [&](Floats a) HWY_ATTR {
    return hn::Add(one, cpu::HWY_NAMESPACE::exp2(hn::Max(hn::Min(a, most), hn::Neg(most))));
  };
#pragma GCC unroll 16
  for (int unit = 0; unit < kHidden; unit += 2) {
    const Floats first = denominator(units[unit]);
    const Floats second = denominator(units[unit + 1]);
    const Floats both = hn::Div(one, hn::Mul(first, second));
    units[unit] = hn::Mul(both, second);
    units[unit + 1] = hn::Mul(both, first);
  }
}

HWY_INLINE void start(const FoldedRow& biases, Floats (&units)[kHidden]) {
#pragma GCC unroll 16
  for (int unit = 0; unit < kHidden; ++unit) units[unit] = hn::Set(kFloats, biases.of_unit[unit]);
}

HWY_INLINE void spread(const FoldedRow& row, Floats input, Floats (&units)[kHidden]) {
#pragma GCC unroll 16
  for (int unit = 0; unit < kHidden; ++unit) {
    units[unit] = hn::MulAdd(hn::Set(kFloats, row.of_unit[unit]), input, units[unit]);
  }
}

HWY_INLINE Floats gather(const FoldedRow& row, const Floats (&units)[kHidden]) {
  Floats sum = hn::Set(kFloats, row.bias);
#pragma GCC unroll 16
  for (int unit = 0; unit < kHidden; ++unit)
    sum = hn::MulAdd(hn::Set(kFloats, row.of_unit[unit]), units[unit], sum);
  return sum;
}

template <bool kTanh>
HWY_INLINE Floats encode(const FoldedRow* rows, int dim, const float* x) {
  Floats units[kHidden];
  start(rows[kEncodeBiases], units);
  for (int d = 0; d < dim; ++d) {
    prefetch_to_l2(x + d * kLineFloats + kAheadFloats + dim * kBatch * kLanes);
    spread(rows[way_in(d)], hn::Load(kFloats, x + d * kLineFloats), units);
  }
  if constexpr (kTanh) activate(units);
  return gather(rows[kSqueeze], units);
}

/// Returns each example's squared error.
template <bool kTanh>
HWY_INLINE Floats decode(const FoldedRow* rows, int dim, const float* x, Floats middle) {
  Floats units[kHidden];
  start(rows[kExpandBiases], units);
  spread(rows[kExpandWeights], middle, units);
  if constexpr (kTanh) activate(units);
  Floats error = hn::Zero(kFloats);
  for (int d = 0; d < dim; ++d) {
    const Floats difference =
        hn::Sub(gather(rows[way_out(d)], units), hn::Load(kFloats, x + d * kLineFloats));
    error = hn::MulAdd(difference, difference, error);
  }
  return error;
}

template <bool kTanh>
double error_in_batches(const FoldedRow* rows, int dim, const float* blocks, Index begin, Index end) {
  const auto at = [&](Index example) {
    return blocks + (example & -kLineFloats) * dim + (example & (kLineFloats - 1));
  };
  double total = 0;
  for (Index first = begin; first < end; first += kBatch * kLanes) {
    const Index count = std::min(kBatch * kLanes, end - first);
    HWY_ALIGN float middles[kBatch * kLanes];
    for (Index i = 0; i < count; i += kLanes)
      hn::Store(encode<kTanh>(rows, dim, at(first + i)), kFloats, middles + i);
    Floats sum = hn::Zero(kFloats);
    for (Index i = 0; i < count; i += kLanes) {
      const Floats error = decode<kTanh>(rows, dim, at(first + i), hn::Load(kFloats, middles + i));
      sum = hn::Add(sum,
                    i + kLanes <= count ? error : hn::IfThenElseZero(hn::FirstN(kFloats, count - i), error));
    }
    total += hn::GetLane(hn::SumOfLanes(kFloats, sum));
  }
  return total;
}

/// `begin` starts a block.
double error_of(bool has_tanh, const FoldedRow* rows, int dim, const float* blocks, Index begin, Index end) {
  return (has_tanh ? error_in_batches<true> : error_in_batches<false>)(rows, dim, blocks, begin, end);
}

}  // namespace
}  // namespace fairspeed::pca::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairspeed::pca {
namespace {

HWY_EXPORT(error_of);

/// Floats in a task. Fewer examples are cut finer, so that every thread has work.
constexpr Index kLongestPiece = 1 << 16;
constexpr Index kShortestPiece = 1 << 10;

class Tuned {
 public:
  Tuned(const Pca& problem, const Pca::Buffers& constants, Context& context)
      : blocks_(context.allocate<float>(round_up(problem.n, kLineFloats) * problem.dim)),
        rows_(folded_rows(static_cast<int>(problem.dim))) {
    parallel_for(blocks_.size(), kLongestPiece, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        blocks_.data()[i] = blocked(constants.examples.data(), problem.n, problem.dim, kLineFloats, i);
      }
    });
  }

  void run(const Pca& problem, const Pca::Buffers& buffers, Context& context) {
    const Network net = problem.network(buffers);
    const bool has_tanh = problem.has_tanh();
    for (int row = 0; row < std::ssize(rows_); ++row)
      rows_[row] = has_tanh ? fold<true>(net, row) : fold<false>(net, row);
    const Index piece = std::clamp(blocks_.size() / (8 * context.threads()), kShortestPiece, kLongestPiece);
    buffers.error[0] =
        sum_pieces(problem.n, round_up(piece / problem.dim, kLineFloats), [&](Index begin, Index end) {
          return HWY_DYNAMIC_DISPATCH(error_of)(has_tanh, rows_.data(), net.dim, blocks_.data(), begin, end);
        });
  }

 private:
  Scratch<float> blocks_;
  std::vector<FoldedRow> rows_;
};

FAIRSPEED_CONTENDER(Pca, "cpu/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::pca
#endif  // HWY_ONCE
