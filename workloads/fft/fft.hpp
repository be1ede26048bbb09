// FFT: the forward discrete Fourier transform of each of a batch of rows, planes or volumes, out of place and
// unscaled. A real signal gives the first half of its spectrum along the last axis, as the rest mirrors it.
#pragma once

#include <bit>
#include <complex>
#include <filesystem>
#include <string>
#include <vector>

#include "common/core/typed_workload.hpp"

namespace fairspeed::fft {

using Complex = std::complex<float>;

/// The precision of an element type, and the type of its spectrum.
template <class T>
using RealOf = decltype(std::real(T()));
template <class T>
using ComplexOf = std::complex<RealOf<T>>;

struct Fft {
  static constexpr About about{
      .name = "fft",
      .summary = "Batched forward Fourier transform in one to three dimensions, out of place",
      .unit = "FLOP/s",
      .rate_of = RateOf::flops,
      .input_help = "a real or complex .npy, which is transformed along its last `dims` axes",
      .core = true};

  using Elements = Types<std::complex<float>, std::complex<double>, float, double>;
  using PlainElements = Types<Complex>;

  Index n = 4096;   ///< Along the last axis.
  Index batch = 0;  ///< 0 until `complete` derives it.
  Index dims = 1;
  std::string dtype = "c64";
  std::vector<Index> extents;  ///< Of one transform, ending with `n`. Only a file's may differ from it.
  std::filesystem::path file;  ///< Empty when the signal is generated.
  bool rounds_file = false;    ///< The user chose a dtype, which may be narrower than the file's.

  static constexpr auto sliced_by = &Fft::batch;
  static constexpr auto split_by = &Fft::batch;

  /// Declared as the default dtype. For any other, read them through `as<T>()` and `as<ComplexOf<T>>()`.
  struct Buffers {
    Input<Complex> signal;
    Output<Complex> spectrum;  ///< In a row, spectrum[k] is the sum of signal[j] exp(-2 pi i j k / n).
  };

  DType element() const { return dtype_named(dtype); }
  bool is_real() const { return element() == DType::f32 || element() == DType::f64; }
  bool is_double() const { return element() == DType::c128 || element() == DType::f64; }
  /// Rows of `n` points in one transform.
  Index rows() const;
  /// The length of a row of the spectrum.
  Index bins() const { return is_real() ? n / 2 + 1 : n; }

  static Presets presets();
  void parameters(Parameters& parameters);
  void load(const CaseRequest& request);
  void complete();
  std::string arithmetic() const { return is_double() ? "f64" : "f32"; }
  Buffers buffers(Layout& layout) const;
  void generate(const Buffers& buffers, const Random& random) const;
  Work work() const;
  Check verify(const Buffers& before, const Buffers& after) const;

  /// log2 of each extent, for the set-up of a contender that needs powers of two. Throws Skipped for others.
  std::vector<int> axis_bits() const;
  /// The same for the last axis alone.
  int bits() const { return axis_bits().back(); }
  /// A contender that names no element types gets only c64 rows.
  void skip_unless_plain() const;
};

}  // namespace fairspeed::fft
