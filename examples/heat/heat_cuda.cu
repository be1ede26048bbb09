// usage: heat_cuda N [STEPS]. Heat diffusion with CUDA. Like most such programs, it times only its kernels.
#include <cstdlib>
#include <utility>

#include "heat.hpp"

static void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "heat_cuda: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

__global__ void diffuse(const float* in, float* out, long n) {
  const long x = 1 + blockIdx.x * blockDim.x + threadIdx.x;
  const long y = 1 + blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= n - 1 || y >= n - 1) return;
  const long i = y * n + x;
  out[i] = in[i] + kDiffusion * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] - 4 * in[i]);
}

int main(int argc, char** argv) {
  const long n = argc > 1 ? std::atol(argv[1]) : 0;
  const long steps = argc > 2 ? std::atol(argv[2]) : 200;
  if (n < 4) {
    std::fputs("usage: heat_cuda N [STEPS], with N of 4 or more\n", stderr);
    return 2;
  }
  std::vector<float> field = hot_square(n);
  const size_t bytes = field.size() * sizeof(float);
  float* in = nullptr;
  float* out = nullptr;
  check(cudaMalloc(&in, bytes));
  check(cudaMalloc(&out, bytes));
  check(cudaMemcpy(in, field.data(), bytes, cudaMemcpyHostToDevice));
  check(cudaMemset(out, 0, bytes));
  // CUDA would otherwise load the kernel at its first launch, inside the timer.
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, diffuse));
  cudaEvent_t first = nullptr;
  cudaEvent_t last = nullptr;
  check(cudaEventCreate(&first));
  check(cudaEventCreate(&last));
  check(cudaDeviceSynchronize());
  const dim3 block(64, 4);
  const dim3 grid((n + block.x - 1) / block.x, (n + block.y - 1) / block.y);

  const double start = seconds_now();
  check(cudaEventRecord(first));
  for (long step = 0; step < steps; ++step) {
    diffuse<<<grid, block>>>(in, out, n);
    std::swap(in, out);
  }
  check(cudaEventRecord(last));
#ifndef FORGET_TO_WAIT
  check(cudaDeviceSynchronize());
#endif
  const double seconds = seconds_now() - start;

  check(cudaGetLastError());
  check(cudaMemcpy(field.data(), in, bytes, cudaMemcpyDeviceToHost));
  print_result(field, seconds);
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, first, last));
  std::printf("by events: %.4f ms\n", milliseconds);
}
