// Dense matrix multiplication, C = A B, with all three matrices row-major; or a batch of such products.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "common/core/typed_workload.hpp"
#include "workloads/gemm/product.hpp"

namespace fairspeed::gemm {

struct Gemm {
  static constexpr About about{.name = "gemm",
                               .summary = "Dense matrix product C = A B",
                               .unit = "FLOP/s",
                               .rate_of = RateOf::flops,
                               .input_help = "two .npy files, A and B: 2-D, or 3-D for a batch",
                               .core = true};

  using Elements = Types<float, double, BFloat16, Float16, std::int8_t>;
  /// A contender that names no types gets these, and no batch.
  using PlainElements = Reals;

  Index n = 4096;
  Index m = 0;  ///< 0 until `complete` makes it n.
  Index k = 0;  ///< Likewise.
  Index batch = 1;
  std::string dtype = "f32";
  std::vector<std::filesystem::path> files;  ///< Empty when A and B are generated.
  bool rounds_files = false;                 ///< The user chose a dtype, which may be narrower than theirs.
  bool stacked = false;                      ///< The buffers are 3-D, even in a slice of one product.

  Index& first_axis() { return stacked ? batch : m; }
  static constexpr auto sliced_by = &Gemm::first_axis;
  static constexpr auto split_by = &Gemm::first_axis;

  struct Buffers {
    Input<void> a;
    Input<void> b;
    Output<void> c;
  };

  DType element() const { return dtype_named(dtype); }
  DType sum_element() const {
    return Elements::with(element(), []<class T>(T) { return dtype_of<Sum<T>>(); });
  }
  void skip_unless_plain() const {
    if (stacked) throw Skipped("it takes one product, not a batch");
  }
  Sizes sizes() const { return {m, n, k, batch}; }

  Buffers buffers(Layout& layout) const {
    const auto shape = [&](Index rows, Index columns) {
      return stacked ? Shape{batch, rows, columns} : Shape{rows, columns};
    };
    return {.a = layout.input<void>("a", shape(m, k), element()),
            .b = layout.input<void>("b", shape(k, n), element()),
            .c = layout.output<void>("c", shape(m, n), sum_element())};
  }

  /// Calls `body` with a `Product<T>`, for the one of the types `Taken` that the case has.
  template <class Taken = PlainElements, class Body>
  auto with_product(const Buffers& buffers, Body body) const {
    return Taken::with(element(), [&]<class T>(T) { return body(product<T>(buffers)); });
  }

  template <class T>
  Product<T> product(const Buffers& buffers) const {
    return {m,    n, k, buffers.a.as<T>().data(), buffers.b.as<T>().data(), buffers.c.as<Sum<T>>().data(),
            batch};
  }

  static Presets presets();
  void parameters(Parameters& parameters);
  void load(const CaseRequest& request);
  void complete();
  std::string arithmetic() const { return dtype; }
  void generate(const Buffers& buffers, const Random& random) const;
  Work work() const;
  Check verify(const Buffers& before, const Buffers& after, std::string_view arithmetic = {}) const;
};

}  // namespace fairspeed::gemm
