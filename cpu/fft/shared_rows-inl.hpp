// Rows that are too long or too few for a thread each. All threads take strips of each of two passes.
// Included once for each SIMD target.
#if defined(FAIRSPEED_FFT_SHARED_ROWS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_FFT_SHARED_ROWS_INL
#undef FAIRSPEED_FFT_SHARED_ROWS_INL
#else
#define FAIRSPEED_FFT_SHARED_ROWS_INL
#endif

#include <memory>

#include "cpu/fft/draft-inl.hpp"
#include "cpu/fft/passes-inl.hpp"
#include "cpu/fft/untangle-inl.hpp"
#include "cpu/runtime/prefetch.hpp"
#include "cpu/runtime/topology.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::fft::HWY_NAMESPACE {

template <class T>
class SharedRows {
 public:
  using Point = std::complex<T>;

  /// For rows of 2^bits complex points, each of which may stand for two real ones.
  SharedRows(Draft<T>& draft, int bits, bool real)
      : draft_(draft), bits_(bits), real_(real), rows_(draft.points() >> bits) {}

  void add_steps(bool last_step) {
    const Index n = Index{1} << bits_;
    const bool cached = draft_.stays_cached() && n * kPointBytes<T> <= kKeptThreadBytes;
    const Index round =
        n * std::clamp<Index>(kRoundBytes * draft_.threads() / (n * kPointBytes<T>), 1, rows_);
    // A long row's matrix is wider than high, which lets the first pass read wider strips.
    const int height_bits = cached ? bits_ / 2 : (bits_ - 1) / 2;
    const Index waiting = std::min(draft_.points(), kRoundsAtOnce * round);
    const Context& context = draft_.context();
    const auto shared = std::make_shared<const Shared>(
        Shared{{height_bits, bits_ - height_bits, context},
               cached ? Scratch<Points<T>>() : context.allocate<Points<T>>(waiting / kLanes<T>),
               real_ ? context.allocate<Point>(round + 1) : Scratch<Point>()});
    const auto untangler = real_ ? std::make_shared<const Untangler<T>>(std::span(&bits_, 1)) : nullptr;
    const bool stream = draft_.streams(last_step);
    if (cached) {
      add_cached_passes(shared);
    } else {
      add_first_pass(shared, 0, round);
    }
    for (Index start = 0; start < draft_.points(); start += round) {
      const Index size = std::min(round, draft_.points() - start);
      // The next round's first pass stands between this round's two, so that neither waits for a slow thread.
      const Index next_size = std::min(round, draft_.points() - start - size);
      if (next_size > 0) add_first_pass(shared, start + size, next_size).overlaps = true;
      if (!cached) add_second_pass(shared, start, size).overlaps = next_size > 0;
      if (!real_) continue;
      draft_.add(size, draft_.run_length(size, untangler->chunk()), 0,
                 [=](Index begin, Index end, const Point*, Point* out, Points<T>*) HWY_ATTR {
                   Outflow<T> flow(out + untangler->place(start + begin), stream);
                   untangler->run(shared->packed.data(), begin, end, flow);
                   flow.finish();
                 });
    }
  }

 private:
  /// Long rows go through the shared passes in rounds, of this much for each thread.
  static constexpr Index kRoundBytes = 1 << 20;
  static_assert(kRoundBytes >= kKeptThreadBytes, "rows that stay in the caches are one round");
  /// One round's second pass, the next round between its passes, and the first pass of a third.
  static constexpr Index kRoundsAtOnce = 3;

  /// What the steps have in common.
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

  /// Most of the time goes on cold misses, so each piece first asks for all that it will touch. Panels are
  /// numbered through all the rows.
  void add_cached_passes(const std::shared_ptr<const Shared>& shared) {
    constexpr Index kStep = kPanelsOfALine<T>;
    const Passes<T>& passes = shared->passes;
    const Index work_size = passes.work_size(kStep);
    draft_.add(rows_ * passes.first_panels(), kStep, work_size,
               [shared](Index begin, Index, const Point* in, Point* out, Points<T>* work) HWY_ATTR {
                 const Passes<T>& p = shared->passes;
                 const Index start = begin / p.first_panels() * p.n();
                 const Index panel = begin % p.first_panels();
                 Point* row = shared->output(out, 0) + start;
                 for (Index i = 0; i < p.height(); ++i)
                   prefetch_to_l2(in + start + i * p.width() + panel * kLanes<T>, kStep * kLanes<T>);
                 Lookahead lookahead(row, row + p.n());
                 lookahead.aim(row + panel * kLanes<T> * p.height(), kStep * kLanes<T> * p.height());
                 p.template first<Level::core>(in + start, panel, OneLine<T>(), p.within(row), work,
                                               lookahead);
               });
    draft_.add(rows_ * passes.second_panels(), kStep, work_size,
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
    const Index strip =
        std::clamp<Index>(kStripBytes / passes.height(), 128, 512) / (kLanes<T> * kPointBytes<T>);
    // The signal and the spectrum pass through that cache too, and other guests of a host may share it.
    const bool fits = shared->middle.size() * kLanes<T> * kPointBytes<T> <= cpu::largest_cache_bytes() / 4;
    const auto pass = fits ? &Passes<T>::template first<Level::shared, Index>
                           : &Passes<T>::template first<Level::memory, Index>;
    return draft_.add(size / down, draft_.run_length(size, strip * down) / down, passes.work_size(strip),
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
    return draft_.add(size / along, draft_.run_length(size, kStep * along) / along, passes.work_size(kStep),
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

  Draft<T>& draft_;
  const int bits_;
  const bool real_;
  const Index rows_;
};

}  // namespace fairspeed::fft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
