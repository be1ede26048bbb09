#include "common/run/footprint.hpp"

#include <fmt/format.h>

#include <set>

#include "common/core/error.hpp"
#include "common/core/text.hpp"
#include "common/transfer/mode.hpp"

namespace fairspeed {

void check_fits(const Job& job, const Inventory& inventory) {
  const std::string host(kHostDevice);
  const std::string gpu = first_gpu(job);
  std::set<std::string> pinning;
  for (const Measurement& row : job.rows) {
    if (mode_kind(row.transfer).pinned) pinning.insert(row.device);
  }
  std::map<std::string, double> needed;
  for (const BufferSpec& spec : job.planned.buffers) {
    const auto bytes = static_cast<double>(spec.bytes());
    const std::size_t host_copies =
        (is_uploaded(spec.role) ? 2 : 1) + (spec.role == Role::constant ? 0 : pinning.size());
    needed[host] += static_cast<double>(host_copies) * bytes;
    if (!gpu.empty()) needed[gpu] += bytes;
  }
  for (const auto& [device, bytes] : needed) {
    const auto free = static_cast<double>(inventory.free_bytes.at(device));
    if (bytes <= free) continue;
    throw InputError(fmt::format("{} does not fit in {} memory: {} needed, {} free", job.planned.title(),
                                 device == host ? "host" : "GPU", bytes_text(bytes), bytes_text(free)));
  }
}

}  // namespace fairspeed
