// cuBLASLt, with a workspace and the kernel that its heuristics rank first.
#include <cublasLt.h>

#include <memory>
#include <optional>

#include "common/core/typed_contender.hpp"
#include "gpu/gemm/cublas_types.hpp"
#include "gpu/gemm/transposer.hpp"

namespace fairspeed::gemm {
namespace {

template <class Handle, class... Parameters, class... Arguments>
auto create(cublasStatus_t (*make)(Handle*, Parameters...), cublasStatus_t (*destroy)(Handle),
            Arguments... arguments) {
  Handle made = nullptr;
  cuda::check(make(&made, arguments...), "cuBLASLt");
  return std::shared_ptr<std::remove_pointer_t<Handle>>(made, destroy);
}

/// A row-major matrix is its transpose in column-major order, so this asks for C' = B' A'. The library's
/// fastest kernels for i8 need the rows of both factors to run along k, and `kTransposes` copies B for them.
template <bool kTransposes>
class CublasLt {
 public:
  CublasLt(const Gemm& problem, const Gemm::Buffers& /*constants*/, Context& context)
      : handle_(create(cublasLtCreate, cublasLtDestroy)),
        product_(create(cublasLtMatmulDescCreate, cublasLtMatmulDescDestroy, compute_type(problem),
                        data_type(problem.sum_element()))),
        a_(describe(problem, problem.element(), problem.m, problem.k, problem.k)),
        b_(describe(problem, problem.element(), problem.k, problem.n, problem.n)),
        c_(describe(problem, problem.sum_element(), problem.m, problem.n, problem.n)),
        workspace_(context.allocate<std::byte>(cuda::kCublasWorkspaceBytes)) {
    context.uses_library("cublaslt", std::to_string(cublasLtGetVersion()));
    if constexpr (kTransposes) {
      transposer_.emplace(context, problem.sizes());
      b_ = describe(problem, problem.element(), problem.n, problem.k, transposer_->pitch());
      set(cublasLtMatmulDescSetAttribute, product_, CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
    }
    const auto preference = create(cublasLtMatmulPreferenceCreate, cublasLtMatmulPreferenceDestroy);
    set(cublasLtMatmulPreferenceSetAttribute, preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
        workspace_.size());
    int found = 0;
    const cublasStatus_t status =
        cublasLtMatmulAlgoGetHeuristic(handle_.get(), product_.get(), b_.get(), a_.get(), c_.get(), c_.get(),
                                       preference.get(), 1, &best_, &found);
    check_supported(status == CUBLAS_STATUS_SUCCESS && found == 0 ? CUBLAS_STATUS_NOT_SUPPORTED : status,
                    "cublasLtMatmulAlgoGetHeuristic");
  }

  void run(const Gemm& problem, const Gemm::Buffers& buffers, Context& context) const {
    cudaStream_t stream = cuda::stream(context);
    const void* const b =
        kTransposes ? transposer_->transpose(buffers.b.data(), stream).data : buffers.b.data();
    problem.with_product<Gemm::Elements>(buffers, [&]<class T>(const Product<T>& p) {
      const Sum<T> one = 1;
      const Sum<T> zero = 0;
      check_supported(
          cublasLtMatmul(handle_.get(), product_.get(), &one, b, b_.get(), p.a, a_.get(), &zero, p.c,
                         c_.get(), p.c, c_.get(), &best_.algo, workspace_.data(), workspace_.size(), stream),
          "cublasLtMatmul");
    });
  }

 private:
  using Matrix = std::shared_ptr<cublasLtMatrixLayoutOpaque_t>;

  static void set(auto setter, const auto& object, auto attribute, auto value) {
    cuda::check(setter(object.get(), attribute, &value, sizeof value), "cuBLASLt's attributes");
  }

  /// Takes the row-major matrix's sizes.
  static Matrix describe(const Gemm& problem, DType dtype, Index rows, Index columns, Index pitch) {
    Matrix matrix = create(cublasLtMatrixLayoutCreate, cublasLtMatrixLayoutDestroy, data_type(dtype), columns,
                           rows, pitch);
    if (problem.batch == 1) return matrix;
    set(cublasLtMatrixLayoutSetAttribute, matrix, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
        static_cast<int>(problem.batch));
    set(cublasLtMatrixLayoutSetAttribute, matrix, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, rows * pitch);
    return matrix;
  }

  std::shared_ptr<cublasLtContext> handle_;
  std::shared_ptr<cublasLtMatmulDescOpaque_t> product_;
  Matrix a_;
  Matrix b_;
  Matrix c_;
  Scratch<std::byte> workspace_;
  std::optional<Transposer> transposer_;
  cublasLtMatmulHeuristicResult_t best_{};
};

FAIRSPEED_CONTENDER(Gemm, "cuda/cublaslt", Tier::library, with_setup<CublasLt<false>>,
                    {.types = Gemm::Elements::all()});
FAIRSPEED_CONTENDER(Gemm, "cuda/cublaslt-transposed", Tier::library, with_setup<CublasLt<true>>,
                    {.types = {DType::i8}});

}  // namespace
}  // namespace fairspeed::gemm
