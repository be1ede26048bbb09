// A batch of transforms is limited by memory, provided that the arithmetic is free of shuffles and overlaps
// the traffic. So every lane of a vector works on its own short transform, and large outputs bypass the
// caches.
//
// The first step takes as many of the last axes as fit in a core's cache and leave every thread some work.
// Rows that are too long or too few for that are shared. Each axis that is left is one more step, in place.
// Included once for each SIMD target.
#if defined(FAIRSPEED_FFT_PLANNER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_FFT_PLANNER_INL
#undef FAIRSPEED_FFT_PLANNER_INL
#else
#define FAIRSPEED_FFT_PLANNER_INL
#endif

#include "cpu/fft/blocks-inl.hpp"
#include "cpu/fft/draft-inl.hpp"
#include "cpu/fft/shared_rows-inl.hpp"
#include "cpu/fft/untangle-inl.hpp"
#include "cpu/runtime/prefetch.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::fft::HWY_NAMESPACE {

template <class T>
class Planner {
 public:
  using Point = std::complex<T>;

  Planner(const Fft& problem, const Context& context)
      : bits_(complex_bits(problem)),
        real_(problem.is_real()),
        bins_(problem.bins()),
        rows_(problem.batch * problem.rows()),
        draft_(rows_ << bits_.back(), context) {}

  Schedule plan() && {
    const int dims = static_cast<int>(bits_.size());
    int taken = 1;
    if (real_ && bins_ == 1) {
      add_widening();
    } else if (points_of(1) * kPointBytes<T> >= kLeastSharedBytes && !suits_one_thread(1, kMostRowBytes)) {
      SharedRows<T>(draft_, bits_.back(), real_).add_steps(dims == 1);
    } else {
      while (taken < dims && suits_one_thread(taken + 1, kMostSlabBytes)) ++taken;
      add_blocks(std::span(bits_).last(taken), taken == dims);
    }
    for (; taken < dims; ++taken)
      add_columns(bits_[dims - 1 - taken], (points_of(taken) >> bits_.back()) * bins_);
    return std::move(draft_).finish();
  }

 private:
  /// L2 holds such a row, its panels and the next row.
  static constexpr Index kMostRowBytes = 512 << 10;
  /// Even one that overflows L2 into L3 saves a trip through memory.
  static constexpr Index kMostSlabBytes = 2 << 20;

  /// Of the complex transform's axes, the slowest first. Only the last may be 0.
  static std::vector<int> complex_bits(const Fft& problem) {
    std::vector<int> bits = problem.axis_bits();
    bits.erase(std::remove(bits.begin(), bits.end() - 1, 0), bits.end() - 1);
    if (problem.is_real() && problem.n > 1) --bits.back();
    return bits;
  }

  /// In a transform along the last `axes`.
  Index points_of(int axes) const { return Index{1} << std::reduce(bits_.end() - axes, bits_.end()); }

  bool suits_one_thread(int axes, Index most_bytes) const {
    const Index count = draft_.points() / points_of(axes);
    return points_of(axes) * kPointBytes<T> <= most_bytes &&
           10 * count >= 7 * round_up(count, draft_.threads());
  }

  /// Real rows of one point.
  void add_widening() {
    draft_.add(draft_.points(), draft_.run_length(draft_.points(), 1), 0,
               [](Index begin, Index end, const Point* in, Point* out, Points<T>*) {
                 std::copy(reinterpret_cast<const T*>(in) + begin, reinterpret_cast<const T*>(in) + end,
                           out + begin);
               });
  }

  void add_blocks(std::span<const int> axis_bits, bool last_step) {
    const std::shared_ptr<const Blocks<T>> blocks = make_blocks<T>(axis_bits, draft_.context());
    const auto untangler = real_ ? std::make_shared<const Untangler<T>>(axis_bits) : nullptr;
    const Index block = blocks->block();
    const bool stream = draft_.streams(last_step);
    const Index work_size = blocks->work_size(stream && !real_);
    draft_.add(draft_.points(), draft_.run_length(draft_.points(), block),
               work_size + (real_ ? block / kLanes<T> + 1 : 0),
               [=](Index begin, Index end, const Point* in, Point* out, Points<T>* work) HWY_ATTR {
                 Point* cached = stream ? nullptr : out + (untangler ? untangler->place(begin) : begin);
                 Lookahead lookahead(in + begin, in + end, cached);
                 const Index first = std::min({block, end - begin, kMostRowBytes / kPointBytes<T>});
                 prefetch_to_l2(in + begin, first);
                 if (cached != nullptr) prefetch_to_l2(cached, first);
                 blocks->prefetch_tables();
                 if (!untangler)
                   return blocks->run(in + begin, out + begin, end - begin, stream, work, lookahead);
                 auto* packed = reinterpret_cast<Point*>(work + work_size);
                 Outflow<T> flow(out + untangler->place(begin), stream);
                 for (Index at = begin; at < end; at += block) {
                   blocks->run(in + at, packed, std::min(block, end - at), false, work, lookahead);
                   untangler->run(packed, 0, std::min(block, end - at), flow);
                 }
                 flow.finish();
               });
  }

  /// Strips are numbered through all the matrices.
  void add_columns(int bits, Index width) {
    // The rows of half a spectrum are not whole cache lines, so threads contend for those where strips meet.
    const Index strips_of_thread = real_ ? 1 : 4;
    const Index strip_bytes = std::min(kStripBytes, draft_.bytes() / (strips_of_thread * draft_.threads()));
    const auto columns = std::make_shared<const Columns<T>>(bits, width, strip_bytes);
    const Index strips = rows_ * bins_ / columns->points() * columns->strips();
    const bool stream = !draft_.stays_cached();
    draft_.add(strips, std::max<Index>(strips / (16 * draft_.threads()), 1), columns->work_size(),
               [=](Index begin, Index end, const Point*, Point* out, Points<T>* work) HWY_ATTR {
                 Lookahead none;
                 for (Index strip = begin; strip < end; ++strip) {
                   Point* matrix = out + strip / columns->strips() * columns->points();
                   if (!stream) columns->prefetch_strip(matrix, strip % columns->strips());
                   columns->transform_strip(matrix, matrix, strip % columns->strips(), stream, work, none);
                 }
               });
  }

  std::vector<int> bits_;
  bool real_;
  Index bins_;
  Index rows_;  ///< In the whole batch.
  Draft<T> draft_;
};

}  // namespace fairspeed::fft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
