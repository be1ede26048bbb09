// The textbook radix-2 Cooley-Tukey transform with a table of twiddle factors, on one core and on all of
// them.
#include <vector>

#include "common/core/typed_contender.hpp"
#include "cpu/fft/roots.hpp"
#include "workloads/fft/fft.hpp"

namespace fairspeed::fft {
namespace {

constexpr Index kGrainPoints = 1 << 14;

template <bool kThreaded>
class Radix2 {
 public:
  Radix2(const Fft& problem, const Fft::Buffers& /*constants*/, Context& /*context*/)
      : n_(Index{1} << problem.bits()), roots_(n_) {
    for (Index half = 1; half < n_; half *= 2) {
      for (Index k = 0; k < half; ++k) roots_[half + k] = root_of_unity(k, 2 * half);
    }
  }

  void run(const Fft& problem, const Fft::Buffers& buffers, Context& /*context*/) const {
    const auto transform_rows = [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row)
        transform(&buffers.signal[row * n_], &buffers.spectrum[row * n_]);
    };
    if constexpr (kThreaded) {
      parallel_for(problem.batch, ceil_div(kGrainPoints, n_), transform_rows);
    } else {
      transform_rows(0, problem.batch);
    }
  }

 private:
  void transform(const Complex* in, Complex* out) const {
    for (Index i = 0, reversed = 0; i < n_; ++i) {
      out[reversed] = in[i];
      Index bit = n_ / 2;
      for (; (reversed & bit) != 0; bit /= 2) reversed ^= bit;
      reversed |= bit;
    }
    for (Index half = 1; half < n_; half *= 2) {
      for (Complex* block = out; block < out + n_; block += 2 * half) {
        for (Index k = 0; k < half; ++k) {
          const Complex odd = block[half + k] * roots_[half + k];
          block[half + k] = block[k] - odd;
          block[k] += odd;
        }
      }
    }
  }

  Index n_;
  /// Each stage's are together. In one shared table, they would be a power of two apart and evict one
  /// another.
  std::vector<Complex> roots_;
};

FAIRSPEED_CONTENDER(Fft, "cpu/naive", Tier::naive, with_setup<Radix2<false>>);
FAIRSPEED_CONTENDER(Fft, "cpu/threaded", Tier::threaded, with_setup<Radix2<true>>);

}  // namespace
}  // namespace fairspeed::fft
