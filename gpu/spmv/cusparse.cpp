// cuSPARSE's default algorithm for CSR. Like our set-up, its preprocessing is not timed.
#include <cusparse.h>

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <string>

#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "workloads/spmv/kernels/on_csr.hpp"
#include "workloads/spmv/spmv.hpp"

namespace fairspeed::spmv {
namespace {

void check(cusparseStatus_t status, const char* what) {
  if (status != CUSPARSE_STATUS_SUCCESS) {
    throw std::runtime_error(std::string(what) + ": " + cusparseGetErrorString(status));
  }
}

std::string version() {
  std::string text;
  for (const libraryPropertyType part : {MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL}) {
    int number = 0;
    check(cusparseGetProperty(part, &number), "cusparseGetProperty");
    text.append(text.empty() ? "" : ".").append(std::to_string(number));
  }
  return text;
}

template <class T>
class Cusparse {
 public:
  Cusparse(const Csr<T>& a, Context& context)
      : first_x_(context.allocate<T>(a.columns)),
        first_y_(context.allocate<T>(a.rows)),
        x_(describe(first_x_)),
        y_(describe(first_y_)) {
    cusparseHandle_t handle = nullptr;
    check(cusparseCreate(&handle), "cusparseCreate");
    handle_.reset(handle);
    check(cusparseSetStream(handle, cuda::stream(context)), "cusparseSetStream");
    context.uses_library("cusparse", version());

    cusparseConstSpMatDescr_t matrix = nullptr;
    check(cusparseCreateConstCsr(&matrix, a.rows, a.columns, a.entries, a.starts, a.indices, a.values,
                                 CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, kType),
          "cusparseCreateConstCsr");
    matrix_.reset(matrix);

    std::size_t bytes = 0;
    check(call(cusparseSpMV_bufferSize, &bytes), "cusparseSpMV_bufferSize");
    workspace_ = context.allocate<std::byte>(std::max<Index>(static_cast<Index>(bytes), 1));
#if CUDART_VERSION >= 12040
    check(call(cusparseSpMV_preprocess, workspace_.data()), "cusparseSpMV_preprocess");
#endif
  }

  void run(const T* x, T* y, Context& /*context*/) const {
    check(cusparseDnVecSetValues(x_.get(), const_cast<T*>(x)), "cusparseDnVecSetValues");
    check(cusparseDnVecSetValues(y_.get(), y), "cusparseDnVecSetValues");
    check(call(cusparseSpMV, workspace_.data()), "cusparseSpMV");
  }

 private:
  static constexpr cudaDataType kType = std::is_same_v<T, float> ? CUDA_R_32F : CUDA_R_64F;
  static constexpr T kOne = 1;
  static constexpr T kZero = 0;
  using Vector = std::unique_ptr<cusparseDnVecDescr, decltype(&cusparseDestroyDnVec)>;

  static Vector describe(const Scratch<T>& values) {
    cusparseDnVecDescr_t vector = nullptr;
    check(cusparseCreateDnVec(&vector, values.size(), values.data(), kType), "cusparseCreateDnVec");
    return {vector, cusparseDestroyDnVec};
  }

  /// The three steps of a product differ only in their last argument.
  template <class Function, class Last>
  cusparseStatus_t call(Function function, Last last) const {
    return function(handle_.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &kOne, matrix_.get(), x_.get(), &kZero,
                    y_.get(), kType, CUSPARSE_SPMV_ALG_DEFAULT, last);
  }

  // Preprocessing wants vectors, and the real ones have no memory during set-up.
  Scratch<T> first_x_;
  Scratch<T> first_y_;
  Scratch<std::byte> workspace_;
  std::unique_ptr<cusparseContext, decltype(&cusparseDestroy)> handle_{nullptr, cusparseDestroy};
  std::unique_ptr<const cusparseSpMatDescr, decltype(&cusparseDestroySpMat)> matrix_{nullptr,
                                                                                     cusparseDestroySpMat};
  Vector x_;
  Vector y_;
};

FAIRSPEED_CONTENDER(Spmv, "cuda/cusparse", Tier::library, for_types<OnCsr<Cusparse>::Of, Reals>);

}  // namespace
}  // namespace fairspeed::spmv
