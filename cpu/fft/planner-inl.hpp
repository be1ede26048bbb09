// A batch of transforms is limited by memory, provided that the arithmetic is free of shuffles and overlaps
// the traffic. So every lane of a vector works on its own short transform, and large outputs bypass the
// caches.
//
// The first step takes as many of the last axes as fit in a core's cache and leave every thread some work.
// Rows that are too long or too few for that are shared: all threads take a strip of each of two passes. Each
// axis that is left is one more step, in place. Included once for each SIMD target.
#if defined(FAIRSPEED_FFT_PLANNER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_FFT_PLANNER_INL
#undef FAIRSPEED_FFT_PLANNER_INL
#else
#define FAIRSPEED_FFT_PLANNER_INL
#endif

#include "cpu/fft/blocks-inl.hpp"
#include "cpu/fft/schedule.hpp"
#include "cpu/fft/untangle-inl.hpp"
#include "cpu/runtime/prefetch.hpp"
#include "cpu/runtime/topology.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::fft::HWY_NAMESPACE {

template <class T>
class Planner {
 public:
  using Point = std::complex<T>;

  Planner(const Fft& problem, const Context& context)
      : context_(context),
        bits_(problem.axis_bits()),
        real_(problem.is_real()),
        bins_(problem.bins()),
        rows_(problem.batch * problem.rows()) {
    bits_.erase(std::remove(bits_.begin(), bits_.end() - 1, 0), bits_.end() - 1);
    if (real_ && problem.n > 1) --bits_.back();
    points_ = rows_ << bits_.back();
    if (bytes(points_) >= kLeastSharedBytes)
      threads_ = std::min<Index>(bytes(points_) / kLeastThreadBytes, context.threads());
  }

  Schedule plan() && {
    const int dims = static_cast<int>(bits_.size());
    int taken = 1;
    if (real_ && bins_ == 1) {
      add_widening();
    } else if (bytes(points_of(1)) >= kLeastSharedBytes && !suits_one_thread(1, kMostRowBytes)) {
      add_shared_rows();
    } else {
      while (taken < dims && suits_one_thread(taken + 1, kMostSlabBytes)) ++taken;
      add_blocks(std::span(bits_).last(taken), taken == dims);
    }
    for (; taken < dims; ++taken)
      add_columns(bits_[dims - 1 - taken], (points_of(taken) >> bits_.back()) * bins_);
    return {std::move(steps_), static_cast<int>(threads_), context_};
  }

 private:
  /// Less is done sooner than another thread can join in.
  static constexpr Index kLeastSharedBytes = 64 << 10;
  static constexpr Index kLeastThreadBytes = 16 << 10;
  /// L2 holds such a row, its panels and the next row.
  static constexpr Index kMostRowBytes = 512 << 10;
  /// Even one that overflows L2 into L3 saves a trip through memory.
  static constexpr Index kMostSlabBytes = 2 << 20;
  /// Two threads' strips stay in L2 while the signal flows through it.
  static constexpr Index kStripBytes = 256 << 10;
  /// A smaller output may as well stay in the caches; so may this much for each thread, if it is read again.
  static constexpr Index kLeastStreamedBytes = 4 << 20;
  static constexpr Index kKeptThreadBytes = 1 << 20;
  /// Long rows go through the shared passes in rounds, of this much for each thread.
  static constexpr Index kRoundBytes = 1 << 20;
  static_assert(kRoundBytes >= kKeptThreadBytes, "rows that stay in the caches are one round");
  /// One round's second pass, the next round between its passes, and the first pass of a third.
  static constexpr Index kRoundsAtOnce = 3;

  static Index bytes(Index points) { return points * Index{sizeof(Point)}; }
  static Index points_in(Index bytes) { return bytes / Index{sizeof(Point)}; }

  /// In a transform along the last `axes`.
  Index points_of(int axes) const { return Index{1} << std::reduce(bits_.end() - axes, bits_.end()); }

  bool suits_one_thread(int axes, Index most_bytes) const {
    const Index count = points_ / points_of(axes);
    return bytes(points_of(axes)) <= most_bytes && 10 * count >= 7 * round_up(count, threads_);
  }

  bool stays_cached() const { return bytes(points_) <= kKeptThreadBytes * threads_; }
  bool streams(bool last_step) const {
    return last_step ? bytes(points_) >= kLeastStreamedBytes : !stays_cached();
  }

  /// A thread takes a long run of blocks, since the first is not prefetched, but leaves enough runs to even
  /// out.
  Index run_length(Index points, Index block) const {
    const Index runs = threads_ == 1 ? 1 : 4 * threads_;
    return round_up(std::clamp(points / runs, block, std::max(points_in(1 << 20), 16 * block)), block);
  }

  /// A step that calls `body(begin, end, signal, spectrum, work)` for runs of `count` items.
  template <class Body>
  Step& add(Index count, Index run, Index work_size, Body body) {
    steps_.push_back({ceil_div(count, run), work_size * Index{sizeof(Points<T>)},
                      [=](Index piece, const void* signal, void* spectrum, void* work) {
                        body(piece * run, std::min(piece * run + run, count),
                             static_cast<const Point*>(signal), static_cast<Point*>(spectrum),
                             static_cast<Points<T>*>(work));
                      }});
    return steps_.back();
  }

