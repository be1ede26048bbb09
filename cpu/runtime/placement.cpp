#include "cpu/runtime/placement.hpp"

#include "common/core/error.hpp"
#include "common/core/text.hpp"
#include "cpu/runtime/description.hpp"
#include "cpu/runtime/gpu_locality.hpp"

namespace fairspeed::cpu {
namespace {

CpuSet listed_cpus(std::string_view list, const CpuSet& online, const CpuSet& allowed) {
  const std::string prefix = "--cpus '" + one_line(list) + "': ";
  const auto listed = CpuSet::parse(list);
  if (!listed) throw InputError(prefix + "expected socket, all, or a list of CPUs such as 0-7,16");
  if ((*listed & online) != *listed) throw InputError(prefix + "this machine has only CPUs " + online.text());
  CpuSet chosen = *listed & allowed;
  if (chosen.empty()) throw InputError(prefix + "this process may use only CPUs " + allowed.text());
  return chosen;
}

// OpenStack, for one, shows each virtual CPU as a socket. Real sockets have several cores, and memory of
// their own.
bool has_real_sockets(const Topology& topology, const std::filesystem::path& root) {
  const std::size_t sockets = topology.sockets().size();
  if (sockets == 1 || sockets == topology.cores().size()) return false;
  return topology.memory_nodes() > 1 || !is_virtual_machine(root);
}

CpuSet nearest_socket(const Topology& topology, const CpuSet& near_gpu, const CpuSet& allowed) {
  CpuSet largest;
  CpuSet nearest;
  for (const auto& [number, socket] : topology.sockets()) {
    const CpuSet usable = socket & allowed;
    if (usable.size() > largest.size()) largest = usable;
    if (usable.size() > nearest.size() && !(socket & near_gpu).empty()) nearest = usable;
  }
  // A scheduler may leave a job only a corner of the near socket, which would hold the CPU side back.
  return 2 * nearest.size() >= largest.size() ? nearest : largest;
}

}  // namespace

CpuSet choose_cpus(const Topology& topology, const std::filesystem::path& root, const DeviceOptions& options,
                   const CpuSet& allowed) {
  if (options.cpus == "all") return allowed;
  if (options.cpus != "socket") return listed_cpus(options.cpus, topology.cpus(), allowed);
  if (!has_real_sockets(topology, root)) return allowed;
  return nearest_socket(topology, cpus_near_gpu(root, options.gpu), allowed);
}

}  // namespace fairspeed::cpu
