#include "common/transfer/primer.hpp"

#include "common/transfer/staging.hpp"

namespace fairspeed {
namespace {

// One piece for each of a stager's threads. It is also past the 64 KiB up to which CUDA copies another way.
constexpr Index kBytes = Stager::kLeastPieceBytes;

}  // namespace

Primer::Primer(Platform& platform, const std::string& device)
    : bytes_(Stager::usual_threads(platform) * kBytes),
      device_(platform.device(device).allocate(bytes_)),
      pinned_(platform.device(device).allocate_pinned(kBytes)),
      ordinary_(platform.host().allocate(bytes_)) {}

Copy Primer::scratch(HostMemory memory) const {
  return {{device_.get(), 0, DType::u8, {kBytes}},
          (memory == HostMemory::pinned ? pinned_ : ordinary_).get()};
}

void Primer::prime(Queue& queue, HostMemory memory) const {
  const Copy copy = scratch(memory);
  queue.mark();
  queue.upload(copy.device, copy.host);
  queue.download(copy.host, copy.device);
  queue.mark();
  queue.finish();
  queue.take_intervals();
}

void Primer::prime(Stager& stager) const {
  const Copy copy{{device_.get(), 0, DType::u8, {bytes_}}, ordinary_.get()};
  stager.upload(copy);
  stager.download(copy);
}

}  // namespace fairspeed
