// The sum of ELEMENT_COUNT ones in f32: std::accumulate, or with OpenMP a reduction loop, against CUB with
// its one number copied back. Each is the mean of many calls.
#include <cmath>
#include <cub/device/device_reduce.cuh>
#include <numeric>
#include <vector>

#include "timing.cuh"

float on_cpu(const std::vector<float>& values) {
#ifdef _OPENMP
  float total = 0;
#pragma omp parallel for reduction(+ : total)
  for (size_t i = 0; i < values.size(); ++i) total += values[i];
  return total;
#else
  return std::accumulate(values.begin(), values.end(), 0.0f);
#endif
}

int main() {
  const std::vector<float> ones(ELEMENT_COUNT, 1);
  volatile float cpu_total = 0;
  const double cpu = mean_seconds(20, [&] { cpu_total = on_cpu(ones); });

  OnCard<float> values(ELEMENT_COUNT), total(1);
  values.upload(ones.data());
  size_t bytes = 0;
  check(cub::DeviceReduce::Sum(nullptr, bytes, values.data, total.data, ELEMENT_COUNT));
  OnCard<char> scratch(bytes);
  float gpu_total = 0;
  const auto on_gpu = [&] {
    check(cub::DeviceReduce::Sum(scratch.data, bytes, values.data, total.data, ELEMENT_COUNT));
    check(cudaDeviceSynchronize());
    total.download(&gpu_total);
  };
  on_gpu();
  const double gpu = mean_seconds(1000, on_gpu);
  // A running sum of ones in f32 stops growing at 2^24, as the source says, so only the GPU's must be whole.
  require(std::abs(gpu_total / ELEMENT_COUNT - 1) < 1e-3 && cpu_total >= std::fmin(ELEMENT_COUNT, 1 << 24),
          "a sum is wrong");
  report(cpu, gpu);
}
