// How the factors of a matrix product become words. A word is as wide as a sum, and is held in the sum's
// type. It stands for one or more neighbours along the axis that is summed over, so that an instruction
// multiplies two words and adds all their products to one sum.
//
// A format has the types `Element` and `Sum`, `kPack` elements in a word, and two ways to make a vector of
// words, each of which reads zeros past `count`:
//
//   along(p, count, plane)                 from the elements that follow p in a row of the left factor
//   across(p, stride, rows, count, plane)  from the columns that start at p in rows of the right factor
#if defined(FAIRSPEED_CPU_WORDS) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_CPU_WORDS
#undef FAIRSPEED_CPU_WORDS
#else
#define FAIRSPEED_CPU_WORDS
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "common/core/narrow_float.hpp"
#include "cpu/runtime/lookahead.hpp"

/// For the body of a loop that is written once, and used both for whole vectors and for the last.
#define FAIRSPEED_INLINE_LAMBDA HWY_ATTR __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace fairspeed::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using VectorOf = hn::Vec<hn::ScalableTag<T>>;
template <class T>
constexpr Index kLanesOf = hn::MaxLanes(hn::ScalableTag<T>());
/// As many lanes of `T` as a vector has words.
template <class T>
using PerWord = hn::Rebind<T, hn::ScalableTag<float>>;

// For targets without masks. These stay out of line, or they would be most of the code.
template <class D>
HWY_NOINLINE hn::Vec<D> load_through_copy(D d, const void* from, Index count) {
  hn::TFromD<D> lanes[hn::MaxLanes(D())] = {};
  std::memcpy(lanes, from, count * sizeof *lanes);
  return hn::LoadU(d, lanes);
}

template <class D>
HWY_NOINLINE void store_through_copy(hn::Vec<D> values, D d, void* to, Index count) {
  hn::TFromD<D> lanes[hn::MaxLanes(D())];
  hn::StoreU(values, d, lanes);
  std::memcpy(to, lanes, count * sizeof *lanes);
}

/// The first `count` lanes, which may be more than there are or none, and zeros in the rest.
template <class D>
HWY_INLINE hn::Vec<D> load_first(D d, const void* from, Index count) {
  constexpr Index kLanes = hn::MaxLanes(D());
  const auto* const lanes = static_cast<const hn::TFromD<D>*>(from);
  if (HWY_LIKELY(count >= kLanes)) return hn::LoadU(d, lanes);
  if (count <= 0) return hn::Zero(d);
#if HWY_TARGET == HWY_AVX3
  return hn::MaskedLoad(hn::FirstN(d, count), d, lanes);
#else
  return load_through_copy(d, from, count);
#endif
}

/// `count` is at least 1.
template <class D>
HWY_INLINE void store_first(hn::Vec<D> values, D d, void* to, Index count) {
  constexpr Index kLanes = hn::MaxLanes(D());
  auto* const lanes = static_cast<hn::TFromD<D>*>(to);
  if (HWY_LIKELY(count >= kLanes)) return hn::StoreU(values, d, lanes);
#if HWY_TARGET == HWY_AVX3
  hn::BlendedStore(values, hn::FirstN(d, count), d, lanes);
#else
  store_through_copy(values, d, to, count);
#endif
}

/// The first lanes of a vector, from one to all, for many loads and stores.
template <class T>
class Lanes {
 public:
#if HWY_TARGET == HWY_AVX3
  explicit HWY_INLINE Lanes(Index count) : mask_(hn::FirstN(kTag, count)) {}
  HWY_INLINE VectorOf<T> load(const T* from) const { return hn::MaskedLoad(mask_, kTag, from); }
  HWY_INLINE void store(VectorOf<T> values, T* to) const { hn::BlendedStore(values, mask_, kTag, to); }

 private:
  hn::Mask<hn::ScalableTag<T>> mask_;
#else
  explicit HWY_INLINE Lanes(Index count) : count_(count) {}
  HWY_INLINE VectorOf<T> load(const T* from) const { return load_first(kTag, from, count_); }
  HWY_INLINE void store(VectorOf<T> values, T* to) const { store_first(values, kTag, to, count_); }

 private:
  Index count_;
#endif
  static constexpr hn::ScalableTag<T> kTag{};
};

struct FormatDefaults {
  /// A factor is the sum of this many parts, each of which has words of its own.
  static constexpr int kPlanes = 1;
  /// Whether memory as it is holds the words of the left factor, and of the right one.
  static constexpr bool kLeftIsPlain = false;
  static constexpr bool kRightIsPlain = false;
};

