// What the CUDA methods share. Sizes come as macros, from the claim's command.
#pragma once

#include <chrono>
#include <cstdio>
#include <cstdlib>

inline void require(bool holds, const char* otherwise) {
  if (holds) return;
  std::fprintf(stderr, "%s\n", otherwise);
  std::exit(1);
}

inline void check(cudaError_t status) { require(status == cudaSuccess, cudaGetErrorString(status)); }

template <class T>
struct OnCard {
  explicit OnCard(size_t count) : bytes(count * sizeof(T)) { check(cudaMalloc(&data, bytes)); }
  OnCard(const OnCard&) = delete;
  ~OnCard() { cudaFree(data); }

  void upload(const T* from) { check(cudaMemcpy(data, from, bytes, cudaMemcpyHostToDevice)); }
  void download(T* to) const { check(cudaMemcpy(to, data, bytes, cudaMemcpyDeviceToHost)); }

  size_t bytes;
  T* data = nullptr;
};

/// The mean time of `work`, with `prepare` before each call and outside the clock.
template <class Work, class Prepare = void (*)()>
double mean_seconds(int calls, Work work, Prepare prepare = [] {}) {
  std::chrono::duration<double> total{};
  for (int call = 0; call < calls; ++call) {
    prepare();
    const auto start = std::chrono::steady_clock::now();
    work();
    total += std::chrono::steady_clock::now() - start;
  }
  return total.count() / calls;
}

inline void report(double cpu, double gpu) {
  std::printf("libraries: g++ %d, CUDA %d.%d\ncpu: %g\ngpu: %g\n", __GNUC__, CUDART_VERSION / 1000,
              CUDART_VERSION % 1000 / 10, cpu, gpu);
}
