// A path in each SIMD lane. Nothing leaves the L1 cache, so the limit is the vector units' rate of
// instructions, which Philox and the special functions share about equally.
//
// One step moves the price so little that its exponential is a short series, with no range to reduce. The
// drift is the same for all paths, and becomes a factor on each step's price.
#include <algorithm>

#include "common/core/typed_contender.hpp"
#include "cpu/montecarlo/growth.hpp"

// foreach_target.h includes this file again for each SIMD target, and must come before highway.h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/montecarlo/tuned.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/montecarlo/philox-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::montecarlo::HWY_NAMESPACE {
namespace {

/// Bundles that are drawn before any is used, so that their roots, which have a slow unit of their own, are
/// taken in the shadow of other work.
constexpr int kBundles = 2;
constexpr Index kBundlePaths = Index{kChains} * kLanes;

/// `kChains` vectors of paths. Prices are in units of the spot price, and the last one leaves out the drift.
struct Bundle {
  Generators generators;
  Chains last, total;
  WordChains words[4];
  Chains radii[2];

  HWY_INLINE void start(const RoundKeys& keys, Index first) {
    generators.start(keys, static_cast<std::uint32_t>(first));
    for (int i = 0; i < kChains; ++i) last[i] = hn::Set(df, 1), total[i] = hn::Zero(df);
  }

  HWY_INLINE void draw(const RoundKeys& keys, const Words& group) {
    generators.draw(keys, group, words);
    for (int pair = 0; pair < 2; ++pair) radii[pair] = radii_of(words[2 * pair]);
  }

  /// Through the group of steps that was drawn.
  HWY_INLINE void advance(const Growth& growth, int first) {
    for (int pair = 0, step = first; pair < 2 && step < growth.steps(); ++pair, step += 2) {
      Chains sines, cosines;
      resolve(radii[pair], words[2 * pair + 1], sines, cosines);
      take_step(growth, step, sines);
      if (step + 1 < growth.steps()) take_step(growth, step + 1, cosines);
    }
  }

  HWY_INLINE void take_step(const Growth& growth, int step, const Chains& draws) {
    const Chains gains = polynomial(draws, growth.series);
    for (int i = 0; i < kChains; ++i) {
      last[i] = hn::MulAdd(last[i], hn::Mul(gains[i], draws[i]), last[i]);
      total[i] = hn::MulAdd(last[i], hn::Set(df, growth.drifted[step]), total[i]);
    }
  }
};

/// The payoff of a call on `unit` times `value`, in the first `count` lanes.
HWY_INLINE Floats call(Floats value, float unit, Index count) {
  const Floats gain = hn::MulSub(value, hn::Set(df, unit), hn::Set(df, kStrike));
  return hn::IfThenElseZero(hn::FirstN(df, std::clamp<Index>(count, 0, kLanes)), hn::Max(gain, hn::Zero(df)));
}

Payoffs price_block(const Growth& growth, Key key, Index begin, Index end) {
  RoundKeys keys;
  for (int round = 0; round < kRounds; ++round) keys[round] = round_key(key, round);
  Floats european = hn::Zero(df);
  Floats asian = hn::Zero(df);
  for (Index first = begin; first < end; first += kBundles * kBundlePaths) {
    Bundle bundles[kBundles];
    for (int i = 0; i < kBundles; ++i) bundles[i].start(keys, first + i * kBundlePaths);
    for (int step = 0; step < growth.steps(); step += kGroupSteps) {
      const Words group = group_part(keys[0], step / kGroupSteps);
      for (Bundle& bundle : bundles) bundle.draw(keys, group);
      for (Bundle& bundle : bundles) bundle.advance(growth, step);
    }
    Index left = end - first;
    for (const Bundle& bundle : bundles) {
      for (int i = 0; i < kChains; ++i, left -= kLanes) {
        european = hn::Add(european, call(bundle.last[i], float{kSpot} * growth.drifted.back(), left));
        asian = hn::Add(asian, call(bundle.total[i], static_cast<float>(kSpot / growth.steps()), left));
      }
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
  const Growth growth(problem);
  parallel_for(problem.paths, kBlockPaths, [&](Index begin, Index end) {
    const Payoffs sums =
        HWY_DYNAMIC_DISPATCH(price_block)(growth, {buffers.key[0], buffers.key[1]}, begin, end);
    buffers.european[begin / kBlockPaths] = sums.european;
    buffers.asian[begin / kBlockPaths] = sums.asian;
  });
}

FAIRSPEED_CONTENDER(MonteCarlo, "cpu/tuned", Tier::tuned, run);

}  // namespace
}  // namespace fairspeed::montecarlo
#endif  // HWY_ONCE
