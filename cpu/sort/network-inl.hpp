// Batcher's bitonic sort on a few vectors, in registers. Every comparison puts the lesser value first, so a
// count of vectors that is no power of two just leaves out the comparisons with those that are absent.

// Included once for each SIMD target.
#if defined(FAIRSPEED_SORT_NETWORK) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_SORT_NETWORK
#undef FAIRSPEED_SORT_NETWORK
#else
#define FAIRSPEED_SORT_NETWORK
#endif

#include <hwy/highway.h>

#include <bit>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace fairspeed::sort::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Words = hn::CappedTag<std::uint32_t, 16>;
using Vector = hn::Vec<Words>;
constexpr int kLanes = hn::MaxLanes(Words());
template <class V>
constexpr int kLanesOf = hn::MaxLanes(hn::DFromV<V>());

/// Half-words make a network shorter, but only AVX-512 has the masks and shuffles for them.
constexpr bool kSortsHalves = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3;
/// Only AVX-512 has the minimum of 64-bit words.
constexpr bool kSortsWideWords = kSortsHalves;

/// Gives lane i the value of lane i ^ kXor.
template <int kXor, class V>
HWY_INLINE V partners(V v) {
  const hn::DFromV<V> d;
  if constexpr (sizeof(hn::TFromV<V>) == 2) {
    if constexpr (kXor % 2 == 0) return hn::BitCast(d, partners<kXor / 2>(hn::BitCast(Words(), v)));
    if constexpr (kXor < 8) {
      const hn::Repartition<std::uint8_t, Words> bytes;
      const auto order = hn::And(hn::Xor(hn::Iota(bytes, 0), hn::Set(bytes, 2 * kXor)), hn::Set(bytes, 15));
      return hn::TableLookupBytes(v, hn::BitCast(d, order));
    }
    if constexpr (kXor == 15) return partners<8>(partners<7>(v));
    return hn::Reverse(d, v);
  } else if constexpr (sizeof(hn::TFromV<V>) == 8) {
    if constexpr (kXor == 3) return hn::Reverse4(d, v);
    if constexpr (kXor == 7) return hn::Reverse(d, v);
    if constexpr (kXor % 4 != 3) return hn::BitCast(d, partners<2 * kXor>(hn::BitCast(Words(), v)));
  } else {
    if constexpr (kXor == 1) return hn::Shuffle2301(v);
    if constexpr (kXor == 2) return hn::Shuffle1032(v);
    if constexpr (kXor == 3) return hn::Shuffle0123(v);
    if constexpr (kXor == 4) return hn::SwapAdjacentBlocks(v);
    if constexpr (kXor == 7) return hn::Reverse8(d, v);
    if constexpr (kXor == 8) return hn::ConcatLowerUpper(d, v, v);
    if constexpr (kXor == 15) return hn::Reverse(d, v);
  }
}

/// Intel has one port for 512-bit minima and maxima, but two for logic: a ^ b ^ min(a, b) is the maximum.
constexpr int kXorOfThree = 0x96;

/// Orders each lane i with lane i ^ kXor.
template <int kXor, class V>
HWY_INLINE V order_lanes(V v) {
  constexpr unsigned kUpper = std::bit_floor(unsigned{kXor});
  const V other = partners<kXor>(v);
  const V least = hn::Min(v, other);
#if HWY_TARGET <= HWY_AVX3
  constexpr unsigned kUpperWords = kUpper * sizeof(hn::TFromV<V>) / 4;
  if constexpr (kUpperWords == 0) {
    return V{_mm512_mask_max_epu16(least.raw, 0xaaaaaaaa, v.raw, other.raw)};
  } else {
    constexpr auto kUpperLanes = static_cast<__mmask16>(0xffff / ((1 << kUpperWords) + 1) << kUpperWords);
    return V{_mm512_mask_ternarylogic_epi32(least.raw, kUpperLanes, v.raw, other.raw, kXorOfThree)};
  }
#else
  const V most = hn::Max(v, other);
  if constexpr (kUpper == 1) {
    return hn::OddEven(most, least);
  } else if constexpr (kUpper == 2) {
    const Words d;
    const hn::Repartition<std::uint64_t, Words> wide;
    return hn::BitCast(d, hn::OddEven(hn::BitCast(wide, most), hn::BitCast(wide, least)));
  } else {
    return hn::OddEvenBlocks(most, least);
  }
#endif
}

template <class V>
HWY_INLINE void order_vectors(V& first, V& second) {
  const V least = hn::Min(first, second);
#if HWY_TARGET <= HWY_AVX3
  second = V{_mm512_ternarylogic_epi32(least.raw, first.raw, second.raw, kXorOfThree)};
#else
  second = hn::Max(first, second);
#endif
  first = least;
}

/// Sorts each bitonic group of kGroup lanes.
template <int kGroup, class V>
HWY_INLINE V merge_lanes(V v) {
  if constexpr (kGroup == 1) {
    return v;
  } else {
    return merge_lanes<kGroup / 2>(order_lanes<kGroup / 2>(v));
  }
}

/// Sorts each group of kGroup lanes.
template <int kGroup, class V>
HWY_INLINE V sort_lanes(V v) {
  if constexpr (kGroup == 1) {
    return v;
  } else {
    return merge_lanes<kGroup / 2>(order_lanes<kGroup - 1>(sort_lanes<kGroup / 2>(v)));
  }
}

/// Sorts vectors that are bitonic when followed by infinities.
template <unsigned kCount, class V>
HWY_INLINE void merge_vectors(V* v) {
  if constexpr (kCount == 1) {
    v[0] = merge_lanes<kLanesOf<V>>(v[0]);
  } else {
    constexpr unsigned kHalf = std::bit_floor(kCount - 1);
    for (unsigned i = kHalf; i < kCount; ++i) order_vectors(v[i - kHalf], v[i]);
    merge_vectors<kHalf>(v);
    merge_vectors<kCount - kHalf>(v + kHalf);
  }
}

template <unsigned kCount, class V>
HWY_INLINE void sort_vectors(V* v) {
  if constexpr (kCount == 1) {
    v[0] = sort_lanes<kLanesOf<V>>(v[0]);
  } else {
    constexpr unsigned kHalf = std::bit_floor(kCount - 1);
    sort_vectors<kHalf>(v);
    sort_vectors<kCount - kHalf>(v + kHalf);
    // The upper vectors stay reversed: they are as bitonic that way, lane by lane and then within each.
    for (unsigned i = kHalf; i < kCount; ++i) {
      v[i] = hn::Reverse(hn::DFromV<V>(), v[i]);
      order_vectors(v[2 * kHalf - 1 - i], v[i]);
    }
    merge_vectors<kHalf>(v);
    merge_vectors<kCount - kHalf>(v + kHalf);
  }
}

}  // namespace fairspeed::sort::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
