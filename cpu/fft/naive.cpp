// The textbook radix-2 Cooley-Tukey transform with a table of twiddle factors, on one core and on all of
// them. It takes one axis after another, and a real row as a complex one of half the length.
#include <algorithm>
#include <vector>

#include "common/core/typed_contender.hpp"
#include "cpu/fft/roots.hpp"
#include "workloads/fft/fft.hpp"

namespace fairspeed::fft {
namespace {

constexpr Index kGrainPoints = 1 << 14;
/// Columns that are copied out together, so that whole cache lines are used.
constexpr Index kColumns = 8;

template <class T, bool kThreaded>
class Radix2 {
 public:
  Radix2(const Fft& problem, const Fft::Buffers& /*constants*/, Context& /*context*/)
      : roots_(Index{1} << std::ranges::max(problem.axis_bits())) {
    for (Index half = 1; half < std::ssize(roots_); half *= 2) {
      for (Index k = 0; k < half; ++k) roots_[half + k] = root_of_unity<RealOf<T>>(k, 2 * half);
    }
  }

  void run(const Fft& problem, const Fft::Buffers& buffers, Context& /*context*/) const {
    const T* in = buffers.signal.as<T>().data();
    Point* out = buffers.spectrum.as<Point>().data();
    const Index n = problem.n;
    const Index bins = problem.bins();
    for_ranges(problem.batch * problem.rows(), n, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) transform(in + row * n, out + row * bins, n);
    });
    Index width = bins;
    for (Index axis = problem.dims - 2; axis >= 0; width *= problem.extents[axis--]) {
      transform_columns(out, buffers.spectrum.size(), problem.extents[axis], width);
    }
  }

 private:
  using Point = ComplexOf<T>;

  static void for_ranges(Index count, Index points_each, FunctionRef<void(Index, Index)> body) {
    kThreaded ? parallel_for(count, ceil_div(kGrainPoints, points_each), body) : body(0, count);
  }

  void transform(const Point* in, Point* out, Index n) const {
    for (Index i = 0, reversed = 0; i < n; ++i) {
      out[reversed] = in[i];
      Index bit = n / 2;
      for (; (reversed & bit) != 0; bit /= 2) reversed ^= bit;
      reversed |= bit;
    }
    for (Index half = 1; half < n; half *= 2) {
      for (Point* block = out; block < out + n; block += 2 * half) {
        for (Index k = 0; k < half; ++k) {
          const Point odd = block[half + k] * roots_[half + k];
          block[half + k] = block[k] - odd;
          block[k] += odd;
        }
      }
    }
  }

  void transform(const RealOf<T>* in, Point* out, Index n) const {
    const Index m = n / 2;
    out[0] = in[0];
    if (m == 0) return;
    transform(reinterpret_cast<const Point*>(in), out, m);
    out[m] = out[0];
    for (Index k = 0; k <= m / 2; ++k) {
      const Point even = (out[k] + std::conj(out[m - k])) * RealOf<T>{0.5};
      const Point odd = (out[k] - std::conj(out[m - k])) * Point(0, -0.5) * roots_[m + k];
      out[k] = even + odd;
      out[m - k] = std::conj(even - odd);
    }
  }

  void transform_columns(Point* data, Index points, Index height, Index width) const {
    const Index strips = ceil_div(width, kColumns);
    for_ranges(points / (height * width) * strips, height * kColumns, [&](Index begin, Index end) {
      std::vector<Point> before(height * kColumns);
      std::vector<Point> after(height * kColumns);
      for (Index strip = begin; strip < end; ++strip) {
        Point* first = data + strip / strips * height * width + strip % strips * kColumns;
        const Index count = std::min(kColumns, width - strip % strips * kColumns);
        for (Index i = 0; i < height; ++i) {
          for (Index j = 0; j < count; ++j) before[j * height + i] = first[i * width + j];
        }
        for (Index j = 0; j < count; ++j) transform(&before[j * height], &after[j * height], height);
        for (Index i = 0; i < height; ++i) {
          for (Index j = 0; j < count; ++j) first[i * width + j] = after[j * height + i];
        }
      }
    });
  }

  /// Each stage's are together. In one shared table, they would be a power of two apart and evict one
  /// another.
  std::vector<Point> roots_;
};

template <class T>
using Naive = Radix2<T, false>;
template <class T>
using Threaded = Radix2<T, true>;

FAIRSPEED_CONTENDER(Fft, "cpu/naive", Tier::naive, for_types<Naive, Fft::Elements>);
FAIRSPEED_CONTENDER(Fft, "cpu/threaded", Tier::threaded, for_types<Threaded, Fft::Elements>);

}  // namespace
}  // namespace fairspeed::fft
