#include "common/run/executor.hpp"

#include "common/core/error.hpp"
#include "common/run/request.hpp"

namespace fairspeed {

LocalExecutor::LocalExecutor(const Registry& registry, const Experiment& experiment)
    : registry_(&registry), platform_(registry, device_options(experiment)) {}

Inventory LocalExecutor::take_inventory(InventoryScope scope) {
  Inventory found{platform_.take_inventory(scope)};
  for (const DeviceKind& kind : registry_->devices()) {
    if (!has_device(found.machine, kind.name)) continue;
    found.free_bytes[kind.name] = static_cast<Index>(platform_.device(kind.name).free_bytes());
  }
  return found;
}

Outcome LocalExecutor::measure(const Job& job, const Reporter& report) {
  return measure_case(*registry_, platform_, job, report);
}

void LocalExecutor::restart() {
  throw InputError("repeats need contenders that can run in a worker process");
}

}  // namespace fairspeed
