// Philox for a path in each lane. It keeps each word in a 64-bit lane, where the widening multiply wants it,
// so only the last round packs its words. The products of the first two rounds depend on the path alone or on
// the step alone, and are made once.
#if defined(FAIRSPEED_MONTECARLO_PHILOX) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_MONTECARLO_PHILOX
#undef FAIRSPEED_MONTECARLO_PHILOX
#else
#define FAIRSPEED_MONTECARLO_PHILOX
#endif

#include "cpu/montecarlo/functions-inl.hpp"
#include "workloads/montecarlo/kernels/philox.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::montecarlo::HWY_NAMESPACE {

using RoundKeys = std::array<Key, kRounds>;

/// Only the even lanes count, so that the low half of a product is in place already.
struct Counters {
  Bits word[4];
};

HWY_INLINE Bits product(Bits word, std::uint32_t multiplier) {
  return hn::BitCast(du, hn::MulEven(word, hn::Set(du, multiplier)));
}

HWY_INLINE Counters philox_round(const Counters& in, Key key) {
  const Bits first = product(in.word[0], kMultiplier0);
  const Bits second = product(in.word[2], kMultiplier1);
  return {{hn::Xor3(hn::Shuffle2301(second), in.word[1], hn::Set(du, key[0])), second,
           hn::Xor3(hn::Shuffle2301(first), in.word[3], hn::Set(du, key[1])), first}};
}

/// The even lanes of two vectors by turns, and the odd ones.
#if HWY_TARGET == HWY_AVX3
HWY_INLINE Bits lows(Bits a, Bits b) {
  return {_mm512_mask_shuffle_epi32(a.raw, 0xaaaa, b.raw, _MM_PERM_CDAB)};
}
HWY_INLINE Bits highs(Bits a, Bits b) {
  return {_mm512_mask_shuffle_epi32(b.raw, 0x5555, a.raw, _MM_PERM_CDAB)};
}
#else
HWY_INLINE Bits lows(Bits a, Bits b) { return hn::OddEven(hn::DupEven(b), a); }
HWY_INLINE Bits highs(Bits a, Bits b) { return hn::OddEven(b, hn::Shuffle2301(a)); }
#endif

/// The generators of `kChains` vectors of consecutive paths.
class Generators {
 public:
  HWY_INLINE void start(const RoundKeys& keys, std::uint32_t first) {
    const Bits zero = hn::Zero(du);
    for (int i = 0; i < 2 * kChains; ++i) {
      const Bits paths = hn::Add(hn::Iota(du, 0), hn::Set(du, first + i / 2 * kLanes + i % 2));
      const Counters once = philox_round({{zero, zero, paths, zero}}, keys[0]);
      path_parts_[i] = philox_round({{once.word[0], once.word[1], zero, zero}}, keys[1]);
    }
  }

  /// `group` is the `group_part` of the steps.
  HWY_INLINE void draw(const RoundKeys& keys, const Words& group, WordChains (&words)[4]) const {
    for (int v = 0; v < kChains; v += kAbreast) {
      Counters halves[2 * kAbreast];
      for (int i = 0; i < 2 * kAbreast; ++i) {
        const Bits* const part = path_parts_[2 * v + i].word;
        halves[i] = {{hn::Xor(part[0], hn::Set(du, group[0])), hn::Set(du, group[1]),
                      hn::Xor(part[2], hn::Set(du, group[2])), part[3]}};
      }
#pragma GCC unroll kRounds
      for (int round = 2; round < kRounds - 1; ++round) {
        for (Counters& half : halves) half = philox_round(half, keys[round]);
      }
      for (int i = 0; i < kAbreast; ++i) {
        const Bits* const even = halves[2 * i].word;
        const Bits* const odd = halves[2 * i + 1].word;
        for (const int w : {0, 2}) {
          const Bits a = product(even[2 - w], w == 0 ? kMultiplier1 : kMultiplier0);
          const Bits b = product(odd[2 - w], w == 0 ? kMultiplier1 : kMultiplier0);
          words[w][v + i] =
              hn::Xor3(highs(a, b), lows(even[w + 1], odd[w + 1]), hn::Set(du, keys.back()[w / 2]));
          words[w + 1][v + i] = lows(a, b);
        }
      }
    }
  }

 private:
  /// Vectors that go through the rounds side by side, to cover the multiplier's latency. Each takes 8
  /// registers.
  static constexpr int kAbreast = kLanes >= 16 ? 2 : 1;

  /// What the even paths of a vector, and then its odd ones, bring to the third round.
  Counters path_parts_[2 * kChains];
};

}  // namespace fairspeed::montecarlo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