/// A word for each real element.
template <class T>
struct Widened : FormatDefaults {
  using Element = T;
  using Sum = std::conditional_t<std::is_same_v<T, double>, double, float>;
  static constexpr Index kPack = 1;
  static constexpr bool kLeftIsPlain = std::is_same_v<T, Sum>;
  static constexpr bool kRightIsPlain = kLeftIsPlain;

  static HWY_INLINE VectorOf<Sum> along(const T* p, Index count, int /*plane*/ = 0) {
    const hn::ScalableTag<Sum> d;
    if constexpr (kLeftIsPlain) {
      return load_first(d, p, count);
    } else if constexpr (std::is_same_v<T, BFloat16>) {
      const auto bits = load_first(PerWord<std::uint16_t>(), p, count);
      return hn::BitCast(d, hn::ShiftLeft<16>(hn::PromoteTo(PerWord<std::uint32_t>(), bits)));
    } else {
      const auto bits = load_first(PerWord<std::uint16_t>(), p, count);
      return hn::PromoteTo(d, hn::BitCast(PerWord<hwy::float16_t>(), bits));
    }
  }
  static HWY_INLINE VectorOf<Sum> across(const T* p, Index /*stride*/, Index rows, Index count,
                                         int /*plane*/) {
    return along(p, rows > 0 ? count : 0);
  }
};

/// As many elements as fit in a word, bit for bit.
template <class T, class S>
struct Dense : FormatDefaults {
  using Element = T;
  using Sum = S;
  using Bits = hwy::UnsignedFromSize<sizeof(T)>;
  static constexpr Index kPack = sizeof(S) / sizeof(T);
  static constexpr bool kLeftIsPlain = true;

  static HWY_INLINE VectorOf<S> along(const T* p, Index count, int /*plane*/ = 0) {
    return hn::BitCast(hn::ScalableTag<S>(), load_first(hn::ScalableTag<Bits>(), p, count));
  }
  static HWY_INLINE VectorOf<S> across(const T* p, Index stride, Index rows, Index count, int /*plane*/) {
    const auto row = [&](Index r) FAIRSPEED_INLINE_LAMBDA {
      const auto bits = load_first(PerWord<Bits>(), r < rows ? p + r * stride : p, r < rows ? count : 0);
      return hn::PromoteTo(PerWord<std::uint32_t>(), bits);
    };
    auto words = hn::Or(row(0), hn::ShiftLeft<16>(row(kPack / 2)));
    if constexpr (kPack == 4) words = hn::Or3(words, hn::ShiftLeft<8>(row(1)), hn::ShiftLeft<24>(row(3)));
    return hn::BitCast(hn::ScalableTag<S>(), words);
  }
};

using Bf16Pairs = Dense<BFloat16, float>;
using ByteQuads = Dense<std::int8_t, std::int32_t>;

/// For VNNI, whose left factor is unsigned: it is raised by 128.
struct RaisedByteQuads : ByteQuads {
  static constexpr bool kLeftIsPlain = false;

  static HWY_INLINE VectorOf<Sum> raise() {
    return hn::BitCast(hn::ScalableTag<Sum>(), hn::Set(hn::ScalableTag<std::uint8_t>(), 128));
  }
  static HWY_INLINE VectorOf<Sum> along(const Element* p, Index count, int /*plane*/ = 0) {
    return hn::Xor(ByteQuads::along(p, count), raise());
  }
};

/// Two bytes in a word, as 16-bit integers.
struct BytePairs : FormatDefaults {
  using Element = std::int8_t;
  using Sum = std::int32_t;
  static constexpr Index kPack = 2;

  static HWY_INLINE VectorOf<Sum> along(const Element* p, Index count, int /*plane*/ = 0) {
    const hn::ScalableTag<std::int16_t> halves;
    const auto bytes = load_first(hn::Rebind<Element, decltype(halves)>(), p, count);
    return hn::BitCast(hn::ScalableTag<Sum>(), hn::PromoteTo(halves, bytes));
  }
  static HWY_INLINE VectorOf<Sum> across(const Element* p, Index stride, Index rows, Index count,
                                         int /*plane*/) {
    const hn::ScalableTag<Sum> d;
    const auto first = hn::PromoteTo(d, load_first(PerWord<Element>(), p, rows > 0 ? count : 0));
    if (rows < 2) return hn::And(first, hn::Set(d, 0xffff));
    const auto second = hn::PromoteTo(d, load_first(PerWord<Element>(), p + stride, count));
    return hn::OrAnd(hn::ShiftLeft<16>(second), first, hn::Set(d, 0xffff));
  }
};

/// An f16 is exactly the sum of two bf16: its first eight bits, and the rest. Four products of such parts,
/// each exact, make up one of f16, and AMX does them sooner than the vector units do the one.
struct SplitHalves : FormatDefaults {
  using Element = Float16;
  using Sum = float;
  static constexpr Index kPack = 2;
  static constexpr int kPlanes = 2;

