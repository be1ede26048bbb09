#include "cpu/runtime/description.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "common/core/text.hpp"
#include "cpu/runtime/limits.hpp"
#include "cpu/runtime/system_files.hpp"

namespace fairspeed::cpu {
namespace {

namespace fs = std::filesystem;

constexpr Index kGuessedSharedCache = Index{128} << 20;
constexpr Index kGuessedPrivateCache = Index{2} << 20;

/// What the firmware of a guest calls its maker or its model.
constexpr std::array kHypervisors{"Amazon EC2",
                                  "Apple Virtualization",
                                  "Cloud Hypervisor",
                                  "dummy-virt",
                                  "Google Compute Engine",
                                  "KVM",
                                  "OpenStack",
                                  "Parallels",
                                  "QEMU",
                                  "Virtual Machine",
                                  "VirtualBox",
                                  "VMware",
                                  "xen"};

std::string model(const fs::path& root) {
  const std::string cpuinfo = read_text(root / "proc/cpuinfo");
  if (const auto name = field(cpuinfo, "model name"); !name.empty()) return std::string(name);
  const auto part = field(cpuinfo, "CPU part");
  if (part.empty()) return "unknown CPU";
  return std::string("Arm CPU, implementer ")
      .append(field(cpuinfo, "CPU implementer"))
      .append(", part ")
      .append(part);
}

}  // namespace

CpuInfo describe_cpus(const Topology& topology, const fs::path& root, const CpuSet& chosen) {
  CpuInfo info;
  info.model = model(root);
  info.virtual_machine = is_virtual_machine(root);
  info.cpus = chosen.text();
  info.cores_online = topology.cpus().size();
  for (const auto& [number, socket] : topology.sockets()) {
    ++info.sockets;
    if ((socket & chosen).empty()) continue;
    ++info.sockets_used;
    info.cores_in_socket += socket.size();
  }
  for (const CpuSet& core : topology.cores()) {
    if (!(core & chosen).empty()) info.smt = std::max(info.smt, core.size());
  }
  info.caches = topology.caches(chosen);
  info.memory_bytes = host_memory(root).total;
  info.quota = cpu_quota(root);
  // Rounding up lets the CPU side spend all of a fractional quota.
  const auto cpus = static_cast<double>(chosen.size());
  info.cores_usable = static_cast<int>(std::min(cpus, std::ceil(info.quota.value_or(cpus))));
  return info;
}

bool is_virtual_machine(const fs::path& root) {
  const std::string cpuinfo = read_text(root / "proc/cpuinfo");
  const std::string_view flags = field(cpuinfo, "flags");
  if (!flags.empty()) return std::ranges::count(split(flags, ' '), "hypervisor") > 0;

  // Only x86 has that flag. Elsewhere the firmware tells, and clouds call their bare machines "metal".
  std::string firmware;
  for (const char* file : {"sys/class/dmi/id/sys_vendor", "sys/class/dmi/id/product_name",
                           "sys/hypervisor/type", "sys/firmware/devicetree/base/compatible"}) {
    firmware += read_text(root / file) + '\n';
  }
  const auto mentions = [&](const char* name) { return firmware.find(name) != std::string::npos; };
  return std::ranges::any_of(kHypervisors, mentions) && !mentions("metal");
}

Index total_cache_bytes(const CpuInfo& cpu) {
  Index bytes = 0;
  for (const CacheInfo& cache : cpu.caches) bytes += cache.bytes * cache.instances;
  return bytes > 0 ? bytes : cpu.sockets_used * kGuessedSharedCache + cpu.cores_usable * kGuessedPrivateCache;
}

Index thermal_throttle_count(const fs::path& root, const CpuSet& cpus) {
  Index count = 0;
  for (const int cpu : cpus.members()) {
    const fs::path folder = (root / "sys/devices/system/cpu/cpu").concat(std::to_string(cpu));
    for (const char* name : {"core_throttle_count", "package_throttle_count"}) {
      count += read_integer(folder / "thermal_throttle" / name).value_or(0);
    }
  }
  return count;
}

}  // namespace fairspeed::cpu
