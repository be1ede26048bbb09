// FFT: the forward discrete Fourier transform of each row of a complex matrix, out of place and unscaled.
#pragma once

#include <bit>
#include <complex>
#include <filesystem>

#include "common/core/typed_workload.hpp"

namespace fairspeed::fft {

using Complex = std::complex<float>;

struct Fft {
  static constexpr About about{
      .name = "fft",
      .summary = "Batched complex forward Fourier transform, out of place",
      .unit = "FLOP/s",
      .rate_of = RateOf::flops,
      .input_help = "a real or complex .npy, which is transformed along its last axis",
      .core = true};

  Index n = 4096;
  Index batch = 0;             ///< 0 until `complete` derives it.
  std::filesystem::path file;  ///< Empty when the signal is generated.

  static constexpr auto sliced_by = &Fft::batch;
  static constexpr auto split_by = &Fft::batch;

  struct Buffers {
    Input<Complex> signal;
    Output<Complex> spectrum;  ///< spectrum[k] is the sum of signal[j] exp(-2 pi i j k / n).
  };

  Buffers buffers(Layout& layout) const {
    return {.signal = layout.input<Complex>("signal", {batch, n}),
            .spectrum = layout.output<Complex>("spectrum", {batch, n})};
  }

  static Presets presets();
  void parameters(Parameters& parameters);
  void load(const CaseRequest& request);
  void complete();
  void generate(const Buffers& buffers, const Random& random) const;
  Work work() const;
  Check verify(const Buffers& before, const Buffers& after) const;

  /// log2 n, for the set-up of a contender that needs a power of two. Throws Skipped for any other n.
  int bits() const;
};

}  // namespace fairspeed::fft
