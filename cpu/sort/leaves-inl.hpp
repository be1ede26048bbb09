// A leaf is a few vectors of words that a sorting network finishes in registers. A word is 32 bits, or else
// the 16 that lie above the leaf's lowest possible value.

// Included once for each SIMD target.
#if defined(FAIRSPEED_SORT_LEAVES) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_SORT_LEAVES
#undef FAIRSPEED_SORT_LEAVES
#else
#define FAIRSPEED_SORT_LEAVES
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>

#include "cpu/sort/long_network-inl.hpp"
#include "cpu/sort/policy.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::sort::HWY_NAMESPACE {

constexpr Index kLeafKeys = kLeafWords<std::uint32_t>;
/// The distance between leaves whose sizes are not known: an odd number of vectors, to use all of L1's sets.
template <class T>
constexpr Index kLeafRoom = kLeafWords<T> + kVectorWords<T>;

/// Sorts `size` words, which need kCount vectors, and adds `low` to half-words. Reads and writes whole
/// vectors.
template <int kCount, class T>
HWY_NOINLINE void sort_leaf_of(const T* leaf, Index size, std::uint32_t low, std::uint32_t* to) {
  const hn::Repartition<T, Words> d;
  using V = hn::Vec<decltype(d)>;
  constexpr int kWords = kLanesOf<V>;
  V v[kCount];
  for (int i = 0; i < kCount; ++i) v[i] = hn::LoadU(d, leaf + i * kWords);
  v[kCount - 1] =
      hn::IfThenElse(hn::FirstN(d, size - (kCount - 1) * kWords), v[kCount - 1], hn::Not(hn::Zero(d)));
  sort_vectors<kCount>(v);
  for (int i = 0; i < kCount; ++i, to += kWords) {
    if constexpr (kWords == kLanes) {
      hn::StoreU(v[i], d, to);
    } else {
      const hn::Half<decltype(d)> half;
      const Words wide;
      hn::StoreU(hn::Add(hn::PromoteTo(wide, hn::LowerHalf(half, v[i])), hn::Set(wide, low)), wide, to);
      hn::StoreU(hn::Add(hn::PromoteTo(wide, hn::UpperHalf(half, v[i])), hn::Set(wide, low)), wide,
                 to + kLanes);
    }
  }
}

template <int kCount = 1, class T>
HWY_INLINE void sort_leaf(const T* leaf, Index size, std::uint32_t low, std::uint32_t* to) {
  constexpr Index kMostWords = kCount * kVectorWords<T>;
  if constexpr (kCount < kLeafVectors) {
    if (size > kMostWords) return sort_leaf<kCount + 1>(leaf, size, low, to);
  }
  sort_leaf_of<kCount>(leaf, size, low, to);
}

/// Sorts a leaf to `to`. It may overwrite the words after it, up to `limit`.
template <class T>
HWY_INLINE void finish_leaf(const T* leaf, Index size, std::uint32_t low, std::uint32_t* to,
                            const std::uint32_t* limit) {
  std::uint32_t sorted[kLeafWords<T>];
  const bool has_room = limit - to >= size + 2 * kLanes;
  sort_leaf(leaf, size, low, has_room ? to : sorted);
  if (!has_room) std::copy_n(sorted, size, to);
}

/// A leaf up to this large is merged from several networks' worth, sooner than it is cut again.
constexpr Index kLargeLeafKeys = kLargeLeafParts * kLeafKeys;

/// Sorts up to kLargeLeafKeys words in place.
HWY_NOINLINE inline void sort_large_leaf(std::uint32_t* leaf, Index size) {
  std::uint32_t falls = 0;
  for (Index i = 1; i < size; ++i) falls += leaf[i - 1] > leaf[i] ? 1 : 0;
  if (falls == 0) return;
  HWY_ALIGN std::uint32_t words[kLargeLeafKeys];
  std::copy_n(leaf, size, words);
  sort_by_network(words, size);
  std::copy_n(words, size, leaf);
}

}  // namespace fairspeed::sort::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
