// Dense matrix multiplication, C = A B, with all three matrices row-major.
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
                               .input_help = "two 2-D .npy files, A and B",
                               .core = true};

  using Elements = Types<float, double>;

  Index n = 4096;
  Index m = 0;  ///< 0 until `complete` makes it n.
  Index k = 0;  ///< Likewise.
  std::string dtype = "f32";
  std::vector<std::filesystem::path> files;  ///< Empty when A and B are generated.
  bool rounds_files = false;                 ///< The user chose a dtype, which may be narrower than theirs.

  static constexpr auto sliced_by = &Gemm::m;
  static constexpr auto split_by = &Gemm::m;

  struct Buffers {
    Input<void> a;
    Input<void> b;
    Output<void> c;
  };

  DType element() const { return dtype_named(dtype); }

  Buffers buffers(Layout& layout) const {
    return {.a = layout.input<void>("a", {m, k}, element()),
            .b = layout.input<void>("b", {k, n}, element()),
            .c = layout.output<void>("c", {m, n}, element())};
  }

  /// Calls `body` with a `Product<T>`, for the one of the types `Taken` that the case has.
  template <class Taken = Elements, class Body>
  auto with_product(const Buffers& buffers, Body body) const {
    return Taken::with(element(), [&]<class T>(T) { return body(product<T>(buffers)); });
  }

  template <class T>
  Product<T> product(const Buffers& buffers) const {
    return {m, n, k, buffers.a.as<T>().data(), buffers.b.as<T>().data(), buffers.c.as<T>().data()};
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
