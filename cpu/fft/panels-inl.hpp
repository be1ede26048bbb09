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
#include "cpu/fft/stages.hpp"
#include "cpu/runtime/cache_line.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::fft::HWY_NAMESPACE {

constexpr Index kLinePoints = kLineBytes / sizeof(Complex);

/// Into L2, which tracks more misses than L1 and has room for the data to wait.
HWY_INLINE void prefetch(const void* line) { __builtin_prefetch(line, 0, 2); }

/// Keeps memory busy during arithmetic, by prefetching a little of the next input between butterflies.
struct Lookahead {
  const Complex* next = nullptr;
  const Complex* end = nullptr;

  /// Call after work on kRows rows of a panel. Four sweeps over an input fetch one of the same size.
  template <int kRows>
  HWY_INLINE void advance() {
    constexpr Index kPoints = std::max<Index>(kRows * kLanes / 4, kLinePoints);
    if (end - next < kPoints) return;
    for (Index i = 0; i < kPoints; i += kLinePoints) prefetch(next + i);
    next += kPoints;
  }
};

/// `count` panels of `stages.length` rows, one after another.
struct Panels {
  const Stages& stages;
  Points* rows;
  Index count;

  Points* panel(Index index) const { return rows + index * pitch(stages.length); }
  /// The gap keeps the same row of different panels in different cache sets.
  static Index pitch(Index length) { return length + 1; }
};

template <int kRadix, class Source>
HWY_NOINLINE void first_stage(const Panels panels, const Source source, Lookahead& lookahead) {
  const Index stride = panels.stages.length / kRadix;
  const Index pitch = Panels::pitch(panels.stages.length);
  const Index* places = panels.stages.places.data();
  for (Index k = 0; k < stride; ++k) {
    for (Index panel = 0; panel < panels.count; ++panel) {
      Points v[kRadix];
#pragma GCC unroll 8
      for (int q = 0; q < kRadix; ++q) v[q] = source.load(panel, k, q * stride);
      butterfly<kRadix>(v);
      Points* to = panels.rows + panel * pitch + places[k];
#pragma GCC unroll 8
      for (int q = 0; q < kRadix; ++q) to[q] = v[q];
      lookahead.advance<kRadix>();
    }
  }
}

/// One stage on `count` groups of rows that start `pitch` apart.
template <int kRadix, class Sink>
HWY_NOINLINE void later_stage(const Stage& stage, const Points* rows, Index count, Index pitch,
                              const Sink sink, Lookahead& lookahead) {
  const Index span = stage.span;
  const Complex* twiddles = stage.twiddles.data();
  for (Index k = 0; k < span; ++k, twiddles += kRadix - 1) {
    for (Index group = 0; group < count; ++group) {
      const Points* from = rows + group * pitch + k;
      Points v[kRadix];
#pragma GCC unroll 4
      for (int low = 0; low < kRadix / 2; ++low) {
        const int high = low + kRadix / 2;
        const Points a = low == 0 ? from[0] : times(from[low * span], broadcast(twiddles[low - 1]));
        twiddled_pair(a, from[high * span], broadcast(twiddles[high - 1]), v[low], v[high]);
      }
      butterfly<kRadix, 2>(v);
#pragma GCC unroll 8
      for (int q = 0; q < kRadix; ++q) sink.store(group, k, q * span, v[q]);
      lookahead.advance<kRadix>();
    }
  }
}

template <class Sink>
HWY_INLINE void run_stage(const Stage& stage, const Points* rows, Index count, Index pitch, const Sink& sink,
                          Lookahead& lookahead) {
  (stage.radix == 8 ? later_stage<8, Sink> : later_stage<4, Sink>)(stage, rows, count, pitch, sink,
                                                                   lookahead);
}

/// Panels in memory, as a source or a sink. Both take a row as `row + offset`, since a butterfly's offsets
/// are the same throughout a stage.
struct InMemory {
  Points* rows;
  Index pitch;

  HWY_INLINE Points load(Index panel, Index row, Index offset) const {
    return (rows + panel * pitch + row)[offset];
  }
  HWY_INLINE void store(Index panel, Index row, Index offset, Points points) const {
    (rows + panel * pitch + row)[offset] = points;
  }
};

/// Runs the stages from the second to `last` on `length` rows: depth first, until the rows fit in L1.
inline void join(const Stages& stages, int last, Points* rows, Index length, Lookahead& lookahead) {
  constexpr Index kCachedRows = (16 << 10) / sizeof(Points);
  if (last < 1) return;
  const Stage& stage = stages.list[last];
  const Index size = stage.span * stage.radix;
  const Index piece = std::min(length, std::max(size, kCachedRows));
  for (Points* at = rows; at < rows + length; at += piece) {
    join(stages, last - 1, at, piece, lookahead);
    run_stage(stage, at, piece / size, size, InMemory{at, size}, lookahead);
  }
}

/// Fills the panels with the transforms of the source's columns, but for the last `stages_left` stages.
template <class Source>
void transform(const Panels& panels, const Source& source, Lookahead& lookahead, int stages_left = 0) {
  const Stages& stages = panels.stages;
  const int radix = stages.list.front().radix;
  (radix == 8   ? first_stage<8, Source>
   : radix == 4 ? first_stage<4, Source>
                : first_stage<2, Source>)(panels, source, lookahead);
  const int last = static_cast<int>(stages.list.size()) - 1 - stages_left;
  for (Index i = 0; i < panels.count; ++i) join(stages, last, panels.panel(i), stages.length, lookahead);
}

/// Sends the transforms of the source's columns, of 16 rows or more, to the sink. The panels are scratch.
template <class Source, class Sink>
void transform(const Panels& panels, const Source& source, const Sink& sink, Lookahead& lookahead) {
  transform(panels, source, lookahead, 1);
  run_stage(panels.stages.list.back(), panels.rows, panels.count, Panels::pitch(panels.stages.length), sink,
            lookahead);
}

}  // namespace fairspeed::fft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
