// cuBLAS, in the case's own arithmetic and in TF32.
#include "common/core/typed_contender.hpp"
#include "gpu/gemm/cublas_types.hpp"

namespace fairspeed::gemm {
namespace {

auto gemm_of(float) { return cublasSgemm; }
auto gemm_of(double) { return cublasDgemm; }

/// The default math mode never rounds the factors to TF32.
template <class T>
class Cublas {
 public:
  Cublas(const Gemm& /*problem*/, const Gemm::Buffers& /*constants*/, Context& context)
      : handle_(cuda::open_cublas(context)) {}

  /// A row-major matrix is its transpose in column-major order, so this asks for C' = B' A'.
  void run(const Gemm& problem, const Gemm::Buffers& buffers, Context& /*context*/) const {
    const Product<T> p = problem.product<T>(buffers);
    const Sum<T> one = 1;
    const Sum<T> zero = 0;
    if constexpr (std::is_floating_point_v<T>) {
      if (p.batch == 1) {
        return cuda::check(gemm_of(one)(handle_.get(), CUBLAS_OP_N, CUBLAS_OP_N, p.n, p.m, p.k, &one, p.b,
                                        p.n, p.a, p.k, &zero, p.c, p.n),
                           "cuBLAS gemm");
      }
    }
    const cudaDataType factors = data_type(problem.element());
    const cudaDataType sums = data_type(problem.sum_element());
    check_supported(p.batch == 1
                        ? cublasGemmEx(handle_.get(), CUBLAS_OP_N, CUBLAS_OP_N, p.n, p.m, p.k, &one, p.b,
                                       factors, p.n, p.a, factors, p.k, &zero, p.c, sums, p.n,
                                       compute_type(problem), CUBLAS_GEMM_DEFAULT)
                        : cublasGemmStridedBatchedEx(handle_.get(), CUBLAS_OP_N, CUBLAS_OP_N, p.n, p.m, p.k,
                                                     &one, p.b, factors, p.n, p.k * p.n, p.a, factors, p.k,
                                                     p.m * p.k, &zero, p.c, sums, p.n, p.m * p.n, p.batch,
                                                     compute_type(problem), CUBLAS_GEMM_DEFAULT),
                    "cuBLAS gemm");
  }

 protected:
  cuda::CublasHandle handle_;
};

struct CublasTf32 : Cublas<float> {
  CublasTf32(const Gemm& problem, const Gemm::Buffers& constants, Context& context)
      : Cublas(problem, constants, context) {
    if (cuda::attribute(cudaDevAttrComputeCapabilityMajor) < 8) throw Skipped("this card has no TF32");
    cuda::check(cublasSetMathMode(handle_.get(), CUBLAS_TF32_TENSOR_OP_MATH), "cublasSetMathMode");
  }
};

FAIRSPEED_CONTENDER(Gemm, "cuda/cublas", Tier::library, for_types<Cublas, Gemm::Elements>);
FAIRSPEED_CONTENDER(Gemm, "cuda/cublas-tf32", Tier::library, with_setup<CublasTf32>,
                    {.arithmetic = "tf32", .types = {DType::f32}});

}  // namespace
}  // namespace fairspeed::gemm
