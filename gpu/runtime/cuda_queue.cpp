#include "gpu/runtime/cuda_queue.hpp"

#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <utility>

#include "common/core/machine.hpp"
#include "gpu/runtime/cuda.hpp"
#include "gpu/runtime/cuda_inspect.hpp"
#include "gpu/runtime/cuda_kernels.hpp"
#include "gpu/runtime/cuda_memory.hpp"
#include "gpu/runtime/cuda_trace.hpp"

namespace fairspeed::cuda {
namespace {

// Made in advance, so that the marks around a sample's phases create nothing while the clock runs.
constexpr std::size_t kReadyEvents = 8;

// CUDA keeps the last error until someone asks. Asking before and after ties it to the work that caused it.
void checked_launches(FunctionRef<void()> work) {
  cudaGetLastError();
  work();
  check(cudaGetLastError(), "kernel launch");
}

}  // namespace

EvictionBuffer::EvictionBuffer()
    : bytes(round_up(std::max(Index{2} * attribute(cudaDevAttrL2CacheSize), Index{1}), kStreamMultiple)),
      memory(allocate_on_card(bytes)) {
  checked_launches([&] { launch_pattern(nullptr, memory.get(), bytes); });
  check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
}

StreamQueue::StreamQueue(const EvictionBuffer& eviction) : eviction_(eviction) {
  cudaStream_t created = nullptr;
  check(cudaStreamCreate(&created), "cudaStreamCreate");
  stream_.reset(created);
  while (events_.size() < kReadyEvents) add_event();
}

void StreamQueue::execute(FunctionRef<void()> work) { checked_launches(work); }

void StreamQueue::finish() { check(cudaDeviceSynchronize(), "waiting for the GPU"); }

void StreamQueue::upload(const View& to, const void* from) {
  if (to.bytes() == 0) return;
  check(cudaMemcpyAsync(to.pointer(), from, to.bytes(), cudaMemcpyHostToDevice, stream()), "upload");
}

void StreamQueue::download(void* to, const View& from) {
  if (from.bytes() == 0) return;
  check(cudaMemcpyAsync(to, from.pointer(), from.bytes(), cudaMemcpyDeviceToHost, stream()), "download");
}

void StreamQueue::fill(const View& view, std::uint8_t byte) {
  if (view.bytes() == 0) return;
  check(cudaMemsetAsync(view.pointer(), byte, view.bytes(), stream()), "cudaMemsetAsync");
}

void StreamQueue::copy(const View& to, const View& from) {
  if (to.bytes() == 0) return;
  check(cudaMemcpyAsync(to.pointer(), from.pointer(), to.bytes(), cudaMemcpyDeviceToDevice, stream()),
        "copy");
}

void StreamQueue::evict_caches() {
  execute([&] { launch_read(stream(), Depth::four, eviction_.memory.get(), eviction_.bytes); });
}

void StreamQueue::wake() {
  execute([&] { launch_nothing(stream()); });
}

void StreamQueue::begin_region(const std::string& name) { nvtxRangePushA(name.c_str()); }

void StreamQueue::end_region() { nvtxRangePop(); }

std::vector<KernelInfo> StreamQueue::inspect(FunctionRef<void()> work) { return kernels_of(stream(), work); }

Trace StreamQueue::trace(FunctionRef<void()> work) { return trace_of(stream(), work); }

void StreamQueue::add_event() {
  cudaEvent_t created = nullptr;
  check(cudaEventCreate(&created), "cudaEventCreate");
  events_.push_back(Owned<cudaEvent_t>(created, cudaEventDestroy));
}

void StreamQueue::mark() {
  if (marks_ == events_.size()) add_event();
  check(cudaEventRecord(events_[marks_].get(), stream()), "cudaEventRecord");
  ++marks_;
}

std::vector<double> StreamQueue::take_intervals() {
  const std::size_t marks = std::exchange(marks_, 0);
  std::vector<double> seconds;
  for (std::size_t i = 1; i < marks; ++i) {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, events_[i - 1].get(), events_[i].get()),
          "cudaEventElapsedTime");
    seconds.push_back(milliseconds * 1e-3);
  }
  return seconds;
}

}  // namespace fairspeed::cuda
