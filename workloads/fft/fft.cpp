#include "workloads/fft/fft.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "workloads/readers/npy.hpp"

namespace fairspeed::fft {
namespace {

/// Points in a case whose batch is not given, so that a sweep over n keeps its size.
constexpr Index kDefaultPoints = Index{1} << 23;
constexpr int kMostBits = 40;

/// The file's own type. Integers get the narrowest real type that holds them.
std::string dtype_of_file(const NpyFile& file) {
  const bool complex = file.kind() == NpyFile::Kind::complex;
  if (!complex && file.kind() != NpyFile::Kind::real) return file.element_bytes() <= 2 ? "f32" : "f64";
  const int bytes = file.element_bytes() / (complex ? 2 : 1);
  const char* nearest = bytes <= 4 ? (complex ? "c64" : "f32") : (complex ? "c128" : "f64");
  if (bytes == 4 || bytes == 8) return nearest;
  throw InputError(fmt::format("{}: fft has no {} precision; to convert the values, add --set dtype={}",
                               file.path().string(), bytes < 4 ? "half" : "extended", nearest));
}

/// No sum that a transform forms can exceed the sum of its signal's magnitudes.
template <class T>
void refuse_overflow(const Fft& problem, std::span<const T> signal) {
  const Index points = problem.rows() * problem.n;
  for (Index item = 0; item < problem.batch; ++item) {
    long double sum = 0;
    for (const std::complex<long double> x : signal.subspan(item * points, points)) {
      sum += std::sqrt(std::norm(x));
    }
    if (sum > std::numeric_limits<RealOf<T>>::max() / 4) {
      throw InputError(fmt::format("{}: transform {} could overflow {}; scale the values down",
                                   problem.file.string(), item, problem.arithmetic()));
    }
  }
}

template <class T>
void fill(const Fft& problem, std::span<T> signal, const Random& random) {
  using Real = RealOf<T>;
  if (problem.file.empty()) {
    const std::span parts(reinterpret_cast<Real*>(signal.data()), signal.size_bytes() / sizeof(Real));
    random.fill_uniform(parts, -1, 1);
  } else {
    NpyFile(problem.file).read(signal, problem.rounds_file ? Rounding::allowed : Rounding::exact);
    refuse_overflow<T>(problem, signal);
  }
}

}  // namespace

Presets Fft::presets() {
  return {.quick = {"n=4096", "n=2^20"},
          .standard = {"n=4096 batch=16384", "n=2^20 batch=64", "n=512 dims=3 batch=1"}};
}

void Fft::parameters(Parameters& parameters) {
  parameters.integer("n", n, 1, Index{1} << 30,
                     "points along each axis of a transform; only libraries run unless a power of two");
  parameters.integer("batch", batch, 1, Index{1} << 32,
                     "number of transforms; by default, 2^23 points in all");
  parameters.integer("dims", dims, 1, 3, "axes of a transform");
  parameters.choice("dtype", dtype, Elements::names(),
                    "type of the signal; a real one gives half a spectrum");
}

void Fft::load(const CaseRequest& request) {
  if (request.files.size() > 1) {
    throw InputError(fmt::format("fft takes one file, not {} files", request.files.size()));
  }
  file = request.files[0];
  const NpyFile signal(file);
  if (signal.elements() == 0) throw InputError(fmt::format("{}: holds no values", file.string()));
  if (find(request.settings, "dims") == nullptr) dims = 1;
  const std::vector<Index> shape = signal.shape().empty() ? std::vector<Index>{1} : signal.shape();
  if (std::ssize(shape) < dims) {
    throw InputError(
        fmt::format("{}: dims={} needs that many axes, but it has {}", file.string(), dims, shape.size()));
  }
  extents.assign(shape.end() - dims, shape.end());
  n = extents.back();
  batch = signal.elements() / (rows() * n);
  rounds_file = find(request.settings, "dtype") != nullptr;
  if (!rounds_file) dtype = dtype_of_file(signal);
}

void Fft::complete() {
  if (extents.empty()) {
    if (static_cast<double>(dims) * std::log2(n) > kMostBits) {
      throw InputError(
          fmt::format("n={} dims={} is a transform of more than 2^{} points; set a smaller n, such as 256", n,
                      dims, kMostBits));
    }
    extents.assign(dims, n);
  }
  if (batch == 0) batch = std::max<Index>(kDefaultPoints / (rows() * n), 1);
}

Index Fft::rows() const {
  return std::reduce(extents.begin(), extents.end() - 1, Index{1}, std::multiplies());
}

Fft::Buffers Fft::buffers(Layout& layout) const {
  const auto ending_with = [&](Index last) {
    std::array<Index, Shape::kMaxRank> shape{batch};
    std::ranges::copy(extents, shape.begin() + 1);
    shape[dims] = last;
    return Shape(std::span(shape).first(dims + 1));
  };
  return {.signal = layout.input<Complex>("signal", ending_with(n), element()),
          .spectrum = layout.output<Complex>("spectrum", ending_with(bins()),
                                             is_double() ? DType::c128 : DType::c64)};
}

void Fft::generate(const Buffers& buffers, const Random& random) const {
  Elements::with(element(), [&]<class T>(T) { fill(*this, writable(buffers.signal.as<T>()), random); });
}

Work Fft::work() const {
  const double all_rows = static_cast<double>(rows()) * static_cast<double>(batch);
  const Index row_bytes = n * size_of(element()) + bins() * size_of(is_double() ? DType::c128 : DType::c64);
  return {.items = static_cast<double>(batch),
          .flops = (is_real() ? 2.5 : 5) * all_rows * static_cast<double>(n) * std::log2(rows() * n),
          .bytes = all_rows * static_cast<double>(row_bytes)};
}

std::vector<int> Fft::axis_bits() const {
  std::vector<int> all;
  for (const std::uint64_t length : extents) {
    if (!std::has_single_bit(length)) {
      throw Skipped(fmt::format("the length {} is not a power of two, so only the libraries run", length));
    }
    all.push_back(std::countr_zero(length));
  }
  return all;
}

void Fft::skip_unless_plain() const {
  if (dims > 1) throw Skipped("it names no element types, and so takes only dims=1");
}

FAIRSPEED_WORKLOAD(Fft);

}  // namespace fairspeed::fft
