// MKL and OpenBLAS, each through the call that it has for the shape: a batch, a vector or a matrix.
#include "cpu/runtime/blas.hpp"

#include <string>

#include "common/core/typed_contender.hpp"
#include "cpu/runtime/mkl.hpp"
#include "cpu/runtime/openblas.hpp"
#include "workloads/gemm/gemm.hpp"

namespace fairspeed::gemm {
namespace {

template <class T>
using Gemv = void(const char* transpose, const int* m, const int* n, const T* alpha, const T* a,
                  const int* lda, const T* x, const int* x_step, const T* beta, T* y, const int* y_step);

/// MKL's extension.
template <class T>
using GemmBatch = void(const char* transpose_a, const char* transpose_b, const int* m, const int* n,
                       const int* k, const T* alpha, const T* a, const int* lda, const int* a_step,
                       const T* b, const int* ldb, const int* b_step, const T* beta, T* c, const int* ldc,
                       const int* c_step, const int* batch);

template <class T>
constexpr const char* kGemmName = std::is_same_v<T, BFloat16>  ? "gemm_bf16bf16f32_"
                                  : std::is_same_v<T, Float16> ? "gemm_f16f16f32_"
                                  : std::is_same_v<T, float>   ? "sgemm_"
                                                               : "dgemm_";

/// A row-major matrix is its transpose in column-major order, so each call asks for C' = B' A'.
template <class Library, class T>
class Blas {
 public:
  Blas(const Gemm& problem, const Gemm::Buffers& /*constants*/, Context& context)
      : blas_(context), gemm_(blas_.library().template get<cpu::BlasGemm<T, Sum<T>>>(kGemmName<T>)) {
    if constexpr (std::is_floating_point_v<T>) {
      const std::string prefix(1, kGemmName<T>[0]);
      gemv_ = blas_.library().template find<Gemv<T>>((prefix + "gemv_").c_str());
      const Index longest = std::max({problem.m * problem.k, problem.k * problem.n, problem.m * problem.n});
      if (std::is_same_v<Library, cpu::Mkl> && problem.batch > 1 && std::in_range<int>(longest)) {
        batch_ = blas_.library().template find<GemmBatch<T>>((prefix + "gemm_batch_strided_").c_str());
      }
    }
    spreads_ = batch_ == nullptr && problem.batch > 1 && problem.batch >= context.threads();
  }

  void wake() {
    if (!spreads_) return blas_.wake();
    parallel_for(thread_count(), [](Index /*thread*/) {});
  }

  void run(const Gemm& problem, const Gemm::Buffers& buffers, Context& /*context*/) const {
    const Product<T> p = problem.product<T>(buffers);
    if (spreads_) return spread(p);
    blas_.use_threads();
    if (batch_ != nullptr) return multiply_batch(p);
    for (Index i = 0; i < p.batch; ++i) multiply(p.item(i));
  }

 private:
  static constexpr Sum<T> kOne = 1;
  static constexpr Sum<T> kZero = 0;

  void multiply(const Product<T>& p) const {
    const auto m = static_cast<int>(p.m);
    const auto n = static_cast<int>(p.n);
    const auto k = static_cast<int>(p.k);
    if constexpr (std::is_floating_point_v<T>) {
      const int step = 1;
      if (gemv_ != nullptr && n == 1)
        return gemv_("T", &k, &m, &kOne, p.a, &k, p.b, &step, &kZero, p.c, &step);
      if (gemv_ != nullptr && m == 1)
        return gemv_("N", &n, &k, &kOne, p.b, &n, p.a, &step, &kZero, p.c, &step);
    }
    gemm_("N", "N", &n, &m, &k, &kOne, p.b, &n, p.a, &k, &kZero, p.c, &n);
  }

  void multiply_batch(const Product<T>& p) const {
    if constexpr (std::is_floating_point_v<T>) {
      const auto [m, n, k, batch] = std::tuple<int, int, int, int>(p.m, p.n, p.k, p.batch);
      const auto [a_step, b_step, c_step] = std::tuple(m * k, k * n, m * n);
      batch_("N", "N", &n, &m, &k, &kOne, p.b, &n, &b_step, p.a, &k, &a_step, &kZero, p.c, &n, &c_step,
             &batch);
    }
  }

  /// Without a call for batches, each of our threads makes single-threaded calls.
  void spread(const Product<T>& p) const {
    constexpr Index kPiecesPerThread = 8;
    blas_.use_one_thread();
    parallel_for(p.batch, ceil_div(p.batch, kPiecesPerThread * thread_count()), [&](Index begin, Index end) {
      if (std::is_same_v<Library, cpu::Mkl>) blas_.use_one_thread();  // Its setting is each caller's own.
      for (Index i = begin; i < end; ++i) multiply(p.item(i));
    });
  }

  Library blas_;
  cpu::BlasGemm<T, Sum<T>>* gemm_;
  Gemv<T>* gemv_ = nullptr;
  GemmBatch<T>* batch_ = nullptr;
  bool spreads_ = false;
};

template <class T>
using Mkl = Blas<cpu::Mkl, T>;
template <class T>
using OpenBlas = Blas<cpu::OpenBlas, T>;
using MklTypes = Types<float, double, BFloat16, Float16>;

FAIRSPEED_CONTENDER(Gemm, "cpu/mkl", Tier::library, for_types<Mkl, MklTypes>);
FAIRSPEED_CONTENDER(Gemm, "cpu/openblas", Tier::library, for_types<OpenBlas, Reals>);

}  // namespace
}  // namespace fairspeed::gemm
