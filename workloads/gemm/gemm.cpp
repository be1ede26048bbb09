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

NpyFile open_matrices(const std::filesystem::path& path) {
  NpyFile file(path);
  if (file.shape().size() != 2 && file.shape().size() != 3) {
    throw InputError(fmt::format("{}: holds a {}-D array, but a matrix is 2-D and a batch 3-D; use reshape()",
                                 path.string(), file.shape().size()));
  }
  if (file.elements() == 0) throw InputError(fmt::format("{}: holds an empty matrix", path.string()));
  return file;
}

Index rows_of(const NpyFile& file) { return file.shape().end()[-2]; }
Index columns_of(const NpyFile& file) { return file.shape().back(); }
Index matrices_of(const NpyFile& file) { return file.shape().size() == 3 ? file.shape().front() : 1; }

/// The file's own type if gemm has it, or else the narrower of f32 and f64 that holds it.
DType type_for(const NpyFile& file) {
  using enum NpyFile::Kind;
  if (file.kind() == real && file.element_bytes() == 2) return DType::f16;
  if (file.kind() == signed_integer && file.element_bytes() == 1) return DType::i8;
  return file.element_bytes() <= (file.kind() == real ? 4 : 2) ? DType::f32 : DType::f64;
}

DType common_type(DType a, DType b) {
  if (a == b) return a;
  return a == DType::f64 || b == DType::f64 ? DType::f64 : DType::f32;
}

/// True if some order of summation might pass the largest `Sum<T>`.
template <class T>
bool may_overflow(const Product<T>& p) {
  const auto size = [](T value) { return std::abs(static_cast<double>(value)); };
  std::vector<double> largest(p.k);
  for (Index l = 0; l < p.k; ++l) {
    for (Index j = 0; j < p.n; ++j) largest[l] = std::max(largest[l], size(p.b[l * p.n + j]));
  }
  for (Index i = 0; i < p.m; ++i) {
    double sum = 0;
    for (Index l = 0; l < p.k; ++l) sum += size(p.a[i * p.k + l]) * largest[l];
    if (sum > std::numeric_limits<Sum<T>>::max()) return true;
  }
  return false;
}

template <class T>
void fill(const Gemm& problem, const Gemm::Buffers& buffers, const Random& random) {
  const std::span<T> a = writable(buffers.a.as<T>());
  const std::span<T> b = writable(buffers.b.as<T>());
  if (problem.files.empty()) {
    // Integers have mean zero, so even the longest sums stay far from overflow.
    const double bound = std::is_integral_v<T> ? 128 : 1;
    random.stream(0).fill_uniform(a, -bound, bound);
    random.stream(1).fill_uniform(b, -bound, bound);
    return;
  }
  const Rounding rounding = problem.rounds_files ? Rounding::allowed : Rounding::exact;
  NpyFile(problem.files[0]).read(a, rounding);
  NpyFile(problem.files[1]).read(b, rounding);
  for (Index i = 0; i < problem.batch; ++i) {
    if (!may_overflow(problem.product<T>(buffers).item(i))) continue;
    throw InputError(fmt::format("the product of {} and {} may overflow {}; scale them down{}",
                                 problem.files[0].string(), problem.files[1].string(),
                                 to_string(problem.sum_element()),
                                 problem.element() == DType::f64 ? "" : " or use --set dtype=f64"));
  }
}

}  // namespace

Presets Gemm::presets() {
  return {.quick = {"n=1024 dtype=f32"}, .standard = {"n=4096 dtype=f32", "n=4096 dtype=bf16"}};
}

void Gemm::parameters(Parameters& parameters) {
  parameters.integer("n", n, 1, kLongestSide, "columns of B and C");
  parameters.integer("m", m, 1, kLongestSide, "rows of A and C; n unless set");
  parameters.integer("k", k, 1, kLongestSide, "columns of A and rows of B; n unless set");
  parameters.choice("dtype", dtype, Elements::names(), "type of A and B; bf16 and f16 sum in f32, i8 in i32");
  parameters.integer("batch", batch, 1, kLongestSide, "products, each with its own A and B");
}

void Gemm::load(const CaseRequest& request) {
  files = request.files;
  if (files.size() != 2) throw InputError(fmt::format("gemm takes two files, A and B, not {}", files.size()));
  const NpyFile a = open_matrices(files[0]);
  const NpyFile b = open_matrices(files[1]);
  m = rows_of(a);
  k = columns_of(a);
  n = columns_of(b);
  batch = matrices_of(a);
  if (rows_of(b) != k) {
    throw InputError(fmt::format("cannot multiply: {} has {} columns, but {} has {} rows", files[0].string(),
                                 k, files[1].string(), rows_of(b)));
  }
  if (matrices_of(b) != batch) {
    throw InputError(fmt::format("cannot multiply: {} has {} matrices, but {} has {}; each A needs its own B",
                                 files[0].string(), batch, files[1].string(), matrices_of(b)));
  }
  rounds_files = find(request.settings, "dtype") != nullptr;
  if (!rounds_files) dtype = to_string(common_type(type_for(a), type_for(b)));
}

void Gemm::complete() {
  if (m == 0) m = n;
  if (k == 0) k = n;
  stacked = batch > 1;
}

void Gemm::generate(const Buffers& buffers, const Random& random) const {
  Elements::with(element(), [&]<class T>(T) { fill<T>(*this, buffers, random); });
}

Work Gemm::work() const {
  const auto products = static_cast<double>(batch);
  const double entries = products * static_cast<double>(m * n);
  const double factors = products * static_cast<double>((m + n) * k);
  return {.items = entries,
          .flops = 2 * entries * static_cast<double>(k),
          .bytes = entries * static_cast<double>(size_of(sum_element())) +
                   factors * static_cast<double>(size_of(element()))};
}

FAIRSPEED_WORKLOAD(Gemm);

}  // namespace fairspeed::gemm
