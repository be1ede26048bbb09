// What the contenders on cuBLAS and on cuBLASLt share.
#pragma once

#include <map>

#include "gpu/runtime/cublas.hpp"
#include "workloads/gemm/gemm.hpp"

namespace fairspeed::gemm {

inline cudaDataType data_type(DType dtype) {
  static const std::map<DType, cudaDataType> kTypes{{DType::f32, CUDA_R_32F},   {DType::f64, CUDA_R_64F},
                                                    {DType::bf16, CUDA_R_16BF}, {DType::f16, CUDA_R_16F},
                                                    {DType::i8, CUDA_R_8I},     {DType::i32, CUDA_R_32I}};
  return kTypes.at(dtype);
}

/// None of these rounds f32 factors to TF32.
inline cublasComputeType_t compute_type(const Gemm& problem) {
  if (problem.element() == DType::i8) return CUBLAS_COMPUTE_32I;
  return problem.element() == DType::f64 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
}

/// The libraries lack some types on some cards, and i8 for rows of most lengths.
inline void check_supported(cublasStatus_t status, const char* what) {
  if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH) {
    throw Skipped("the library has no kernel for this type and shape on this card");
  }
  cuda::check(status, what);
}

}  // namespace fairspeed::gemm
