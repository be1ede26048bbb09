// One long transform as two passes of short ones (Bailey, "FFTs in external or hierarchical memory", 1990).
// The signal is a matrix of `height` rows. The first pass transforms its columns and transposes them into
// panels; the second applies the twiddle factors, and transforms those. Included once for each SIMD target.
#if defined(FAIRSPEED_FFT_PASSES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_FFT_PASSES_INL
#undef FAIRSPEED_FFT_PASSES_INL
#else
#define FAIRSPEED_FFT_PASSES_INL
#endif

#include "common/core/contender.hpp"
#include "cpu/fft/panels-inl.hpp"
#include "cpu/runtime/prefetch.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::fft::HWY_NAMESPACE {

/// Where the panels wait between the passes: in a core's own cache, in the one that cores share, or in
/// memory.
enum class Level { core, shared, memory };

/// The panels between the passes.
template <class T>
struct Middle {
  Points<T>* first;
  Index panel_pitch;
  Index row_pitch;

  HWY_INLINE Points<T>* at(Index panel, Index row) const {
    return first + panel * panel_pitch + row * row_pitch;
  }
};

/// The first pass's panels, times their twiddle factors. A factor is that of the lane times that of the
/// panel, so the tables are a small part of the signal's size.
template <class T>
struct TwiddledPanels {
  Middle<T> middle;
  const Points<T>* lane_factors;
  const std::complex<T>* panel_factors;
  Index length;

  HWY_INLINE Points<T> load(Index panel, Index row, Index offset) const {
    return times(
        middle.at(panel, row)[offset * middle.row_pitch],
        times((lane_factors + row)[offset], broadcast((panel_factors + panel * length + row)[offset])));
  }
};

template <class T>
class Passes {
 public:
  using Point = std::complex<T>;
  /// Both sides of the matrix must span a vector.
  static constexpr int kLeastBits = 8;

  Passes(int height_bits, int width_bits, const Context& context)
      : down_(height_bits),
        along_(width_bits),
        lane_factors_(context.allocate<Points<T>>(width())),
        panel_factors_(context.allocate<Point>(second_panels() * width())) {
    auto* lanes = reinterpret_cast<T*>(lane_factors_.data());
    for (Index row = 0; row < width(); ++row, lanes += 2 * kLanes<T>) {
      for (int lane = 0; lane < kLanes<T>; ++lane) {
        const Point factor = root_of_unity<T>(row * stored_place<T>(lane), n());
        lanes[lane] = factor.real();
        lanes[kLanes<T> + lane] = factor.imag();
      }
    }
    parallel_for(second_panels(), [&](Index panel) {
      for (Index row = 0; row < width(); ++row) {
        panel_factors_.data()[panel * width() + row] = root_of_unity<T>(row * panel * kLanes<T>, n());
      }
    });
  }

  Index n() const { return height() * width(); }
  Index height() const { return down_.length; }
  Index width() const { return along_.length; }
  Index first_panels() const { return width() / kLanes<T>; }
  Index second_panels() const { return height() / kLanes<T>; }
  /// How many `Points` of `work` the passes need, if the first takes `count` panels at a time.
  Index work_size(Index count) const {
    return std::max(count * padded(height()), kPanelsOfALine<T> * padded(width()));
  }

  /// Each panel in one piece, in scratch memory of a transform's size.
  Middle<T> apart(Points<T>* scratch) const { return {scratch, width(), 1}; }
  /// Each panel where its part of the spectrum will be, which touches no other memory.
  Middle<T> within(Point* spectrum) const {
    return {reinterpret_cast<Points<T>*>(spectrum), 1, second_panels()};
  }

  /// Takes `count` of the signal's panels to `middle`.
  template <Level kLevel, class Count>
  void first(const Point* signal, Index panel, Count count, Middle<T> middle, Points<T>* work,
             Lookahead& lookahead) const {
    const Panels<T, Count> panels{down_, work, count};
    const FromColumns<T, true, kLevel != Level::core> source{signal + panel * kLanes<T>, width(), count};
    transform(panels, source, lookahead);
    for (Index to = 0; to < second_panels(); ++to) {
      for (Index i = 0; i < count; ++i) {
        const Index row = (panel + i) * kLanes<T>;
        if constexpr (kLevel == Level::shared) prefetch_to_l2(middle.at(to + 1, row), kLanes<T>);
        turn<kLevel == Level::memory>(panels.panel(i) + to * kLanes<T>, middle.at(to, row), middle.row_pitch);
      }
    }
  }

  /// Takes kPanelsOfALine of the panels of `middle` to the spectrum.
  void second(Middle<T> middle, Index panel, Point* spectrum, bool stream, Points<T>* work,
              Lookahead& lookahead) const {
    middle.first = middle.at(panel, 0);
    const TwiddledPanels<T> source{middle, lane_factors_.data(), panel_factors_.data() + panel * width(),
                                   width()};
    const Panels<T, OneLine<T>> panels{along_, work, {}};
    Point* to = spectrum + panel * kLanes<T>;
    if (stream) return transform(panels, source, ToColumns<T, true>{to, height()}, lookahead);
    transform(panels, source, ToColumns<T, false>{to, height()}, lookahead);
  }

  /// The tables that `second` needs for `count` panels.
  void prefetch_factors(Index panel, Index count) const {
    prefetch_to_l2(lane_factors_.data(), width());
    prefetch_to_l2(panel_factors_.data() + panel * width(), count * width());
  }

 private:
  /// Transposes kLanes rows, and leaves the lanes in the order that `store_points` wants.
  template <bool kStream>
  HWY_INLINE static void turn(const Points<T>* from, Points<T>* to, Index pitch) {
    Vector<T> re[kLanes<T>];
    Vector<T> im[kLanes<T>];
    constexpr int kRounds = std::countr_zero(unsigned{kLanes<T>});
#pragma GCC unroll 16
    for (int i = 0; i < kLanes<T>; ++i) re[i] = from[stored_place<T>(i)].re;
    unzip<T, kLanes<T>, kRounds>(re);
#pragma GCC unroll 16
    for (int i = 0; i < kLanes<T>; ++i) im[i] = from[stored_place<T>(i)].im;
    unzip<T, kLanes<T>, kRounds>(im);
#pragma GCC unroll 16
    for (int i = 0; i < kLanes<T>; ++i, to += pitch) {
      store<kStream, T>(re[i], &to->re);
      store<kStream, T>(im[i], &to->im);
    }
  }

  Stages<T> down_;
  Stages<T> along_;
  Scratch<Points<T>> lane_factors_;
  Scratch<Point> panel_factors_;
};

}  // namespace fairspeed::fft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
