#pragma once

#include <vector>

#include "gpu/runtime/cuda.hpp"

namespace fairspeed::solver {

/// A copy in host memory, which waits for the stream.
template <class T>
std::vector<T> download(const T* values, Index count, cudaStream_t stream) {
  std::vector<T> copy(count);
  cuda::check(cudaMemcpyAsync(copy.data(), values, count * sizeof(T), cudaMemcpyDeviceToHost, stream),
              "cudaMemcpyAsync");
  cuda::check(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
  return copy;
}

}  // namespace fairspeed::solver
