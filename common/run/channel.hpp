// What a run and its worker process say to each other, over a socket. Both ends come from one build.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "common/run/executor.hpp"

namespace fairspeed {

/// The worker's end of the socket.
inline constexpr int kWorkerSocket = 3;

/// An exception in the worker.
struct Trouble {
  enum class Kind { input, memory, failure };
  Kind kind = Kind::failure;
  std::string message;
};

/// The worker is sent its Experiment, and then a InventoryScope or a Job at a time. It answers each of those
/// with any number of Activities and then a Inventory, an Outcome or Trouble.
using Message = std::variant<Experiment, InventoryScope, Job, Activity, Inventory, Outcome, Trouble>;

/// Does nothing if the other end has gone, which the next `receive` then shows.
void send_message(int socket, const Message& message);

/// Waits for a message. Empty once the other end has gone.
std::optional<Message> receive_message(int socket);

}  // namespace fairspeed
