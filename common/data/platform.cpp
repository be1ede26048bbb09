#include "common/data/platform.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "common/core/error.hpp"

namespace fairspeed {

Platform::Platform(const Registry& registry, DeviceOptions options)
    : registry_(&registry), options_(std::move(options)) {
  utsname system{};
  uname(&system);
  machine_.host = system.nodename;
  machine_.os = fmt::format("{} {} {}", system.sysname, system.release, system.machine);
  host();
}

Device& Platform::device(const std::string& name) {
  if (const auto open = devices_.find(name); open != devices_.end()) return *open->second;
  const auto kind = std::ranges::find(registry_->devices(), name, &DeviceKind::name);
  if (kind == registry_->devices().end()) {
    const auto& failures = registry_->load_failures();
    throw DeviceUnavailable(failures.empty() ? fmt::format("this build has no '{}' device", name)
                                             : fmt::format("{}", fmt::join(failures, "; ")));
  }
  Device& opened = *devices_.emplace(name, kind->open(options_)).first->second;
  opened.describe(machine_);
  return opened;
}

Queue& Platform::queue(const std::string& device_name, int threads) {
  std::unique_ptr<Queue>& queue = queues_[{device_name, threads}];
  if (!queue) queue = device(device_name).make_queue(threads);
  return *queue;
}

Machine Platform::take_inventory(InventoryScope scope) {
  std::vector<std::string> reasons = registry_->load_failures();
  for (const DeviceKind& kind : registry_->devices()) {
    if (!scope.gpus && kind.name != kHostDevice) continue;
    try {
      Device& found = device(kind.name);
      if (scope.roofs) machine_.roofs[kind.name] = found.measure_roofs();
    } catch (const DeviceUnavailable& absent) {
      reasons.emplace_back(absent.what());
    }
  }
  if (scope.gpus && machine_.gpus.empty()) {
    // A checkout builds no GPU code on a machine without a card, and says so here.
    const char* const unbuilt = std::getenv("FAIRSPEED_NO_GPU_REASON");
    if (reasons.empty())
      reasons.emplace_back(unbuilt != nullptr ? unbuilt : "this build has no code for a GPU");
    machine_.no_gpu_reason = fmt::format("{}", fmt::join(reasons, "; "));
  }
  Machine machine = machine_;
  for (GpuInfo& gpu : machine.gpus) {
    if (gpu.native_device.empty()) continue;
    try {
      device(gpu.native_device);
    } catch (const DeviceUnavailable& absent) {
      gpu.handicaps.push_back(
          {"no-native-api", fmt::format("{} stands in for {} on the {}, because {}", gpu.device,
                                        gpu.native_device, gpu.model, absent.what())});
    }
  }
  return machine;
}

bool has_device(const Machine& machine, const std::string& name) {
  return name == kHostDevice || is_cpu_device(machine, name) || is_gpu(machine, name);
}

bool is_gpu(const Machine& machine, const std::string& name) {
  return std::ranges::count(machine.gpus, name, &GpuInfo::device) > 0;
}

bool is_cpu_device(const Machine& machine, const std::string& name) {
  return std::ranges::count(machine.cpu_devices, name, &GpuInfo::device) > 0;
}

}  // namespace fairspeed
