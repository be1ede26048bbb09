// A path in each SIMD lane. Nothing leaves the L1 cache, so the limit is the vector units' rate of
// instructions, which Philox and the special functions share about equally.
//
// Philox keeps each word in a 64-bit lane, where the widening multiply wants it, so a round needs no packing.
// Its rounds and the polynomials are long chains of dependent instructions. They therefore run as separate
// short loops over a batch of vectors, whose iterations are independent and overlap in the core.
//
// Whatever depends on the path alone or on the step alone is done once: the products of Philox's first two
// rounds, and the drift, which becomes a factor on each step's price.
#include <algorithm>
#include <vector>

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

/// What a half of a vector of paths brings to the third round, whatever the group of steps.
struct PathPart {
  Bits word0, word2, word3;
};

HWY_INLINE PathPart path_part(const RoundKeys& keys, std::uint32_t first) {
  const Bits paths = hn::Add(hn::Iota(du, 0), hn::Set(du, first));
  const Counters once = philox_round({{hn::Zero(du), hn::Zero(du), paths, hn::Zero(du)}}, keys[0]);
  const Counters twice = philox_round({{once.word[0], once.word[1], hn::Zero(du), hn::Zero(du)}}, keys[1]);
  return {twice.word[0], twice.word[2], twice.word[3]};
}

/// Draws a group's words for kAbreast vectors of paths.
HWY_INLINE void draw(const RoundKeys& keys, const Words& group, const PathPart* paths, Bits (*words)[4]) {
  Counters halves[2 * kAbreast];
  for (int i = 0; i < 2 * kAbreast; ++i) {
    halves[i] = {{hn::Xor(paths[i].word0, hn::Set(du, group[0])), hn::Set(du, group[1]),
                  hn::Xor(paths[i].word2, hn::Set(du, group[2])), paths[i].word3}};
  }
#pragma GCC unroll 8
  for (int round = 2; round < kRounds; ++round) {
    for (Counters& half : halves) half = philox_round(half, keys[round]);
  }
  for (int i = 0; i < kAbreast; ++i) {
    for (int w = 0; w < 4; ++w) {
      words[i][w] = hn::OddEven(hn::DupEven(halves[2 * i + 1].word[w]), halves[2 * i].word[w]);
    }
  }
}

/// Prices are in units of the spot price, and their logarithms leave out the drift.
struct Batch {
  Floats log_price[kBatch];
  Floats total[kBatch];
};

HWY_INLINE void take_steps(float spread, const Bits (&words)[kBatch][4], std::span<const float> growth,
                           Batch& batch) {
  Floats logs[kBatch][kGroupSteps];
  // The root has a slow unit of its own, which works on one pair of steps while the others turn an earlier
  // one.
  constexpr int kPairs = kBatch * kGroupSteps / 2;
  constexpr int kAhead = 4;
  Floats radii[kPairs];
  const auto take_radius = [&](int pair) HWY_ATTR {
    radii[pair] = hn::Sqrt(minus_log2(words[pair / 2][pair % 2 * 2]));
  };
  for (int pair = 0; pair < kAhead; ++pair) take_radius(pair);
  for (int v = 0; v < kBatch; ++v) {
    for (int i = 0; i < kGroupSteps; i += 2) {
      const int pair = 2 * v + i / 2;
      if (pair + kAhead < kPairs) take_radius(pair + kAhead);
      take_two_steps(i == 0 ? batch.log_price[v] : logs[v][i - 1], spread, radii[pair], words[v][i + 1],
                     logs[v][i], logs[v][i + 1]);
    }
  }
  for (std::size_t i = 0; i < growth.size(); ++i) {
    for (int v = 0; v < kBatch; ++v) {
      batch.total[v] = hn::MulAdd(exp2(logs[v][i]), hn::Set(df, growth[i]), batch.total[v]);
    }
  }
  for (int v = 0; v < kBatch; ++v) batch.log_price[v] = logs[v][growth.size() - 1];
}

HWY_INLINE Batch follow_paths(const Walk& walk, const float* growth, const RoundKeys& keys,
                              std::uint32_t first) {
  PathPart paths[2 * kBatch];
  for (int i = 0; i < 2 * kBatch; ++i) paths[i] = path_part(keys, first + i / 2 * kLanes + i % 2);
  Batch batch;
  for (int v = 0; v < kBatch; ++v) batch.log_price[v] = batch.total[v] = hn::Zero(df);
  for (int step = 0; step < walk.steps; step += kGroupSteps) {
    const Words group = group_part(keys[0], step / kGroupSteps);
    Bits words[kBatch][4];
    for (int v = 0; v < kBatch; v += kAbreast) draw(keys, group, paths + 2 * v, words + v);
    take_steps(walk.spread, words, {growth + step, growth + std::min(step + kGroupSteps, walk.steps)}, batch);
  }
  return batch;
}

/// The payoff of a call on `unit` times `value`, in the first `count` lanes.
HWY_INLINE Floats call(Floats value, float unit, Index count) {
  const Floats gain = hn::MulSub(value, hn::Set(df, unit), hn::Set(df, kStrike));
  return hn::IfThenElseZero(hn::FirstN(df, std::clamp<Index>(count, 0, kLanes)), hn::Max(gain, hn::Zero(df)));
}

/// `growth` is what the drift has made of the spot price after each step.
Payoffs price_block(const Walk walk, const float* growth, Key key, Index begin, Index end) {
  RoundKeys keys;
  for (int round = 0; round < kRounds; ++round) keys[round] = round_key(key, round);
  Floats european = hn::Zero(df);
  Floats asian = hn::Zero(df);
  for (Index first = begin; first < end; first += kBatch * kLanes) {
    const Batch batch = follow_paths(walk, growth, keys, static_cast<std::uint32_t>(first));
    for (int v = 0; v < kBatch; ++v) {
      const Index left = end - first - v * kLanes;
      european =
          hn::Add(european, call(exp2(batch.log_price[v]), float{kSpot} * growth[walk.steps - 1], left));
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
  std::vector<float> growth(walk.steps);
  for (int step = 0; step < walk.steps; ++step)
    growth[step] = std::exp2(walk.drift * static_cast<float>(step + 1));
  parallel_for(problem.paths, kBlockPaths, [&](Index begin, Index end) {
    const Payoffs sums =
        HWY_DYNAMIC_DISPATCH(price_block)(walk, growth.data(), {buffers.key[0], buffers.key[1]}, begin, end);
    buffers.european[begin / kBlockPaths] = sums.european;
    buffers.asian[begin / kBlockPaths] = sums.asian;
  });
}

FAIRSPEED_CONTENDER(MonteCarlo, "cpu/tuned", Tier::tuned, run);

}  // namespace
}  // namespace fairspeed::montecarlo
#endif  // HWY_ONCE