  /// Real rows of one point.
  void add_widening() {
    add(points_, run_length(points_, 1), 0,
        [](Index begin, Index end, const Point* in, Point* out, Points<T>*) {
          std::copy(reinterpret_cast<const T*>(in) + begin, reinterpret_cast<const T*>(in) + end,
                    out + begin);
        });
  }

  void add_blocks(std::span<const int> axis_bits, bool last_step) {
    const std::shared_ptr<const Blocks<T>> blocks = make_blocks<T>(axis_bits, context_);
    const auto untangler = real_ ? std::make_shared<const Untangler<T>>(axis_bits) : nullptr;
    const Index block = blocks->block();
    const bool stream = streams(last_step);
    const Index work_size = blocks->work_size(stream && !real_);
    add(points_, run_length(points_, block), work_size + (real_ ? block / kLanes<T> + 1 : 0),
        [=](Index begin, Index end, const Point* in, Point* out, Points<T>* work) HWY_ATTR {
          Point* cached = stream ? nullptr : out + (untangler ? untangler->place(begin) : begin);
          Lookahead lookahead(in + begin, in + end, cached);
          const Index first = std::min({block, end - begin, points_in(kMostRowBytes)});
          prefetch_to_l2(in + begin, first);
          if (cached != nullptr) prefetch_to_l2(cached, first);
          blocks->prefetch_tables();
          if (!untangler) return blocks->run(in + begin, out + begin, end - begin, stream, work, lookahead);
          auto* packed = reinterpret_cast<Point*>(work + work_size);
          Outflow<T> flow(out + untangler->place(begin), stream);
          for (Index at = begin; at < end; at += block) {
            blocks->run(in + at, packed, std::min(block, end - at), false, work, lookahead);
            untangler->run(packed, 0, std::min(block, end - at), flow);
          }
          flow.finish();
        });
  }

  /// What the steps of shared rows have in common.
  struct Shared {
    Passes<T> passes;
    Scratch<Points<T>> middle;  ///< Only for rows that do not stay in the caches.
    Scratch<Point> packed;      ///< Only for a real signal.

    /// Where the round that starts at `start` waits between the passes.
    Points<T>* waiting(Index start) const { return middle.data() + start / kLanes<T> % middle.size(); }
    /// Where the passes leave the round that starts at `start`.
    Point* output(Point* spectrum, Index start) const {
      return packed.size() > 0 ? packed.data() : spectrum + start;
    }
  };

  void add_shared_rows() {
    const int bits = bits_.back();
    const Index n = points_of(1);
    const bool cached = stays_cached() && bytes(n) <= kKeptThreadBytes;
    const Index round = n * std::clamp<Index>(kRoundBytes * threads_ / bytes(n), 1, rows_);
    // A long row's matrix is wider than high, which lets the first pass read wider strips.
    const int height_bits = cached ? bits / 2 : (bits - 1) / 2;
    const Index waiting = std::min(points_, kRoundsAtOnce * round);
    const auto shared = std::make_shared<const Shared>(
        Shared{{height_bits, bits - height_bits, context_},
               cached ? Scratch<Points<T>>() : context_.allocate<Points<T>>(waiting / kLanes<T>),
               real_ ? context_.allocate<Point>(round + 1) : Scratch<Point>()});
    const auto untangler = real_ ? std::make_shared<const Untangler<T>>(std::span(bits_).last(1)) : nullptr;
    const bool stream = streams(bits_.size() == 1);
    if (cached) {
      add_cached_passes(shared);
    } else {
      add_first_pass(shared, 0, round);
    }
    for (Index start = 0; start < points_; start += round) {
      const Index size = std::min(round, points_ - start);
      // The next round's first pass stands between this round's two, so that neither waits for a slow thread.
      const Index next_size = std::min(round, points_ - start - size);
      if (next_size > 0) add_first_pass(shared, start + size, next_size).overlaps = true;
      if (!cached) add_second_pass(shared, start, size).overlaps = next_size > 0;
      if (!real_) continue;
      add(size, run_length(size, untangler->chunk()), 0,
          [=](Index begin, Index end, const Point*, Point* out, Points<T>*) HWY_ATTR {
            Outflow<T> flow(out + untangler->place(start + begin), stream);
            untangler->run(shared->packed.data(), begin, end, flow);
            flow.finish();
          });
    }
  }

