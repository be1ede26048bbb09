#include "gpu/runtime/cuda_memory.hpp"

#include <algorithm>

#include "common/core/error.hpp"
#include "common/core/text.hpp"
#include "gpu/runtime/cuda.hpp"

namespace fairspeed::cuda {
namespace {

bool out_of_memory(cudaError_t status, const char* what) {
  if (status != cudaErrorMemoryAllocation) {
    check(status, what);
    return false;
  }
  cudaGetLastError();
  return true;
}

// CUDA gives a null pointer for no bytes, which would read as a failure.
std::size_t at_least_one(std::size_t bytes) { return std::max<std::size_t>(bytes, 1); }

}  // namespace

std::size_t free_card_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  return free;
}

// Some drivers spill to host memory rather than refuse, which would be timed as if it were the card's.
Allocation allocate_on_card(std::size_t bytes) {
  const std::size_t free = free_card_bytes();
  void* memory = nullptr;
  if (bytes > free || out_of_memory(cudaMalloc(&memory, at_least_one(bytes)), "cudaMalloc")) {
    throw OutOfMemory("not enough GPU memory: " + bytes_text(bytes) + " needed, " + bytes_text(free) +
                      " free");
  }
  return {memory, cudaFree};
}

Allocation allocate_pinned(std::size_t bytes, unsigned flags) {
  void* memory = nullptr;
  if (out_of_memory(cudaHostAlloc(&memory, at_least_one(bytes), flags), "cudaHostAlloc")) {
    throw OutOfMemory("not enough host memory can be pinned: " + bytes_text(bytes) + " needed");
  }
  return {memory, cudaFreeHost};
}

}  // namespace fairspeed::cuda
