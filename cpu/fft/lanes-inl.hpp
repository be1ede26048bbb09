// A vector of complex numbers, as one of real parts and one of imaginary parts. Each lane belongs to its own
// transform, so butterflies need no shuffles. `T` is float or double. Included once for each SIMD target.
#if defined(FAIRSPEED_FFT_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_FFT_LANES_INL
#undef FAIRSPEED_FFT_LANES_INL
#else
#define FAIRSPEED_FFT_LANES_INL
#endif

#include <hwy/highway.h>

#include <complex>
#include <numbers>

#include "cpu/runtime/cache_line.hpp"
#include "cpu/runtime/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::fft::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using cpu::HWY_NAMESPACE::transpose;
using cpu::HWY_NAMESPACE::unzip;

template <class T>
using Tag = cpu::HWY_NAMESPACE::LineTag<T>;
template <class T>
using Vector = hn::Vec<Tag<T>>;
template <class T>
constexpr int kLanes = hn::MaxLanes(Tag<T>());
template <class T>
constexpr Index kLinePoints = kLineBytes / sizeof(std::complex<T>);

template <class T>
struct Points {
  Vector<T> re;
  Vector<T> im;
};

template <class T>
HWY_INLINE Points<T> plus(Points<T> a, Points<T> b) {
  return {hn::Add(a.re, b.re), hn::Add(a.im, b.im)};
}
template <class T>
HWY_INLINE Points<T> minus(Points<T> a, Points<T> b) {
  return {hn::Sub(a.re, b.re), hn::Sub(a.im, b.im)};
}
template <class T>
HWY_INLINE Points<T> times(Points<T> a, Points<T> b) {
  return {hn::NegMulAdd(a.im, b.im, hn::Mul(a.re, b.re)), hn::MulAdd(a.im, b.re, hn::Mul(a.re, b.im))};
}
template <class T>
HWY_INLINE Points<T> broadcast(const std::complex<T>& z) {
  return {hn::Set(Tag<T>(), z.real()), hn::Set(Tag<T>(), z.imag())};
}

/// Sets `sum` and `difference` to a + w b and a - w b, in six fused multiply-adds.
template <class T>
HWY_INLINE void twiddled_pair(Points<T> a, Points<T> b, Points<T> w, Points<T>& sum, Points<T>& difference) {
  const auto two = hn::Set(Tag<T>(), 2);
  sum = {hn::NegMulAdd(b.im, w.im, hn::MulAdd(b.re, w.re, a.re)),
         hn::MulAdd(b.im, w.re, hn::MulAdd(b.re, w.im, a.im))};
  difference = {hn::MulSub(two, a.re, sum.re), hn::MulSub(two, a.im, sum.im)};
}

/// The transform of kRadix points, in place. With kDone = 2, its first level has been done: v[q] and
/// v[q + kRadix / 2] hold their sum and difference.
template <int kRadix, int kDone = 1, class T>
HWY_INLINE void butterfly(Points<T>* v) {
  if constexpr (kRadix > kDone) {
    constexpr int kHalf = kRadix / 2;
    Points<T> even[kHalf];
    Points<T> odd[kHalf];
#pragma GCC unroll 4
    for (int k = 0; k < kHalf; ++k) {
      even[k] = v[2 * k];
      odd[k] = v[2 * k + 1];
    }
    butterfly<kHalf, kDone>(even);
    butterfly<kHalf, kDone>(odd);
#pragma GCC unroll 4
    for (int k = 0; k < kHalf; ++k) {
      const int eighths = k * 8 / kRadix;
      const auto [re, im] = even[k];
      if (eighths == 0) {
        v[k] = plus(even[k], odd[k]);
        v[k + kHalf] = minus(even[k], odd[k]);
      } else if (eighths == 2) {
        v[k] = {hn::Add(re, odd[k].im), hn::Sub(im, odd[k].re)};
        v[k + kHalf] = {hn::Sub(re, odd[k].im), hn::Add(im, odd[k].re)};
      } else {
        const auto scale = hn::Set(Tag<T>(), std::numbers::sqrt2_v<T> / 2);
        const auto sum = hn::Add(odd[k].im, odd[k].re);
        const auto gap = hn::Sub(odd[k].im, odd[k].re);
        if (eighths == 1) {
          v[k] = {hn::MulAdd(scale, sum, re), hn::MulAdd(scale, gap, im)};
          v[k + kHalf] = {hn::NegMulAdd(scale, sum, re), hn::NegMulAdd(scale, gap, im)};
        } else {
          v[k] = {hn::MulAdd(scale, gap, re), hn::NegMulAdd(scale, sum, im)};
          v[k + kHalf] = {hn::NegMulAdd(scale, gap, re), hn::MulAdd(scale, sum, im)};
        }
      }
    }
  }
}

/// The place to which `store_points` writes a lane: the order that needs no shuffle across 128-bit blocks.
template <class T>
constexpr int stored_place(int lane) {
  constexpr int kHalf = 8 / sizeof(T);
  return lane / (2 * kHalf) * kHalf + lane % kHalf + lane / kHalf % 2 * kLanes<T> / 2;
}

/// Reads kLanes neighbouring numbers: in order, or else each into the lane that `store_points` puts there.
template <bool kInOrder, class T>
HWY_INLINE Points<T> load_points(const std::complex<T>* from) {
  const Tag<T> tag;
  const auto* parts = reinterpret_cast<const T*>(from);
  Vector<T> v[2] = {hn::LoadU(tag, parts), hn::LoadU(tag, parts + kLanes<T>)};
  if constexpr (kInOrder) {
    unzip<T, 2, 1>(v);
    return {v[0], v[1]};
  } else {
    const Points<T> once{hn::InterleaveLower(tag, v[0], v[1]), hn::InterleaveUpper(tag, v[0], v[1])};
    if constexpr (sizeof(T) == 8) return once;
    return {hn::InterleaveLower(tag, once.re, once.im), hn::InterleaveUpper(tag, once.re, once.im)};
  }
}

/// With `kStream`, the vector goes past the caches, and its place must be aligned.
template <bool kStream, class T>
HWY_INLINE void store(Vector<T> v, void* to) {
  if constexpr (kStream) {
    hn::Stream(v, Tag<T>(), static_cast<T*>(to));
  } else {
    hn::StoreU(v, Tag<T>(), static_cast<T*>(to));
  }
}

template <bool kStream, class T>
HWY_INLINE void store_points(Points<T> points, std::complex<T>* to) {
  store<kStream, T>(hn::InterleaveLower(Tag<T>(), points.re, points.im), to);
  store<kStream, T>(hn::InterleaveUpper(Tag<T>(), points.re, points.im), to + kLanes<T> / 2);
}

/// Copies whole, aligned lines past the caches.
template <class T>
HWY_INLINE void stream_lines(const std::complex<T>* from, Index points, std::complex<T>* to) {
  for (Index i = 0; i < points; i += kLanes<T> / 2) {
    store<true, T>(hn::Load(Tag<T>(), reinterpret_cast<const T*>(from + i)), to + i);
  }
}

}  // namespace fairspeed::fft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
