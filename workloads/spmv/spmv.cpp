#include "workloads/spmv/spmv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "workloads/readers/matrix_market.hpp"
#include "workloads/readers/sparse_npz.hpp"
#include "workloads/spmv/patterns.hpp"

namespace fairspeed::spmv {
namespace {

/// The sparse libraries take 32-bit indices.
constexpr Index kMostEntries = std::numeric_limits<std::int32_t>::max();
constexpr Index kGrain = 1024;

/// The largest sum of magnitudes in a row. Since |x| < 1, it bounds every partial sum of the product.
double largest_row_sum(const SparseMatrix& matrix) {
  double largest = 0;
  double sum = 0;
  Index row = 0;
  for (const auto& entry : matrix.entries) {
    sum = (entry.row == row ? sum : 0) + std::abs(entry.value);
    row = entry.row;
    largest = std::max(largest, sum);
  }
  return largest;
}

bool is_exact_in_f32(const SparseMatrix& matrix) {
  return std::ranges::all_of(
      matrix.entries, [](const auto& entry) { return static_cast<float>(entry.value) == entry.value; });
}

template <class Pattern>
void place_entries(const Pattern& pattern, std::span<std::int32_t> starts, std::span<std::int32_t> indices) {
  starts[0] = 0;
  parallel_for(pattern.rows(), kGrain, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row)
      starts[row + 1] = static_cast<std::int32_t>(pattern.length(row));
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  parallel_for(pattern.rows(), kGrain, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      pattern.list(row, indices.subspan(starts[row], starts[row + 1] - starts[row]));
    }
  });
}

void place_entries(const SparseMatrix& matrix, std::span<std::int32_t> starts,
                   std::span<std::int32_t> indices) {
  std::ranges::fill(starts, 0);
  for (const auto& entry : matrix.entries) ++starts[entry.row + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::ranges::transform(matrix.entries, indices.begin(), &SparseMatrix::Entry::column);
}

template <class T>
void fill_values(const Spmv& problem, const Spmv::Buffers& buffers, const Random& random) {
  const std::span<T> values = writable(buffers.values.as<T>());
  if (problem.loaded) {
    for (Index k = 0; k < problem.entries; ++k) values[k] = static_cast<T>(problem.loaded->entries[k].value);
  } else {
    random.stream(0).fill_uniform(values, -1, 1);
  }
}

}  // namespace

Presets Spmv::presets() {
  return {.quick = {"matrix=stencil27 n=56 dtype=f32", "matrix=powerlaw n=2^18 dtype=f32"},
          .standard = {"matrix=stencil27 n=128 dtype=f32", "matrix=powerlaw n=2^22 dtype=f32"}};
}

void Spmv::parameters(Parameters& parameters) {
  parameters.choice("matrix", matrix, {"stencil27", "powerlaw"}, "a 27-point grid, or a scale-free graph");
  parameters.integer("n", n, 1, kMostEntries, "side of the grid, or rows of any other matrix");
  parameters.choice("dtype", dtype, Elements::names(), "element type and arithmetic");
}

void Spmv::load(const CaseRequest& request) {
  if (request.files.size() != 1) {
    throw InputError(fmt::format("spmv takes one matrix, not {} files", request.files.size()));
  }
  const std::string name = request.files[0].string();
  loaded = std::make_shared<SparseMatrix>(name.ends_with(".npz") ? read_sparse_npz(name)
                                                                 : read_matrix_market(name));
  if (loaded->entries.empty()) throw InputError(fmt::format("{}: the matrix has no entries", name));
  if (std::ssize(loaded->entries) > kMostEntries) {
    throw InputError(
        fmt::format("{}: has {} entries, and the limit is {}", name, loaded->entries.size(), kMostEntries));
  }
  matrix = "file";
  n = loaded->rows;

  // Half of the range leaves room for rounding.
  const double reach = 2 * largest_row_sum(*loaded);
  const bool in_f32_range = reach <= std::numeric_limits<float>::max();
  if (find(request.settings, "dtype") == nullptr)
    dtype = in_f32_range && is_exact_in_f32(*loaded) ? "f32" : "f64";
  if (element() == DType::f32 ? !in_f32_range : std::isinf(reach)) {
    throw InputError(fmt::format("{}: the product may overflow {}; scale the matrix down{}", name, dtype,
                                 std::isinf(reach) ? "" : " or use --set dtype=f64"));
  }
}

void Spmv::complete() {
  if (loaded) {
    rows = loaded->rows;
    columns = loaded->columns;
    entries = std::ssize(loaded->entries);
    return;
  }
  const auto measure = [&]<class Pattern>(const Pattern& pattern) {
    if (n > Pattern::kLargest) {
      throw InputError(fmt::format("n must be at most {} for matrix={}, whose indices have 32 bits, not {}",
                                   Pattern::kLargest, matrix, n));
    }
    rows = columns = pattern.rows();
    entries = pattern.entries();
  };
  if (matrix == "stencil27") {
    measure(Stencil27(n));
  } else {
    measure(PowerLaw(n, Random(0)));
  }
}

void Spmv::generate(const Buffers& buffers, const Random& random) const {
  const auto starts = writable(buffers.starts);
  const auto indices = writable(buffers.indices);
  if (loaded) {
    place_entries(*loaded, starts, indices);
  } else if (matrix == "stencil27") {
    place_entries(Stencil27(n), starts, indices);
  } else {
    place_entries(PowerLaw(n, random.stream(2)), starts, indices);
  }
  Elements::with(element(), [&]<class T>(T) { fill_values<T>(*this, buffers, random); });
  vary(buffers, random);
}

void Spmv::vary(const Buffers& buffers, const Random& random) const {
  Elements::with(element(),
                 [&]<class T>(T) { random.stream(1).fill_uniform(writable(buffers.x.as<T>()), -1, 1); });
}

Work Spmv::work() const {
  // Indices are left out, since set-up can compress those of a regular matrix to almost nothing.
  const auto elements = static_cast<double>(entries + std::min(columns, entries) + rows);
  return {.items = static_cast<double>(entries),
          .flops = 2 * static_cast<double>(entries),
          .bytes = elements * static_cast<double>(size_of(element()))};
}

FAIRSPEED_WORKLOAD(Spmv);

}  // namespace fairspeed::spmv
