#pragma once

#include <optional>

#include "common/run/channel.hpp"
#include "common/run/child_process.hpp"

namespace fairspeed {

/// Measures in a worker process. When a contender crashes or hangs, its rows fail and the case starts again
/// without it in a new worker, so that the rows that are left still took turns with each other.
class Supervisor final : public Executor {
 public:
  /// `timeout` is for one step of a contender, in seconds; by default it grows with the size of the case.
  /// `command` starts a worker other than fairspeed-worker; see `serve_supervisor`.
  Supervisor(Experiment experiment, std::optional<double> timeout, std::vector<std::string> command = {});
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  ~Supervisor() override;

  Inventory take_inventory(InventoryScope scope) override;
  /// While it waits, it repeats the last report a few times a second.
  Outcome measure(const Job& job, const Reporter& report) override;
  void restart() override;

 private:
  /// A request that ended without an answer, and the worker with it.
  struct Failure {
    Activity during;
    Status status;
    std::string reason;
  };

  /// Throws InputError or OutOfMemory where the worker did.
  std::variant<Message, Failure> ask(const Message& request, double timeout, const Reporter& report);
  std::variant<Message, Failure> await(double timeout, const Reporter& report);

  Experiment experiment_;
  std::optional<double> timeout_;
  std::vector<std::string> command_;
  std::optional<ChildProcess> worker_;
};

}  // namespace fairspeed
