// The bitonic network on more words than the registers hold. It makes more comparisons than dealing the words
// first would, but suits any keys and has little code to fetch.

// Included once for each SIMD target.
#if defined(FAIRSPEED_SORT_LONG_NETWORK) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_SORT_LONG_NETWORK
#undef FAIRSPEED_SORT_LONG_NETWORK
#else
#define FAIRSPEED_SORT_LONG_NETWORK
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <bit>
#include <cstdint>

#include "cpu/sort/network-inl.hpp"
#include "cpu/sort/policy.hpp"
#include "workloads/sort/kernels/key_order.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::sort::HWY_NAMESPACE {

template <class T>
constexpr Index kVectorWords = sizeof(Vector) / sizeof(T);
template <class T>
constexpr Index kLeafWords = kLeafVectors * kVectorWords<T>;

/// Orders each of `count` vectors from `half` on with the one `half` before it, or with kMirrored, with its
/// mirror image.
template <bool kMirrored, class T>
HWY_INLINE void order_halves(T* words, Index count, Index half) {
  const hn::Repartition<T, Words> d;
  for (Index upper = half; upper < count; ++upper) {
    const Index lower = kMirrored ? 2 * half - 1 - upper : upper - half;
    auto first = hn::Load(d, words + lower * kVectorWords<T>);
    auto second = hn::Load(d, words + upper * kVectorWords<T>);
    if (kMirrored) second = hn::Reverse(d, second);
    order_vectors(first, second);
    hn::Store(first, d, words + lower * kVectorWords<T>);
    hn::Store(second, d, words + upper * kVectorWords<T>);
  }
}

/// Sorts a leaf's worth of words. With kBitonic, they are bitonic already.
template <bool kBitonic, class T>
HWY_NOINLINE void sort_in_registers(T* words) {
  const hn::Repartition<T, Words> d;
  hn::Vec<decltype(d)> v[kLeafVectors];
  for (int i = 0; i < kLeafVectors; ++i) v[i] = hn::Load(d, words + i * kVectorWords<T>);
  kBitonic ? merge_vectors<kLeafVectors>(v) : sort_vectors<kLeafVectors>(v);
  for (int i = 0; i < kLeafVectors; ++i) hn::Store(v[i], d, words + i * kVectorWords<T>);
}

/// Sorts `count` bitonic vectors. Each half is finished before the other is begun, so that most passes stay
/// in L1.
template <class T>
HWY_NOINLINE void merge_long(T* words, Index count) {
  if (count <= kLeafVectors) return sort_in_registers<true>(words);
  const Index half = std::bit_floor(static_cast<std::uint64_t>(count - 1));
  order_halves<false>(words, count, half);
  merge_long(words, half);
  merge_long(words + half * kVectorWords<T>, count - half);
}

template <class T>
HWY_NOINLINE void sort_long(T* words, Index count) {
  if (count <= kLeafVectors) return sort_in_registers<false>(words);
  const Index half = std::bit_floor(static_cast<std::uint64_t>(count - 1));
  T* const upper = words + half * kVectorWords<T>;
  sort_long(words, half);
  sort_long(upper, count - half);
  order_halves<true>(words, count, half);
  merge_long(words, half);
  merge_long(upper, count - half);
}

/// `words` are aligned, and have room for a multiple of kLeafWords.
template <class T>
HWY_NOINLINE void sort_by_network(T* words, Index size) {
  const Index padded = round_up(size, kLeafWords<T>);
  std::fill(words + size, words + padded, ~T{0});
  sort_long(words, padded / kVectorWords<T>);
}

/// For bare keys. `room` is for `sort_by_network`.
template <class Word>
HWY_NOINLINE void sort_by_network_alone(const KeyOrder<Word> order, const Word* from, Word* to, Index n,
                                        void* room) {
  Word* const codes = static_cast<Word*>(room);
  for (Index i = 0; i < n; ++i) codes[i] = order.code(from[i]);
  sort_by_network(codes, n);
  for (Index i = 0; i < n; ++i) to[i] = order.bits(codes[i]);
}

/// Writes the positions of 32-bit keys in their stable order. `room` has three words for each, and a leaf.
template <class Word>
HWY_NOINLINE void order_by_network(const KeyOrder<Word> order, const Word* keys, Index n,
                                   std::uint32_t* HWY_RESTRICT room) {
  auto* const pairs = reinterpret_cast<std::uint64_t*>(room + round_up(n, kLineKeys));
  for (Index i = 0; i < n; ++i) pairs[i] = std::uint64_t{order.place(keys[i])} << 32 | i;
  sort_by_network(pairs, n);
  for (Index i = 0; i < n; ++i) room[i] = static_cast<std::uint32_t>(pairs[i]);
}

}  // namespace fairspeed::sort::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
