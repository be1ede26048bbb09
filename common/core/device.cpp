#include "common/core/device.hpp"

#include "common/core/error.hpp"
#include "common/core/machine.hpp"

namespace fairspeed {

void Queue::copy(const View& to, const View& from) {
  std::vector<std::byte> on_host(from.bytes());
  download(on_host.data(), from);
  finish();
  upload(to, on_host.data());
  finish();
}

std::vector<KernelInfo> Queue::inspect(FunctionRef<void()> /*work*/) { return {}; }

Trace Queue::trace(FunctionRef<void()> /*work*/) { throw Skipped("this device cannot be traced"); }

std::optional<Clocks> Device::clocks() { return std::nullopt; }

int Device::dlpack_type() { throw Skipped("this device's memory cannot be lent to Python"); }

std::unique_ptr<Event> Device::make_event() { throw Skipped("this device cannot order several queues"); }

std::unique_ptr<Link> Device::make_link() { throw Skipped("this device has only the harness's copies"); }

double Device::joules() { throw Skipped("this device has no energy counter"); }

}  // namespace fairspeed
