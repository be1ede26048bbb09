// A path in each SIMD lane. Nothing leaves the L1 cache, so the limit is the vector units' rate of
// instructions, which Philox and the special functions share about equally.
//
// Philox keeps each word in a 64-bit lane, where the widening multiply wants it, so a round needs no packing.
// Its rounds and the polynomials are long chains of dependent instructions. They therefore run as separate
// short loops over a batch of vectors, whose iterations are independent and overlap in the core.
#include <algorithm>

#include "common/core/typed_contender.hpp"
#include "workloads/montecarlo/kernels/path.hpp"

// foreach_target.h includes this file again for each SIMD target, and must come before highway.h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/montecarlo/tuned.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/montecarlo/functions-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::montecarlo::HWY_NAMESPACE {
namespace {

constexpr int kLanes = hn::MaxLanes(df);
/// Vectors of paths that pass through each loop together: 6 KiB of state with AVX-512.
constexpr int kBatch = 8;
/// Vectors that go through Philox's rounds side by side, to cover the multiplier's latency. Each takes 8
/// registers.
constexpr int kAbreast = kLanes >= 16 ? 2 : 1;

/// Only the even lanes count, so that the low half of a product is in place already.
struct Counters {
  Bits word[4];
};

HWY_INLINE Counters philox_round(const Counters& in, Key key) {
  const Bits first = hn::BitCast(du, hn::MulEven(in.word[0], hn::Set(du, kMultiplier0)));
  const Bits second = hn::BitCast(du, hn::MulEven(in.word[2], hn::Set(du, kMultiplier1)));
  return {{hn::Xor3(hn::Shuffle2301(second), in.word[1], hn::Set(du, key[0])), second,
           hn::Xor3(hn::Shuffle2301(first), in.word[3], hn::Set(du, key[1])), first}};
}

using RoundKeys = std::array<Key, kRounds>;

/// Draws the words of `group` for kAbreast vectors of paths from `first` on.
HWY_INLINE void draw(const RoundKeys& keys, std::uint32_t group, std::uint32_t first, Bits (*words)[4]) {
  Counters halves[2 * kAbreast];
  for (int i = 0; i < 2 * kAbreast; ++i) {
    const Bits paths = hn::Add(hn::Iota(du, 0), hn::Set(du, first + i / 2 * kLanes + i % 2));
    halves[i] = {{hn::Set(du, group), hn::Zero(du), paths, hn::Zero(du)}};
  }
#pragma GCC unroll 10
  for (const Key& key : keys) {
    for (Counters& half : halves) half = philox_round(half, key);
  }
  for (int i = 0; i < kAbreast; ++i) {
    for (int w = 0; w < 4; ++w) {
      words[i][w] = hn::OddEven(hn::DupEven(halves[2 * i + 1].word[w]), halves[2 * i].word[w]);
    }
  }
}

HWY_INLINE Floats radius(Bits word) {
  return hn::Sqrt(
      minus_log2(hn::MulAdd(hn::ConvertTo(df, word), hn::Set(df, 0x1p-32f), hn::Set(df, 0x1p-33f))));
}

/// Prices are in units of the spot price.
struct Batch {
  Floats log_price[kBatch];
  Floats total[kBatch];
};

HWY_INLINE void take_steps(const Walk& walk, const Bits (&words)[kBatch][4], int steps, Batch& batch) {
  Floats z[kBatch][kGroupSteps];
  for (int v = 0; v < kBatch; ++v) {
    for (int i = 0; i < kGroupSteps; i += 2) z[v][i] = radius(words[v][i]);
  }
  for (int v = 0; v < kBatch; ++v) {
    for (int i = 0; i < kGroupSteps; i += 2) {
      const Point point = on_circle(z[v][i], words[v][i + 1]);
      z[v][i] = point.sine;
      z[v][i + 1] = point.cosine;
    }
  }
  const Floats spread = hn::Set(df, walk.spread);
  const Floats drift = hn::Set(df, walk.drift);
  for (int i = 0; i < steps; ++i) {
    for (int v = 0; v < kBatch; ++v) {
      batch.log_price[v] = hn::Add(batch.log_price[v], hn::MulAdd(spread, z[v][i], drift));
      batch.total[v] = hn::Add(batch.total[v], exp2(batch.log_price[v]));
    }
  }
}

HWY_INLINE Batch follow_paths(const Walk& walk, const RoundKeys& keys, std::uint32_t first) {
  Batch batch;
  for (int v = 0; v < kBatch; ++v) batch.log_price[v] = batch.total[v] = hn::Zero(df);
  for (int step = 0; step < walk.steps; step += kGroupSteps) {
    Bits words[kBatch][4];
    for (int v = 0; v < kBatch; v += kAbreast) draw(keys, step / kGroupSteps, first + v * kLanes, words + v);
    take_steps(walk, words, std::min(kGroupSteps, walk.steps - step), batch);
  }
  return batch;
}

/// The payoff of a call on `unit` times `value`, in the first `count` lanes.
HWY_INLINE Floats call(Floats value, float unit, Index count) {
  const Floats gain = hn::MulSub(value, hn::Set(df, unit), hn::Set(df, kStrike));
  return hn::IfThenElseZero(hn::FirstN(df, std::clamp<Index>(count, 0, kLanes)), hn::Max(gain, hn::Zero(df)));
}

Payoffs price_block(const Walk walk, Key key, Index begin, Index end) {
  RoundKeys keys;
  for (int round = 0; round < kRounds; ++round) keys[round] = round_key(key, round);
  Floats european = hn::Zero(df);
  Floats asian = hn::Zero(df);
  for (Index first = begin; first < end; first += kBatch * kLanes) {
    const Batch batch = follow_paths(walk, keys, static_cast<std::uint32_t>(first));
    for (int v = 0; v < kBatch; ++v) {
      const Index left = end - first - v * kLanes;
      european = hn::Add(european, call(exp2(batch.log_price[v]), kSpot, left));
      asian = hn::Add(asian, call(batch.total[v], static_cast<float>(kSpot / walk.steps), left));
    }
  }
  return {hn::GetLane(hn::SumOfLanes(df, european)), hn::GetLane(hn::SumOfLanes(df, asian))};
}

}  // namespace
}  // namespace fairspeed::montecarlo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairspeed::montecarlo {
namespace {

HWY_EXPORT(price_block);

void run(const MonteCarlo& problem, const MonteCarlo::Buffers& buffers, Context& /*context*/) {
  const Walk walk = Walk::all_in_base_2(problem);
  parallel_for(problem.paths, kBlockPaths, [&](Index begin, Index end) {
    const Payoffs sums =
        HWY_DYNAMIC_DISPATCH(price_block)(walk, {buffers.key[0], buffers.key[1]}, begin, end);
    buffers.european[begin / kBlockPaths] = sums.european;
    buffers.asian[begin / kBlockPaths] = sums.asian;
  });
}

FAIRSPEED_CONTENDER(MonteCarlo, "cpu/tuned", Tier::tuned, run);

}  // namespace
}  // namespace fairspeed::montecarlo
#endif  // HWY_ONCE
