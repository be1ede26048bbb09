// Complex transforms that one thread takes from start to end in its cache, so that they cross memory once.
// Included once for each SIMD target.
#if defined(FAIRSPEED_FFT_BLOCKS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_FFT_BLOCKS_INL
#undef FAIRSPEED_FFT_BLOCKS_INL
#else
#define FAIRSPEED_FFT_BLOCKS_INL
#endif

#include <memory>
#include <numeric>
#include <span>

#include "cpu/fft/columns-inl.hpp"
#include "cpu/fft/passes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::fft::HWY_NAMESPACE {

template <class T>
class Blocks {
 public:
  using Point = std::complex<T>;

  virtual ~Blocks() = default;
  /// The points that are best taken together: a whole number of transforms.
  virtual Index block() const = 0;
  virtual Index work_size(bool stream) const = 0;
  /// Takes any whole number of transforms. `out` is aligned to a line, and `stream` sends it past the caches.
  virtual void run(const Point* in, Point* out, Index points, bool stream, Points<T>* work,
                   Lookahead& lookahead) const = 0;
  /// Starts to fetch the larger tables.
  virtual void prefetch_tables() const {}
};

/// Transforms of fewer than 2^Passes::kLeastBits points, in any number of dimensions: a lane to each.
template <class T>
class LaneEach final : public Blocks<T> {
 public:
  using Point = std::complex<T>;

  explicit LaneEach(std::span<const int> axis_bits) {
    for (const int bits : axis_bits) {
      if (bits > 0) n_ *= axes_.emplace_back(bits).length;
    }
  }

  Index block() const override { return std::max<Index>(kLanes<T> * n_, kLeastBytes / sizeof(Point)); }
  Index work_size(bool /*stream*/) const override { return 2 * n_; }

  void run(const Point* in, Point* out, Index points, bool stream, Points<T>* work,
           Lookahead& lookahead) const override {
    if (n_ == 1) {
      std::copy_n(in, points, out);
    } else if (n_ == 2) {
      run_groups<std::min(4, kLanes<T>)>(in, out, points, stream, work, lookahead);
    } else if (n_ == 4) {
      run_groups<std::min(8, kLanes<T>)>(in, out, points, stream, work, lookahead);
    } else {
      run_groups<kLanes<T>>(in, out, points, stream, work, lookahead);
    }
  }

 private:
  static constexpr Index kLeastBytes = 4 << 10;

  /// The slowest axis of an array of `Points`, whose other axes count the panels.
  struct SlowestAxis {
    const Points<T>* first;
    Index panels;

    HWY_INLINE Points<T> load(Index panel, Index row, Index offset) const {
      return (first + row * panels + panel)[offset * panels];
    }
  };

  /// Transposes kParts real numbers of each transform at a time.
  template <int kParts>
  void run_groups(const Point* in, Point* out, Index points, bool stream, Points<T>* work,
                  Lookahead& lookahead) const {
    const Index group = kLanes<T> * n_;
    const Index parts = 2 * n_;
    const Index stride = std::max<Index>(parts, kLanes<T>);
    for (Index at = 0; at < points; at += group) {
      const Index size = std::min(group, points - at);
      lookahead.aim(in + at + size, std::max<Index>(group, 4 * kLeastBytes / sizeof(Point)));
      Points<T>* held = work;
      Points<T>* spare = work + n_;
      const Point* from = size == group ? in + at : pad(in + at, size, reinterpret_cast<Point*>(spare));
      for (Index i = 0; i < parts; i += kParts) {
        transpose<kParts, kParts>(reinterpret_cast<const T*>(from) + i, stride,
                                  reinterpret_cast<T*>(held) + i * kLanes<T>, kLanes<T>);
        lookahead.advance<kParts * sizeof(Points<T>)>();
      }
      // Each axis goes from slowest to fastest as it is transformed, so all end where they began.
      for (const Stages<T>& axis : axes_) {
        const Index panels = n_ >> std::countr_zero(static_cast<std::uint64_t>(axis.length));
        transform(Panels<T>{axis, spare, panels, axis.length}, SlowestAxis{held, panels}, lookahead);
        std::swap(held, spare);
      }
      Point* to = size == group && !stream ? out + at : reinterpret_cast<Point*>(spare);
      for (Index i = 0; i < parts; i += kParts) {
        transpose<kParts, kLanes<T>>(reinterpret_cast<const T*>(held) + i * kLanes<T>, kLanes<T>,
                                     reinterpret_cast<T*>(to) + i, stride);
        lookahead.advance<kParts * sizeof(Vector<T>)>();
      }
      if (size < group) {
        std::copy_n(to, size, out + at);
      } else if (stream) {
        stream_lines(to, size, out + at);
      }
    }
  }

