#include "workloads/gemm/gemm.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "workloads/readers/npy.hpp"

namespace fairspeed::gemm {
namespace {

/// BLAS libraries take sizes as 32-bit integers.
constexpr Index kLongestSide = Index{1} << 30;

NpyFile open_matrix(const std::filesystem::path& path) {
  NpyFile file(path);
  if (file.shape().size() != 2) {
    throw InputError(fmt::format("{}: holds a {}-D array, but a matrix is 2-D; use reshape()", path.string(),
                                 file.shape().size()));
  }
  if (file.elements() == 0) throw InputError(fmt::format("{}: holds an empty matrix", path.string()));
  return file;
}

bool fits_f32(const NpyFile& file) {
  return file.element_bytes() <= (file.kind() == NpyFile::Kind::real ? 4 : 2);
}

/// True if some order of summation might pass the largest `T`.
template <class T>
bool may_overflow(const Product<T>& p) {
  std::vector<T> largest(p.k);
  for (Index l = 0; l < p.k; ++l) {
    for (Index j = 0; j < p.n; ++j) largest[l] = std::max(largest[l], std::abs(p.b[l * p.n + j]));
  }
  for (Index i = 0; i < p.m; ++i) {
    double sum = 0;
    for (Index l = 0; l < p.k; ++l) sum += std::abs(double{p.a[i * p.k + l]}) * largest[l];
    if (sum > std::numeric_limits<T>::max()) return true;
  }
  return false;
}

template <class T>
void fill(const Gemm& problem, const Gemm::Buffers& buffers, const Random& random) {
  const std::span<T> a = writable(buffers.a.as<T>());
  const std::span<T> b = writable(buffers.b.as<T>());
  if (problem.files.empty()) {
    random.stream(0).fill_uniform(a, -1, 1);
    random.stream(1).fill_uniform(b, -1, 1);
    return;
  }
  const Rounding rounding = problem.rounds_files ? Rounding::allowed : Rounding::exact;
  NpyFile(problem.files[0]).read(a, rounding);
  NpyFile(problem.files[1]).read(b, rounding);
  if (may_overflow(problem.product<T>(buffers))) {
    throw InputError(fmt::format("the product of {} and {} may overflow {}; scale them down{}",
                                 problem.files[0].string(), problem.files[1].string(), problem.dtype,
                                 problem.element() == DType::f32 ? " or use --set dtype=f64" : ""));
  }
}

}  // namespace

Presets Gemm::presets() { return {.quick = {"n=1024 dtype=f32"}, .standard = {"n=4096 dtype=f32"}}; }

void Gemm::parameters(Parameters& parameters) {
  parameters.integer("n", n, 1, kLongestSide, "columns of B and C");
  parameters.integer("m", m, 1, kLongestSide, "rows of A and C; n unless set");
  parameters.integer("k", k, 1, kLongestSide, "columns of A and rows of B; n unless set");
  parameters.choice("dtype", dtype, Elements::names(), "element type and arithmetic");
}

void Gemm::load(const CaseRequest& request) {
  files = request.files;
  if (files.size() != 2) throw InputError(fmt::format("gemm takes two files, A and B, not {}", files.size()));
  const NpyFile a = open_matrix(files[0]);
  const NpyFile b = open_matrix(files[1]);
  m = a.shape()[0];
  k = a.shape()[1];
  n = b.shape()[1];
  if (b.shape()[0] != k) {
    throw InputError(fmt::format("cannot multiply: {} has {} columns, but {} has {} rows", files[0].string(),
                                 k, files[1].string(), b.shape()[0]));
  }
  rounds_files = find(request.settings, "dtype") != nullptr;
  if (!rounds_files) dtype = fits_f32(a) && fits_f32(b) ? "f32" : "f64";
}

void Gemm::complete() {
  if (m == 0) m = n;
  if (k == 0) k = n;
}

void Gemm::generate(const Buffers& buffers, const Random& random) const {
  Elements::with(element(), [&]<class T>(T) { fill<T>(*this, buffers, random); });
}

Work Gemm::work() const {
  const auto entries = static_cast<double>(m * n);
  return {.items = entries,
          .flops = 2 * entries * static_cast<double>(k),
          .bytes = (entries + static_cast<double>((m + n) * k)) * static_cast<double>(size_of(element()))};
}

FAIRSPEED_WORKLOAD(Gemm);

}  // namespace fairspeed::gemm
