// Transforms of panels: kLanes adjacent columns, held as one `Points` a row. The first stage reads from a
// source and the last can write to a sink, so that no sweep over a panel only moves data.
// Included once for each SIMD target.
#if defined(FAIRSPEED_FFT_PANELS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_FFT_PANELS_INL
#undef FAIRSPEED_FFT_PANELS_INL
#else
#define FAIRSPEED_FFT_PANELS_INL
#endif

#include "cpu/fft/lanes-inl.hpp"
#include "cpu/fft/lookahead.hpp"
#include "cpu/fft/stages.hpp"
#include "cpu/runtime/prefetch.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::fft::HWY_NAMESPACE {

/// Streaming stores are fast only if they fill a line at once.
template <class T>
constexpr Index kPanelsOfALine = ceil_div(kLinePoints<T>, kLanes<T>);

/// A gap that keeps the same row of different panels in different cache sets.
constexpr Index padded(Index length) { return length + 1; }

/// A count that is known when compiling. A loop that runs once would still work out all its addresses first.
template <class T>
using OneLine = std::integral_constant<Index, kPanelsOfALine<T>>;

/// `count` panels of `stages.length` rows, one after another.
template <class T, class Count = Index>
struct Panels {
  const Stages<T>& stages;
  Points<T>* rows;
  Count count;
  Index pitch = padded(stages.length);

  Points<T>* panel(Index index) const { return rows + index * pitch; }
};

template <int kRadix, class T, class Count, class Source>
HWY_NOINLINE void first_stage(const Panels<T, Count> panels, const Source source, Lookahead& lookahead) {
  const Index stride = panels.stages.length / kRadix;
  const Index* places = panels.stages.places.data();
  for (Index k = 0; k < stride; ++k) {
    for (Index panel = 0; panel < panels.count; ++panel) {
      Points<T> v[kRadix];
#pragma GCC unroll 8
      for (int q = 0; q < kRadix; ++q) v[q] = source.load(panel, k, q * stride);
      butterfly<kRadix>(v);
      Points<T>* to = panels.panel(panel) + places[k];
#pragma GCC unroll 8
      for (int q = 0; q < kRadix; ++q) to[q] = v[q];
      lookahead.advance<sizeof v>();
    }
  }
}

/// One stage on `count` groups of rows that start `pitch` apart.
template <int kRadix, class T, class Count, class Sink>
HWY_NOINLINE void later_stage(const Stage<T>& stage, const Points<T>* rows, Count count, Index pitch,
                              const Sink sink, Lookahead& lookahead) {
  const Index span = stage.span;
  const std::complex<T>* twiddles = stage.twiddles.data();
  for (Index k = 0; k < span; ++k, twiddles += kRadix - 1) {
    for (Index group = 0; group < count; ++group) {
      const Points<T>* from = rows + group * pitch + k;
      Points<T> v[kRadix];
#pragma GCC unroll 4
      for (int low = 0; low < kRadix / 2; ++low) {
        const int high = low + kRadix / 2;
        const Points<T> a = low == 0 ? from[0] : times(from[low * span], broadcast(twiddles[low - 1]));
        twiddled_pair(a, from[high * span], broadcast(twiddles[high - 1]), v[low], v[high]);
      }
      butterfly<kRadix, 2>(v);
#pragma GCC unroll 8
      for (int q = 0; q < kRadix; ++q) sink.store(group, k, q * span, v[q]);
      lookahead.advance<sizeof v>();
    }
  }
}

template <class T, class Count, class Sink>
HWY_INLINE void run_stage(const Stage<T>& stage, const Points<T>* rows, Count count, Index pitch,
                          const Sink& sink, Lookahead& lookahead) {
  (stage.radix == 8 ? later_stage<8, T, Count, Sink>
                    : later_stage<4, T, Count, Sink>)(stage, rows, count, pitch, sink, lookahead);
}

/// Panels in memory, as a sink. Sources and sinks take a row as `row + offset`, since a butterfly's offsets
/// are the same throughout a stage.
template <class T>
struct InMemory {
  Points<T>* rows;
  Index pitch;

  HWY_INLINE void store(Index panel, Index row, Index offset, Points<T> points) const {
    (rows + panel * pitch + row)[offset] = points;
  }
};

/// Columns of a matrix, as a source. Hardware does not follow their stride, so those outside the caches are
/// prefetched: just ahead, since lines a power of two apart share too few cache sets to wait there.
template <class T, bool kInOrder, bool kPrefetch>
struct FromColumns {
  const std::complex<T>* first;
  Index width;
  Index panels;
  Index ahead = (panels * sizeof(Points<T>) >= 8 * kLineBytes ? 1 : 2) * width;

  HWY_INLINE Points<T> load(Index panel, Index row, Index offset) const {
    const std::complex<T>* from = first + row * width + panel * kLanes<T> + offset * width;
    if constexpr (kPrefetch) prefetch_to_l2(from + ahead, kLanes<T>);
    return load_points<kInOrder>(from);
  }
};

template <class T, bool kStream>
struct ToColumns {
  std::complex<T>* first;
  Index width;

  HWY_INLINE void store(Index panel, Index row, Index offset, Points<T> points) const {
    store_points<kStream>(points, first + row * width + panel * kLanes<T> + offset * width);
  }
};

/// Runs the stages from the second to `last` on `length` rows: depth first, until the rows fit in L1.
template <class T>
void join(const Stages<T>& stages, int last, Points<T>* rows, Index length, Lookahead& lookahead) {
  constexpr Index kCachedRows = (16 << 10) / sizeof(Points<T>);
  const Stage<T>& stage = stages.list[last];
  const Index size = stage.span * stage.radix;
  const Index piece = std::min(length, std::max(size, kCachedRows));
  for (Points<T>* at = rows; at < rows + length; at += piece) {
    if (last > 1) join(stages, last - 1, at, piece, lookahead);
    run_stage(stage, at, piece / size, size, InMemory<T>{at, size}, lookahead);
  }
}

/// Fills the panels with the transforms of the source's columns, but for the last `stages_left` stages.
template <class T, class Count, class Source>
void transform(const Panels<T, Count>& panels, const Source& source, Lookahead& lookahead,
               int stages_left = 0) {
  const Stages<T>& stages = panels.stages;
  const int radix = stages.list.front().radix;
  (radix == 8   ? first_stage<8, T, Count, Source>
   : radix == 4 ? first_stage<4, T, Count, Source>
                : first_stage<2, T, Count, Source>)(panels, source, lookahead);
  const int last = static_cast<int>(stages.list.size()) - 1 - stages_left;
  for (Index i = 0; last > 0 && i < panels.count; ++i) {
    join(stages, last, panels.panel(i), stages.length, lookahead);
  }
}

/// Sends the transforms of the source's columns to the sink, which may be the same memory. The panels are
/// scratch.
template <class T, class Count, class Source, class Sink>
void transform(const Panels<T, Count>& panels, const Source& source, const Sink& sink, Lookahead& lookahead) {
  transform(panels, source, lookahead, 1);
  if (panels.stages.list.size() > 1) {
    return run_stage(panels.stages.list.back(), panels.rows, panels.count, panels.pitch, sink, lookahead);
  }
  for (Index row = 0; row < panels.stages.length; ++row) {
    for (Index i = 0; i < panels.count; ++i) sink.store(i, row, 0, panels.panel(i)[row]);
  }
}

}  // namespace fairspeed::fft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
