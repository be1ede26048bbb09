// cuBLAS for one contender. A folder that includes this links CUDA::cublas in its build.cmake.
#pragma once

#include <cublas_v2.h>

#include <memory>
#include <stdexcept>
#include <string>

#include "gpu/runtime/cuda.hpp"

namespace fairspeed::cuda {

inline void check(cublasStatus_t status, const char* what) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw std::runtime_error(std::string(what) + ": " + cublasGetStatusString(status));
  }
}

/// Keeps a handle's workspace for as long as the handle.
struct CloseCublas {
  Scratch<std::byte> workspace;
  void operator()(cublasHandle_t handle) const { cublasDestroy(handle); }
};
using CublasHandle = std::unique_ptr<cublasContext, CloseCublas>;

/// What cuBLAS's manual advises for the largest cards. With less, it passes over some of its kernels.
inline constexpr Index kCublasWorkspaceBytes = Index{32} << 20;

/// A handle on the context's stream, with a workspace of its own. Also records the library's version.
inline CublasHandle open_cublas(Context& context) {
  const auto workspace = context.allocate<std::byte>(kCublasWorkspaceBytes);
  cublasHandle_t created = nullptr;
  check(cublasCreate(&created), "cublasCreate");
  CublasHandle handle(created, {workspace});
  check(cublasSetStream(created, stream(context)), "cublasSetStream");
  // In this order, since setting a stream resets the workspace.
  check(cublasSetWorkspace(created, workspace.data(), workspace.size()), "cublasSetWorkspace");
  std::string version;
  for (const libraryPropertyType part : {MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL}) {
    int number = 0;
    check(cublasGetProperty(part, &number), "cublasGetProperty");
    version.append(version.empty() ? "" : ".").append(std::to_string(number));
  }
  context.uses_library("cublas", version);
  return handle;
}

}  // namespace fairspeed::cuda
