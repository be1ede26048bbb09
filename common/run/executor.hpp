// Where cases are measured: in a worker process, or in this one.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "common/measure/protocol.hpp"

namespace fairspeed {

struct Inventory {
  Machine machine;
  std::map<std::string, Index> free_bytes;  ///< By device name.
};

class Executor {
 public:
  virtual ~Executor() = default;

  /// Throws InputError.
  virtual Inventory take_inventory(InventoryScope scope) = 0;
  /// Throws InputError or OutOfMemory.
  virtual Outcome measure(const Job& job, const Reporter& report) = 0;
  /// Makes the next job run in a fresh process. Throws InputError where that cannot be.
  virtual void restart() = 0;
};

/// Measures in this process, which a crash then ends. `measure` may also throw DeviceLost.
class LocalExecutor final : public Executor {
 public:
  LocalExecutor(const Registry& registry, const Experiment& experiment);

  Inventory take_inventory(InventoryScope scope) override;
  Outcome measure(const Job& job, const Reporter& report) override;
  void restart() override;

 private:
  const Registry* registry_;
  Platform platform_;
};

}  // namespace fairspeed
