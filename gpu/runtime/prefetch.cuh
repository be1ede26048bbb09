// Requests to bring memory into L2 ahead of its use. They keep the memory busy while blocks compute or wait.
#pragma once

namespace fairspeed::cuda {

/// The threads of a block share the work.
template <class T>
__device__ void prefetch(const T* first, int count) {
  constexpr int kLineBytes = 128;
  const int thread = threadIdx.y * blockDim.x + threadIdx.x;
  for (int i = thread * kLineBytes; i < count * int{sizeof(T)}; i += blockDim.x * blockDim.y * kLineBytes)
    asm volatile("prefetch.global.L2 [%0];" ::"l"(reinterpret_cast<const char*>(first) + i));
}

}  // namespace fairspeed::cuda
