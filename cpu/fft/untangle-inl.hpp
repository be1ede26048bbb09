// A real signal is transformed as a complex one of half its length, with the even points as real parts and
// the odd as imaginary. A last step takes the two spectra apart and joins them. Included once for each SIMD
// target.
#if defined(FAIRSPEED_FFT_UNTANGLE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_FFT_UNTANGLE_INL
#undef FAIRSPEED_FFT_UNTANGLE_INL
#else
#define FAIRSPEED_FFT_UNTANGLE_INL
#endif

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <tuple>
#include <vector>

#include "cpu/fft/lanes-inl.hpp"
#include "cpu/fft/roots.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::fft::HWY_NAMESPACE {

/// Writes consecutive points. Rows of half a spectrum are not aligned, so those that are to bypass the caches
/// are first gathered into whole lines.
template <class T>
class Outflow {
 public:
  using Point = std::complex<T>;
  /// The most that may be written to `room` at once, but for one point.
  static constexpr Index kChunk = 256;

  Outflow(Point* to, bool stream)
      : stream_(stream),
        skipped_(stream ? reinterpret_cast<std::uintptr_t>(to) / sizeof(Point) % kLinePoints<T> : 0),
        held_(skipped_),
        to_(to - skipped_) {}

  HWY_INLINE Point* room() { return (stream_ ? staged() : to_) + held_; }

  HWY_INLINE void commit(Index count) {
    held_ += count;
    if (!stream_ || held_ < kChunk / 2) return;
    const Index first = round_up(skipped_, kLinePoints<T>);
    const Index whole = held_ & -kLinePoints<T>;
    if (skipped_ > 0) std::copy(staged() + skipped_, staged() + first, to_ + skipped_);
    stream_lines(staged() + first, whole - first, to_ + first);
    std::memcpy(parts_, staged() + whole, kLineBytes);
    skipped_ = 0;
    held_ -= whole;
    to_ += whole;
  }

  void finish() {
    if (stream_) std::copy(staged() + skipped_, staged() + held_, to_ + skipped_);
  }

 private:
  Point* staged() { return reinterpret_cast<Point*>(parts_); }

  alignas(kLineBytes) T parts_[2 * (2 * kChunk)];
  bool stream_;
  Index skipped_;  ///< Points of the first line that are someone else's.
  Index held_;
  Point* to_;
};

template <class T>
class Untangler {
 public:
  using Point = std::complex<T>;

  /// For the axes that the packed transform took, the slowest first.
  explicit Untangler(std::span<const int> axis_bits)
      : bits_(axis_bits.back()), m_(Index{1} << bits_), chunk_(std::min(m_, Outflow<T>::kChunk)) {
    int shift = 0;
    for (std::size_t axis = 1; axis < axis_bits.size(); ++axis) {
      const int bits = axis_bits[axis_bits.size() - 1 - axis];
      row_masks_.at(axis - 1) = ((Index{1} << bits) - 1) << shift;
      shift += bits;
    }
    for (Index k = 0; k < chunk_; ++k) {
      const Point factor = root_of_unity<T>(k, 2 * m_) * Point(0, -0.5);
      for (const int part : {0, 1}) {
        factors_re_[2 * k + part] = factor.real();
        factors_im_[2 * k + part] = part == 0 ? -factor.imag() : factor.imag();
      }
    }
    for (Index k = 0; k < m_; k += chunk_) chunk_factors_.push_back(root_of_unity<T>(k, 2 * m_));
  }

  /// The least that `run` takes.
  Index chunk() const { return chunk_; }
  /// Where a point of the packed spectra goes, in rows that are one longer.
  Index place(Index point) const { return point + (point >> bits_); }

  /// Sends the points from `begin` to `end` on their way. One point past the last transform is read.
  void run(const Point* packed, Index begin, Index end, Outflow<T>& flow) const {
    constexpr int kMost = kLanes<T> / 2;
    if (m_ > chunk_) return run_chunks(packed, begin, end, flow);
    if (m_ >= kMost) return run_rows<kMost>(packed, begin, end, flow);
    if (m_ == 1) return run_rows<1>(packed, begin, end, flow);
    if (m_ == 2) return run_rows<std::min(2, kMost)>(packed, begin, end, flow);
    run_rows<std::min(4, kMost)>(packed, begin, end, flow);
  }

 private:
  /// The bits of a row's number that each of the other axes has.
  using RowMasks = std::array<Index, 2>;

