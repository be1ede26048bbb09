#pragma once

#include <map>
#include <memory>
#include <string>
#include <typeindex>
#include <utility>

#include "common/core/device.hpp"
#include "common/core/machine.hpp"
#include "common/core/registry.hpp"

namespace fairspeed {

struct InventoryScope {
  bool gpus = true;
  bool roofs = false;
};

/// The devices that this process has open. It outlives everything allocated or set up on them.
class Platform {
 public:
  /// Opens the host device, which confines the process to the chosen CPUs. GPUs open on first use.
  Platform(const Registry& registry, DeviceOptions options);

  Device& host() { return device(std::string(kHostDevice)); }
  /// Throws DeviceUnavailable.
  Device& device(const std::string& name);
  /// One queue for each device and thread count.
  Queue& queue(const std::string& device_name, int threads);
  /// On all usable cores; for generating, verifying and restoring.
  Queue& host_queue() { return queue(std::string(kHostDevice), cores()); }
  /// The device's one `T(platform, device_name)`, which is made on first use.
  template <class T>
  T& kept(const std::string& device_name) {
    std::shared_ptr<void>& one = kept_[{device_name, typeid(T)}];
    if (!one) one = std::make_shared<T>(*this, device_name);
    return *static_cast<T*>(one.get());
  }
  int cores() const { return machine_.cpu.cores_usable; }

  /// Opens the devices that are present, and describes them.
  Machine take_inventory(InventoryScope scope);

 private:
  const Registry* registry_;
  DeviceOptions options_;
  Machine machine_;
  std::map<std::string, std::unique_ptr<Device>> devices_;
  std::map<std::pair<std::string, int>, std::unique_ptr<Queue>> queues_;
  std::map<std::pair<std::string, std::type_index>, std::shared_ptr<void>> kept_;
};

/// True for the host device and for the others that an inventory found.
bool has_device(const Machine& machine, const std::string& name);

bool is_gpu(const Machine& machine, const std::string& name);

/// True for a device that is driven as a GPU but is the CPU.
bool is_cpu_device(const Machine& machine, const std::string& name);

}  // namespace fairspeed
