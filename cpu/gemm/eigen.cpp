// Eigen's product, built for this CPU's SIMD, on one block of C a thread. Its own threading needs OpenMP.
#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "common/core/typed_contender.hpp"
#include "cpu/gemm/eigen/kernels.hpp"
#include "cpu/runtime/roof_kernels.hpp"
#include "workloads/gemm/gemm.hpp"

namespace fairspeed::gemm {
namespace {

/// Blocks start at multiples of this, so that threads seldom share a cache line.
constexpr Index kColumnMultiple = 16;

auto* entry_for_this_cpu() {
#ifdef __x86_64__
  if (cpu::simd_target() == "AVX3") return fairspeed_eigen_avx512;
  if (cpu::simd_target() == "AVX2") return fairspeed_eigen_avx2;
#endif
  return fairspeed_eigen_baseline;
}

class EigenProduct {
 public:
  EigenProduct(const Gemm& problem, const Gemm::Buffers& /*constants*/, Context& context)
      : rows_(problem.m), columns_(problem.n) {
    entry_for_this_cpu()(&kernels_);
    context.uses_library("eigen", fmt::format("{} ({})", FAIRSPEED_EIGEN_VERSION, kernels_.simd));
    // Each thread packs its own rows of A and columns of B, so the squarest blocks pack the least.
    const Index blocks = ceil_div(context.threads(), problem.batch);
    for (Index down = 1; down <= blocks; ++down) {
      if (blocks % down != 0) continue;
      const Index rows = ceil_div(problem.m, down);
      const Index columns = round_up(ceil_div(problem.n, blocks / down), kColumnMultiple);
      if (rows + columns >= rows_ + columns_) continue;
      rows_ = rows;
      columns_ = columns;
    }
  }

  void run(const Gemm& problem, const Gemm::Buffers& buffers, Context& /*context*/) const {
    problem.with_product<Reals>(buffers, [&](const auto& p) { multiply(p); });
  }

 private:
  template <class T>
  void multiply(const Product<T>& all) const {
    constexpr Index kPiecesPerThread = 8;
    const auto kernel = std::get<void (*)(const EigenBlock<T>&)>(std::tuple(kernels_.f32, kernels_.f64));
    const Index across = ceil_div(all.n, columns_);
    const Index each = ceil_div(all.m, rows_) * across;
    const Index blocks = all.batch * each;
    parallel_for(blocks, ceil_div(blocks, kPiecesPerThread * thread_count()), [&](Index begin, Index end) {
      for (Index block = begin; block < end; ++block) {
        const Product<T> p = all.item(block / each);
        const Index row = block % each / across * rows_;
        const Index column = block % across * columns_;
        kernel({std::min(rows_, p.m - row), std::min(columns_, p.n - column), p.k, p.n, p.a + row * p.k,
                p.b + column, p.c + row * p.n + column});
      }
    });
  }

  EigenKernels kernels_{};
  Index rows_;
  Index columns_;
};

FAIRSPEED_CONTENDER(Gemm, "cpu/eigen", Tier::library, with_setup<EigenProduct>, {.types = Reals::all()});

}  // namespace
}  // namespace fairspeed::gemm
