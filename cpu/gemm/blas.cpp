// MKL and OpenBLAS, each on its own threads.
#include "cpu/runtime/blas.hpp"

#include "common/core/typed_contender.hpp"
#include "cpu/runtime/mkl.hpp"
#include "cpu/runtime/openblas.hpp"
#include "workloads/gemm/gemm.hpp"

namespace fairspeed::gemm {
namespace {

template <class Library, class T>
class Blas {
 public:
  Blas(const Gemm& /*problem*/, const Gemm::Buffers& /*constants*/, Context& context)
      : blas_(context),
        gemm_(
            blas_.library().template get<cpu::BlasGemm<T>>(std::is_same_v<T, float> ? "sgemm_" : "dgemm_")) {}

  void wake() { blas_.wake(); }

  /// A row-major matrix is its transpose in column-major order, so this asks for C' = B' A'.
  void run(const Gemm& problem, const Gemm::Buffers& buffers, Context& /*context*/) const {
    const Product<T> p = problem.product<T>(buffers);
    const auto m = static_cast<int>(p.m);
    const auto n = static_cast<int>(p.n);
    const auto k = static_cast<int>(p.k);
    const T one = 1;
    const T zero = 0;
    blas_.use_threads();
    gemm_("N", "N", &n, &m, &k, &one, p.b, &n, p.a, &k, &zero, p.c, &n);
  }

 private:
  Library blas_;
  cpu::BlasGemm<T>* gemm_;
};

template <class T>
using Mkl = Blas<cpu::Mkl, T>;
template <class T>
using OpenBlas = Blas<cpu::OpenBlas, T>;

FAIRSPEED_CONTENDER(Gemm, "cpu/mkl", Tier::library, for_types<Mkl, Reals>);
FAIRSPEED_CONTENDER(Gemm, "cpu/openblas", Tier::library, for_types<OpenBlas, Reals>);

}  // namespace
}  // namespace fairspeed::gemm
