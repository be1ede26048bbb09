// A sparse matrix times a dense vector, y = A x. The matrix is constant, as it is in an iterative solver.
#pragma once

#include <memory>
#include <string>

#include "common/core/typed_workload.hpp"
#include "workloads/spmv/csr.hpp"

namespace fairspeed {
struct SparseMatrix;
}

namespace fairspeed::spmv {

struct Spmv {
  static constexpr About about{.name = "spmv",
                               .summary = "Sparse matrix times vector, y = A x",
                               .unit = "FLOP/s",
                               .rate_of = RateOf::flops,
                               .input_help = "a Matrix Market file"};

  using Elements = Types<float, double>;

  std::string matrix = "stencil27";
  Index n = 128;
  std::string dtype = "f32";
  std::shared_ptr<const SparseMatrix> loaded;  ///< Null when the matrix is generated.

  // Set by `complete`. Each is from 1 to 2^31-1.
  Index rows = 0;
  Index columns = 0;
  Index entries = 0;

  struct Buffers {
    Constant<std::int32_t> starts;  ///< See `Csr`.
    Constant<std::int32_t> indices;
    Constant<void> values;
    Input<void> x;  ///< Finite, so a contender may pad the matrix with zeros.
    Output<void> y;
  };

  DType element() const { return dtype_named(dtype); }

  Buffers buffers(Layout& layout) const {
    return {.starts = layout.constant<std::int32_t>("starts", {rows + 1}),
            .indices = layout.constant<std::int32_t>("indices", {entries}),
            .values = layout.constant<void>("values", {entries}, element()),
            .x = layout.input<void>("x", {columns}, element()),
            .y = layout.output<void>("y", {rows}, element())};
  }

  /// Calls `body(a, x, y)` with a `Csr<T>` and two pointers, where T is the element type.
  template <class Body>
  auto with_operands(const Buffers& buffers, Body body) const {
    return Elements::with(element(), [&]<class T>(T) {
      return body(csr<T>(buffers), buffers.x.as<T>().data(), buffers.y.as<T>().data());
    });
  }

  template <class T>
  Csr<T> csr(const Buffers& buffers) const {
    return {
        rows, columns, entries, buffers.starts.data(), buffers.indices.data(), buffers.values.as<T>().data()};
  }

  static Presets presets();
  void parameters(Parameters& parameters);
  void load(const CaseRequest& request);
  void complete();
  std::string arithmetic() const { return dtype; }
  void generate(const Buffers& buffers, const Random& random) const;
  void vary(const Buffers& buffers, const Random& random) const;
  Work work() const;
  Check verify(const Buffers& before, const Buffers& after) const;
};

}  // namespace fairspeed::spmv
