// The transform along any axis but the last: a lane to a column, so nothing is transposed.
// Included once for each SIMD target.
#if defined(FAIRSPEED_FFT_COLUMNS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_FFT_COLUMNS_INL
#undef FAIRSPEED_FFT_COLUMNS_INL
#else
#define FAIRSPEED_FFT_COLUMNS_INL
#endif

#include "cpu/fft/panels-inl.hpp"
#include "cpu/runtime/prefetch.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::fft::HWY_NAMESPACE {

/// Transforms the columns of a matrix of 2^bits rows, a strip of adjacent panels at a time.
template <class T>
class Columns {
 public:
  using Point = std::complex<T>;

  /// A strip holds up to `strip_bytes`, but spans a line at least.
  Columns(int bits, Index width, Index strip_bytes)
      : stages_(bits),
        width_(width),
        panels_(std::max<Index>(std::bit_floor(strip_bytes / (stages_.length * sizeof(Points<T>))),
                                kPanelsOfALine<T>)) {
    panels_ = std::min(panels_, ceil_div(width, kLanes<T>));
  }

  Index points() const { return stages_.length * width_; }
  Index strips() const { return ceil_div(width_, panels_ * kLanes<T>); }
  Index work_size() const { return (panels_ + (width_ % kLanes<T> == 0 ? 0 : 1)) * padded(stages_.length); }

  void prefetch_strip(const Point* in, Index strip) const {
    const Index count = panels_ * kLanes<T>;
    for (Index row = 0; row < stages_.length; ++row) prefetch_to_l2(in + row * width_ + strip * count, count);
  }

  /// `out` may be `in`.
  void transform_strip(const Point* in, Point* out, Index strip, bool stream, Points<T>* work,
                       Lookahead& lookahead) const {
    const Index first = strip * panels_ * kLanes<T>;
    const Index count = std::min(panels_ * kLanes<T>, width_ - first);
    const Index whole = count / kLanes<T> * kLanes<T>;
    if (whole > 0) {
      transform_panels(in + first, out + first, width_, whole / kLanes<T>,
                       stream && width_ % kLinePoints<T> == 0, work, lookahead);
    }
    if (whole == count) return;
    auto* staged = reinterpret_cast<Point*>(work + padded(stages_.length));
    std::fill_n(staged, stages_.length * kLanes<T>, Point());
    copy(in + first + whole, width_, staged, kLanes<T>, count - whole);
    transform_panels(staged, staged, kLanes<T>, 1, false, work, lookahead);
    copy(staged, kLanes<T>, out + first + whole, width_, count - whole);
  }

 private:
  void transform_panels(const Point* in, Point* out, Index width, Index count, bool stream, Points<T>* work,
                        Lookahead& lookahead) const {
    const Panels<T> panels{stages_, work, count};
    const FromColumns<T, false, true> source{in, width, count};
    if (stream) return transform(panels, source, ToColumns<T, true>{out, width}, lookahead);
    transform(panels, source, ToColumns<T, false>{out, width}, lookahead);
  }

  void copy(const Point* from, Index from_width, Point* to, Index to_width, Index columns) const {
    for (Index column = 0; column < columns; ++column) {
      for (Index row = 0; row < stages_.length; ++row)
        to[row * to_width + column] = from[row * from_width + column];
    }
  }

  Stages<T> stages_;
  Index width_;
  Index panels_;  ///< In a strip.
};

}  // namespace fairspeed::fft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
