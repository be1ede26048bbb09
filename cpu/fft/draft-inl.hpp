// A schedule while it is being planned, and the sizes that all its steps go by. Included once for each SIMD
// target.
#if defined(FAIRSPEED_FFT_DRAFT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_FFT_DRAFT_INL
#undef FAIRSPEED_FFT_DRAFT_INL
#else
#define FAIRSPEED_FFT_DRAFT_INL
#endif

#include "cpu/fft/lanes-inl.hpp"
#include "cpu/fft/schedule.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::fft::HWY_NAMESPACE {

/// Less is done sooner than another thread can join in.
inline constexpr Index kLeastSharedBytes = 64 << 10;
inline constexpr Index kLeastThreadBytes = 16 << 10;
/// Two threads' strips stay in L2 while the signal flows through it.
inline constexpr Index kStripBytes = 256 << 10;
/// A smaller output may as well stay in the caches; so may this much for each thread, if it is read again.
inline constexpr Index kLeastStreamedBytes = 4 << 20;
inline constexpr Index kKeptThreadBytes = 1 << 20;

template <class T>
inline constexpr Index kPointBytes = sizeof(std::complex<T>);

template <class T>
class Draft {
 public:
  using Point = std::complex<T>;

  /// For `points` in the whole batch. Two of a real signal count as one.
  Draft(Index points, const Context& context) : context_(context), points_(points) {
    if (bytes() >= kLeastSharedBytes)
      threads_ = std::min<Index>(bytes() / kLeastThreadBytes, context.threads());
  }

  const Context& context() const { return context_; }
  Index points() const { return points_; }
  Index bytes() const { return points_ * kPointBytes<T>; }
  Index threads() const { return threads_; }

  bool stays_cached() const { return bytes() <= kKeptThreadBytes * threads_; }
  bool streams(bool last_step) const { return last_step ? bytes() >= kLeastStreamedBytes : !stays_cached(); }

  /// A thread takes a long run of blocks, since the first is not prefetched, but leaves enough runs to even
  /// out.
  Index run_length(Index points, Index block) const {
    const Index runs = threads_ == 1 ? 1 : 4 * threads_;
    return round_up(std::clamp(points / runs, block, std::max((1 << 20) / kPointBytes<T>, 16 * block)),
                    block);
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

  Schedule finish() && { return {std::move(steps_), static_cast<int>(threads_), context_}; }

 private:
  const Context& context_;
  Index points_;
  Index threads_ = 1;
  std::vector<Step> steps_;
};

}  // namespace fairspeed::fft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