  const Point* pad(const Point* from, Index size, Point* to) const {
    std::fill(std::copy_n(from, size, to), to + kLanes<T> * n_, Point());
    return to;
  }

  Index n_ = 1;  ///< Points in a transform.
  std::vector<Stages<T>> axes_;
};

/// Longer rows, each through both passes while the next is fetched.
template <class T>
class TwoPasses final : public Blocks<T> {
 public:
  using Point = std::complex<T>;

  TwoPasses(int bits, const Context& context) : passes_(bits - bits / 2, bits / 2, context) {}

  Index block() const override { return passes_.n(); }
  Index work_size(bool stream) const override {
    return passes_.work_size(kStep) + (stream ? block() / kLanes<T> : 0);
  }
  void prefetch_tables() const override { passes_.prefetch_factors(0, passes_.second_panels()); }

  void run(const Point* in, Point* out, Index points, bool stream, Points<T>* work,
           Lookahead& lookahead) const override {
    const Index n = passes_.n();
    for (Index at = 0; at < points; at += n) {
      lookahead.aim(in + at + n, n);
      const Middle<T> middle =
          stream ? passes_.apart(work + passes_.work_size(kStep)) : passes_.within(out + at);
      for (Index panel = 0; panel < passes_.first_panels(); panel += kStep) {
        passes_.template first<Level::core>(in + at, panel, OneLine<T>(), middle, work, lookahead);
      }
      for (Index panel = 0; panel < passes_.second_panels(); panel += kStep) {
        passes_.second(middle, panel, out + at, stream, work, lookahead);
      }
    }
  }

 private:
  static constexpr Index kStep = kPanelsOfALine<T>;

  Passes<T> passes_;
};

/// One more axis around those of `inner`, whose transforms are `width` points each.
template <class T>
class Slabs final : public Blocks<T> {
 public:
  using Point = std::complex<T>;

  Slabs(int bits, Index width, std::unique_ptr<Blocks<T>> inner)
      : inner_(std::move(inner)), columns_(bits, width, kStripBytes) {}

  Index block() const override { return std::max(inner_->block(), columns_.points()); }
  Index work_size(bool stream) const override { return parts_work() + (stream ? block() / kLanes<T> : 0); }
  void prefetch_tables() const override { inner_->prefetch_tables(); }

  void run(const Point* in, Point* out, Index points, bool stream, Points<T>* work,
           Lookahead& lookahead) const override {
    const Index most = block();
    for (Index at = 0; at < points; at += most) {
      const Index size = std::min(most, points - at);
      Point* slabs = stream ? reinterpret_cast<Point*>(work + parts_work()) : out + at;
      inner_->run(in + at, slabs, size, false, work, lookahead);
      lookahead.aim(in + at + size, std::min<Index>(most, kMostAheadBytes / sizeof(Point)));
      for (Index slab = 0; slab < size; slab += columns_.points()) {
        for (Index strip = 0; strip < columns_.strips(); ++strip) {
          columns_.transform_strip(slabs + slab, out + at + slab, strip, stream, work, lookahead);
        }
      }
    }
  }

 private:
  static constexpr Index kStripBytes = 16 << 10;
  static constexpr Index kMostAheadBytes = 256 << 10;

  Index parts_work() const { return std::max(inner_->work_size(false), columns_.work_size()); }

  std::unique_ptr<Blocks<T>> inner_;
  Columns<T> columns_;
};

/// For transforms along all of these axes, the slowest first.
template <class T>
std::unique_ptr<Blocks<T>> make_blocks(std::span<const int> axis_bits, const Context& context) {
  const int bits = std::reduce(axis_bits.begin(), axis_bits.end());
  if (bits < Passes<T>::kLeastBits) return std::make_unique<LaneEach<T>>(axis_bits);
  if (axis_bits.size() == 1) return std::make_unique<TwoPasses<T>>(bits, context);
  return std::make_unique<Slabs<T>>(axis_bits[0], Index{1} << (bits - axis_bits[0]),
                                    make_blocks<T>(axis_bits.subspan(1), context));
}

}  // namespace fairspeed::fft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
