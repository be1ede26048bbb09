#include "common/run/channel.hpp"

#include <sys/socket.h>

#include <cerrno>

#include "common/results/json.hpp"

namespace fairspeed {

// nlohmann/json finds these by argument-dependent lookup.
// NOLINTBEGIN(misc-use-internal-linkage)
void to_json(Json& json, const InventoryScope& scope) { json = {scope.gpus, scope.roofs}; }
void from_json(const Json& json, InventoryScope& scope) { scope = {json[0], json[1]}; }

void to_json(Json& json, const Activity& now) {
  json = Json::array({now.contender, now.stage, now.fraction});
}
void from_json(const Json& json, Activity& now) { now = {json[0], json[1], json[2]}; }

void to_json(Json& json, const Inventory& inventory) {
  json = Json::array({inventory.machine, inventory.free_bytes});
}
void from_json(const Json& json, Inventory& inventory) {
  json[0].get_to(inventory.machine);
  json[1].get_to(inventory.free_bytes);
}

void to_json(Json& json, const Outcome& outcome) { json = Json::array({outcome.rows, outcome.libraries}); }
void from_json(const Json& json, Outcome& outcome) {
  json[0].get_to(outcome.rows);
  json[1].get_to(outcome.libraries);
}

void to_json(Json& json, const Trouble& trouble) { json = Json::array({trouble.kind, trouble.message}); }
void from_json(const Json& json, Trouble& trouble) { trouble = {json[0], json[1]}; }

void to_json(Json& json, const Job& job) {
  const CaseRequest& request = job.planned.request;
  json = {{"experiment", job.experiment},
          {"workload", job.planned.workload},
          {"preset", params_to_json(request.preset)},
          {"settings", params_to_json(request.settings)},
          {"files", std::vector<std::string>(request.files.begin(), request.files.end())},
          {"rows", job.rows},
          {"save", job.save.string()},
          {"repeat", job.repeat},
          {"given_up", job.given_up}};
}
void from_json(const Json& json, Job& job) {
  const auto files = json["files"].get<std::vector<std::string>>();
  job.planned.workload = json["workload"];
  job.planned.request = {
      params_from_json(json["preset"]), params_from_json(json["settings"]), {files.begin(), files.end()}};
  job.save = json["save"].get<std::string>();
  json["experiment"].get_to(job.experiment);
  json["rows"].get_to(job.rows);
  json["repeat"].get_to(job.repeat);
  json["given_up"].get_to(job.given_up);
}
// NOLINTEND(misc-use-internal-linkage)

namespace {

template <std::size_t kIndex = 0>
Message decode(std::size_t index, const Json& body) {
  if constexpr (kIndex + 1 < std::variant_size_v<Message>) {
    if (index != kIndex) return decode<kIndex + 1>(index, body);
  }
  return body.get<std::variant_alternative_t<kIndex, Message>>();
}

/// Repeats `send` or `recv` until all the bytes have moved.
template <class Call, class Byte>
bool move_all(Call call, int socket, Byte* bytes, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t moved = call(socket, bytes + done, size - done, MSG_NOSIGNAL);
    if (moved == 0 || (moved < 0 && errno != EINTR)) return false;
    if (moved > 0) done += moved;
  }
  return true;
}

}  // namespace

// MessagePack rather than JSON text, because a path need not be UTF-8.
void send_message(int socket, const Message& message) {
  const Json body = std::visit([](const auto& value) { return Json(value); }, message);
  const std::vector<std::uint8_t> bytes = Json::to_msgpack(body);
  const std::array<std::size_t, 2> header{message.index(), bytes.size()};
  if (move_all(send, socket, reinterpret_cast<const char*>(header.data()), sizeof header)) {
    move_all(send, socket, bytes.data(), bytes.size());
  }
}

std::optional<Message> receive_message(int socket) {
  std::array<std::size_t, 2> header{};
  if (!move_all(recv, socket, reinterpret_cast<char*>(header.data()), sizeof header)) return std::nullopt;
  std::vector<std::uint8_t> bytes(header[1]);
  if (!move_all(recv, socket, bytes.data(), bytes.size())) return std::nullopt;
  return decode(header[0], Json::from_msgpack(bytes));
}

}  // namespace fairspeed
