// What a CUDA contender needs from the runtime.
#pragma once

#include <cuda_runtime_api.h>

#include <stdexcept>
#include <string>

#include "common/core/contender.hpp"

namespace fairspeed::cuda {

/// The threads that a multiprocessor of the architecture being compiled is sure to hold, for launch bounds.
#if defined(__CUDA_ARCH__) && (__CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000)
inline constexpr int kResidentThreads = 2048;
#else
inline constexpr int kResidentThreads = 1024;
#endif

/// Throws with CUDA's message unless the call succeeded. The harness checks launches after each `run`.
inline void check(cudaError_t status, const char* what) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next caller would be blamed.
  throw std::runtime_error(std::string(what) + ": " + cudaGetErrorString(status));
}

/// The stream that all of a contender's work goes on.
inline cudaStream_t stream(const Context& context) {
  return static_cast<cudaStream_t>(context.queue().native());
}

/// An attribute of the card in use. Ask during set-up, not in `run`.
inline int attribute(cudaDeviceAttr which) {
  int device = 0;
  int value = 0;
  check(cudaGetDevice(&device), "cudaGetDevice");
  check(cudaDeviceGetAttribute(&value, which, device), "cudaDeviceGetAttribute");
  return value;
}

/// Lets a kernel have this much dynamic shared memory.
template <class Function>
void allow_shared_bytes(Function* kernel, int bytes) {
  check(cudaFuncSetAttribute(reinterpret_cast<const void*>(kernel),
                             cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
        "cudaFuncSetAttribute");
}

/// Does that, and returns how many of the kernel's blocks a multiprocessor holds.
template <class Function>
int prepare_kernel(Function* kernel, int threads, int shared_bytes) {
  allow_shared_bytes(kernel, shared_bytes);
  const auto* const address = reinterpret_cast<const void*>(kernel);
  int blocks = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, address, threads, shared_bytes),
        "cudaOccupancyMaxActiveBlocksPerMultiprocessor");
  return blocks;
}

}  // namespace fairspeed::cuda