  /// Most of the time goes on cold misses, so each piece first asks for all that it will touch. Panels are
  /// numbered through all the rows.
  void add_cached_passes(const std::shared_ptr<const Shared>& shared) {
    constexpr Index kStep = kPanelsOfALine<T>;
    const Passes<T>& passes = shared->passes;
    const Index work_size = passes.work_size(kStep);
    add(rows_ * passes.first_panels(), kStep, work_size,
        [shared](Index begin, Index, const Point* in, Point* out, Points<T>* work) HWY_ATTR {
          const Passes<T>& p = shared->passes;
          const Index start = begin / p.first_panels() * p.n();
          const Index panel = begin % p.first_panels();
          Point* row = shared->output(out, 0) + start;
          for (Index i = 0; i < p.height(); ++i)
            prefetch_to_l2(in + start + i * p.width() + panel * kLanes<T>, kStep * kLanes<T>);
          Lookahead lookahead(row, row + p.n());
          lookahead.aim(row + panel * kLanes<T> * p.height(), kStep * kLanes<T> * p.height());
          p.template first<Level::core>(in + start, panel, OneLine<T>(), p.within(row), work, lookahead);
        });
    add(rows_ * passes.second_panels(), kStep, work_size,
        [shared](Index begin, Index, const Point*, Point* out, Points<T>* work) HWY_ATTR {
          const Passes<T>& p = shared->passes;
          const Index panel = begin % p.second_panels();
          Point* row = shared->output(out, 0) + begin / p.second_panels() * p.n();
          p.prefetch_factors(panel, kStep);
          for (Index i = 0; i < p.width(); ++i) prefetch_to_l2(p.within(row).at(panel, i), kStep);
          Lookahead none;
          p.second(p.within(row), panel, row, false, work, none);
        });
  }

  /// In both passes, panels are numbered through all the rows of a round.
  Step& add_first_pass(const std::shared_ptr<const Shared>& shared, Index start, Index size) {
    const Passes<T>& passes = shared->passes;
    const Index down = kLanes<T> * passes.height();
    const Index strip = std::clamp<Index>(kStripBytes / passes.height(), 128, 512) / bytes(kLanes<T>);
    // The signal and the spectrum pass through that cache too, and other guests of a host may share it.
    const bool fits = bytes(shared->middle.size() * kLanes<T>) <= cpu::largest_cache_bytes() / 4;
    const auto pass = fits ? &Passes<T>::template first<Level::shared, Index>
                           : &Passes<T>::template first<Level::memory, Index>;
    return add(size / down, run_length(size, strip * down) / down, passes.work_size(strip),
               [=](Index begin, Index end, const Point* in, Point*, Points<T>* work) HWY_ATTR {
                 const Passes<T>& p = shared->passes;
                 Lookahead none;
                 for (Index panel = begin; panel < end; panel += strip) {
                   const Index row = panel / p.first_panels() * p.n();
                   (p.*pass)(in + start + row, panel % p.first_panels(), strip,
                             p.apart(shared->waiting(start) + row / kLanes<T>), work, none);
                 }
               });
  }

  Step& add_second_pass(const std::shared_ptr<const Shared>& shared, Index start, Index size) {
    constexpr Index kStep = kPanelsOfALine<T>;
    const Passes<T>& passes = shared->passes;
    const Index along = kLanes<T> * passes.width();
    return add(size / along, run_length(size, kStep * along) / along, passes.work_size(kStep),
               [=](Index begin, Index end, const Point*, Point* out, Points<T>* work) HWY_ATTR {
                 const Passes<T>& p = shared->passes;
                 Points<T>* middle = shared->waiting(start);
                 Lookahead lookahead(middle + begin * p.width(), middle + end * p.width());
                 for (Index panel = begin; panel < end; panel += kStep) {
                   const Index row = panel / p.second_panels() * p.n();
                   lookahead.aim(middle + (panel + kStep) * p.width(), kStep * p.width());
                   p.second(p.apart(middle + row / kLanes<T>), panel % p.second_panels(),
                            shared->output(out, start) + row, true, work, lookahead);
                 }
               });
  }

  /// Strips are numbered through all the matrices.
  void add_columns(int bits, Index width) {
    // The rows of half a spectrum are not whole cache lines, so threads contend for those where strips meet.
    const Index strips_of_thread = real_ ? 1 : 4;
    const Index strip_bytes = std::min(kStripBytes, bytes(points_) / (strips_of_thread * threads_));
    const auto columns = std::make_shared<const Columns<T>>(bits, width, strip_bytes);
    const Index strips = rows_ * bins_ / columns->points() * columns->strips();
    const bool stream = !stays_cached();
    add(strips, std::max<Index>(strips / (16 * threads_), 1), columns->work_size(),
        [=](Index begin, Index end, const Point*, Point* out, Points<T>* work) HWY_ATTR {
          Lookahead none;
          for (Index strip = begin; strip < end; ++strip) {
            Point* matrix = out + strip / columns->strips() * columns->points();
            if (!stream) columns->prefetch_strip(matrix, strip % columns->strips());
            columns->transform_strip(matrix, matrix, strip % columns->strips(), stream, work, none);
          }
        });
  }

  const Context& context_;
  std::vector<int> bits_;  ///< Of the complex transform's axes, the slowest first. Only the last may be 0.
  bool real_;
  Index bins_;
  Index rows_;        ///< In the whole batch.
  Index points_ = 0;  ///< Likewise. Two of a real signal count as one.
  Index threads_ = 1;
  std::vector<Step> steps_;
};

}  // namespace fairspeed::fft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
