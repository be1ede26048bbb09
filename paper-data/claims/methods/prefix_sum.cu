// The inclusive prefix sum of ELEMENT_COUNT 64-bit integers, in place: two passes on every core against CUB.
// Each is the mean of five calls after a warm-up, and the values are restored outside the clock.
#include <omp.h>

#include <cstdint>
#include <cub/device/device_scan.cuh>
#include <numeric>
#include <vector>

#include "timing.cuh"

using Values = std::vector<std::uint64_t>;

void on_cpu(Values& values) {
  Values totals(omp_get_max_threads());
#pragma omp parallel
  {
    const int thread = omp_get_thread_num();
    const auto first = values.begin() + values.size() * thread / omp_get_num_threads();
    const auto last = values.begin() + values.size() * (thread + 1) / omp_get_num_threads();
    std::partial_sum(first, last, first);
    totals[thread] = first == last ? 0 : last[-1];
#pragma omp barrier
    const auto before = std::accumulate(totals.begin(), totals.begin() + thread, std::uint64_t{0});
    for (auto value = first; value != last; ++value) *value += before;
  }
}

int main() {
  Values given(ELEMENT_COUNT), cpu_sums(ELEMENT_COUNT), gpu_sums(ELEMENT_COUNT);
  for (size_t i = 0; i < given.size(); ++i) given[i] = i % 4;
  on_cpu(cpu_sums);
  const double cpu = mean_seconds(5, [&] { on_cpu(cpu_sums); }, [&] { cpu_sums = given; });

  OnCard<std::uint64_t> values(ELEMENT_COUNT);
  size_t bytes = 0;
  check(cub::DeviceScan::InclusiveSum(nullptr, bytes, values.data, values.data, ELEMENT_COUNT));
  OnCard<char> scratch(bytes);
  const auto on_gpu = [&] {
    check(cub::DeviceScan::InclusiveSum(scratch.data, bytes, values.data, values.data, ELEMENT_COUNT));
    check(cudaDeviceSynchronize());
  };
  const auto restore = [&] {
    values.upload(given.data());
    // A copy from pageable memory may return before its last part has arrived.
    check(cudaDeviceSynchronize());
  };
  restore();
  on_gpu();
  const double gpu = mean_seconds(5, on_gpu, restore);
  values.download(gpu_sums.data());
  require(cpu_sums == gpu_sums, "the CPU's and the GPU's answers differ");
  report(cpu, gpu);
}