  static HWY_INLINE VectorOf<float> along(const Element* p, Index count, int plane) {
    const hn::ScalableTag<std::uint16_t> halves;
    constexpr Index kLanes = kLanesOf<float>;
    const auto lower = hn::BitCast(halves, part(p, count, plane));
    const auto upper = hn::BitCast(halves, part(count > kLanes ? p + kLanes : p, count - kLanes, plane));
    return hn::BitCast(hn::ScalableTag<float>(), hn::ConcatOdd(halves, upper, lower));
  }
  static HWY_INLINE VectorOf<float> across(const Element* p, Index stride, Index rows, Index count,
                                           int plane) {
    const auto first = part(p, rows > 0 ? count : 0, plane);
    const auto second = part(rows > 1 ? p + stride : p, rows > 1 ? count : 0, plane);
    return hn::BitCast(hn::ScalableTag<float>(), hn::Or(hn::ShiftRight<16>(first), second));
  }

 private:
  /// In the upper half of each lane.
  static HWY_INLINE VectorOf<std::uint32_t> part(const Element* p, Index count, int plane) {
    const hn::ScalableTag<std::uint32_t> du;
    const auto whole = Widened<Float16>::along(p, count);
    const auto first = hn::And(hn::BitCast(du, whole), hn::Set(du, 0xffff0000));
    return plane == 0 ? first : hn::BitCast(du, hn::Sub(whole, hn::BitCast(hn::ScalableTag<float>(), first)));
  }
};

/// Turns `count` elements into words, and pads the last vector of them with zeros. Where there are several
/// planes, they take turns by vectors.
template <class F>
HWY_INLINE void pack_left(const typename F::Element* from, Index count, typename F::Sum* HWY_RESTRICT to) {
  constexpr Index kLanes = kLanesOf<typename F::Sum>;
  constexpr Index kWhole = kLanes * F::kPack;
  const auto pack = [&](Index l, Index left) FAIRSPEED_INLINE_LAMBDA {
#pragma GCC unroll 2
    for (int plane = 0; plane < F::kPlanes; ++plane, to += kLanes) {
      hn::Store(F::along(from + l, left, plane), hn::ScalableTag<typename F::Sum>(), to);
    }
  };
  Index l = 0;
  for (; l + kWhole <= count; l += kWhole) pack(l, kWhole);
  if (l < count) pack(l, count - l);
}

/// Where the words of a right factor go: in panels of `width` columns, each row-major.
template <class S>
struct Panels {
  S* first;
  Index width;  ///< A whole number of vectors.
  Index words;  ///< Rows in each plane. Those past the factor's are zero.
  Index apart;  ///< From the start of one panel to that of the next.
};

template <class F>
HWY_NOINLINE void pack_right(const typename F::Element* from, Index stride, Index rows, Index columns,
                             const Panels<typename F::Sum> to) {
  using Bands = cpu::Bands<typename F::Element>;
  const hn::ScalableTag<typename F::Sum> d;
  constexpr Index kLanes = kLanesOf<typename F::Sum>;
  constexpr Index kWords = Bands::kRows / F::kPack;
  const Bands bands(columns, stride);
  for (Index word = 0; word < to.words; word += kWords) {
    const Index left = rows - word * F::kPack;
    const auto* const band = left > 0 ? from + word * F::kPack * stride : from;
    auto* panel = to.first + (word / kLanes * F::kPlanes * kLanes + word % kLanes) * to.width;
    for (Index j = 0, v = 0; j < columns; j += kLanes, v += kLanes) {
      if (v == to.width) {
        v = 0;
        panel += to.apart;
      }
      if (j % (kLineBytes / sizeof *band) == 0) bands.fetch_ahead(band, j);
      const auto pack = [&](Index w, Index height, Index count) FAIRSPEED_INLINE_LAMBDA {
        const auto* const row = band + (height > 0 ? w * F::kPack * stride : 0) + j;
#pragma GCC unroll 2
        for (int plane = 0; plane < F::kPlanes; ++plane) {
          hn::Store(F::across(row, stride, height, count, plane), d,
                    panel + (plane * kLanes + w) * to.width + v);
        }
      };
      if (left >= Bands::kRows && j + kLanes <= columns) {
#pragma GCC unroll 8
        for (Index w = 0; w < kWords; ++w) pack(w, F::kPack, kLanes);
      } else {
        const Index words = std::min(kWords, to.words - word);
#pragma GCC unroll 1
        for (Index w = 0; w < words; ++w) pack(w, left - w * F::kPack, columns - j);
      }
    }
  }
}

}  // namespace fairspeed::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