  /// Rows of one chunk. A vector holds kCount points.
  template <int kCount>
  void run_rows(const Point* packed, Index begin, Index end, Outflow<T>& flow) const {
    const Index m = kCount < kLanes<T> / 2 ? kCount : m_;
    const RowMasks masks = row_masks_;
    const Index step = ceil_div(Outflow<T>::kChunk / 2, m + 1);
    const Index last = end >> bits_;
    for (Index row = begin >> bits_; row < last;) {
      const Index count = std::min(step, last - row);
      Point* to = flow.room();
      for (const Index stop = row + count; row < stop; ++row, to += m + 1) {
        const Point* mirror = packed + mirror_of(row, masks) * m;
        combine<kCount, false>(packed + row * m, mirror + m, m, {}, to);
        std::tie(to[0], to[m]) = ends_of(packed[row * m], *mirror);
      }
      flow.commit(count * (m + 1));
    }
  }

  void run_chunks(const Point* packed, Index begin, Index end, Outflow<T>& flow) const {
    constexpr Index kChunk = Outflow<T>::kChunk;
    for (Index at = begin; at < end; at += kChunk) {
      const Index first = at & (m_ - 1);
      const Point* mirror = packed + mirror_of(at >> bits_, row_masks_) * m_;
      Point* to = flow.room();
      combine<kLanes<T> / 2, true>(packed + at, mirror + m_ - first, kChunk, chunk_factors_[first / kChunk],
                                   to);
      const bool is_last = first + kChunk == m_;
      if (first == 0) to[0] = ends_of(packed[at], *mirror).first;
      if (is_last) to[kChunk] = ends_of(packed[at - first], *mirror).second;
      flow.commit(kChunk + (is_last ? 1 : 0));
    }
  }

  /// The row whose frequencies along the other axes are the negatives of this one's.
  HWY_INLINE static Index mirror_of(Index row, const RowMasks& masks) {
    for (const Index mask : masks) row = (row & ~mask) | (-(row & mask) & mask);
    return row;
  }

  /// With a = Z[k] and b = conj Z[-k], X[k] = (a + b) / 2 - i w^k (a - b) / 2.
  template <int kCount, bool kHasFactor>
  HWY_INLINE void combine(const Point* forwards, const Point* backwards, Index count, Point factor,
                          Point* to) const {
    const hn::CappedTag<T, 2 * kCount> tag;
    const auto conjugate = hn::OddEven(hn::Set(tag, -1), hn::Set(tag, 1));
    const auto factor_re = hn::Set(tag, factor.real());
    const auto factor_im = hn::Mul(hn::Set(tag, -factor.imag()), conjugate);
    for (Index k = 0; k < count; k += kCount) {
      const auto a = hn::LoadU(tag, reinterpret_cast<const T*>(forwards + k));
      const auto reversed = hn::LoadU(tag, reinterpret_cast<const T*>(backwards - k - kCount + 1));
      const auto b = hn::Reverse2(tag, hn::Reverse(tag, reversed));
      auto gap = hn::NegMulAdd(b, conjugate, a);
      if constexpr (kHasFactor) gap = hn::MulAdd(hn::Reverse2(tag, gap), factor_im, hn::Mul(gap, factor_re));
      const auto mean = hn::Mul(hn::MulAdd(b, conjugate, a), hn::Set(tag, 0.5));
      hn::StoreU(hn::MulAdd(hn::Reverse2(tag, gap), hn::Load(tag, factors_im_ + 2 * k),
                            hn::MulAdd(gap, hn::Load(tag, factors_re_ + 2 * k), mean)),
                 tag, reinterpret_cast<T*>(to + k));
    }
  }

  /// Both ends of a row come from its first point and its mirror's.
  HWY_INLINE static std::pair<Point, Point> ends_of(Point a, Point b) {
    const Point even = (a + std::conj(b)) * T{0.5};
    const Point odd = Point(a.imag() + b.imag(), b.real() - a.real()) * T{0.5};
    return {even + odd, even - odd};
  }

  int bits_;
  Index m_;  ///< Points in a packed row.
  Index chunk_;
  RowMasks row_masks_{};
  /// -i w^k / 2 is the product of a factor for its chunk and one within it, so no table is as long as a row.
  std::vector<Point> chunk_factors_;
  alignas(kLineBytes) T factors_re_[2 * Outflow<T>::kChunk];
  alignas(kLineBytes) T factors_im_[2 * Outflow<T>::kChunk];
};

}  // namespace fairspeed::fft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
