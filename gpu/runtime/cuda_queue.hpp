#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <vector>

#include "common/core/device.hpp"

namespace fairspeed::cuda {

/// Card memory that is read to push everything else out of the L2 cache.
struct EvictionBuffer {
  /// Allocates and fills it on the current card.
  EvictionBuffer();

  Index bytes;
  Allocation memory;
};

/// A stream on the current card. It waits for the default stream, so work that strays there stays in order.
class StreamQueue final : public Queue {
 public:
  explicit StreamQueue(const EvictionBuffer& eviction);

  void execute(FunctionRef<void()> work) override;
  void finish() override;

  void upload(const View& to, const void* from) override;
  void download(void* to, const View& from) override;
  void fill(const View& view, std::uint8_t byte) override;
  void copy(const View& to, const View& from) override;

  void evict_caches() override;
  void wake() override;

  void mark() override;
  std::vector<double> take_intervals() override;

  void begin_region(const std::string& name) override;
  void end_region() override;
  std::vector<KernelInfo> inspect(FunctionRef<void()> work) override;
  Trace trace(FunctionRef<void()> work) override;

  void* native() override { return stream(); }
  cudaStream_t stream() const { return stream_.get(); }

 private:
  template <class Handle>
  using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

  void add_event();

  const EvictionBuffer& eviction_;
  Owned<cudaStream_t> stream_{nullptr, cudaStreamDestroy};
  std::vector<Owned<cudaEvent_t>> events_;
  std::size_t marks_ = 0;  ///< How many of `events_` are recorded.
};

}  // namespace fairspeed::cuda
