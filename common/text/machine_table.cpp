// What `fairspeed machine` prints.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/core/text.hpp"
#include "common/judge/cases.hpp"
#include "common/text/layout.hpp"
#include "common/text/tables.hpp"

namespace fairspeed {
namespace {

/// Leaves out what is unknown.
void add(layout::Grid& grid, std::string_view name, std::string value) {
  if (!value.empty()) grid.add({fmt::format("{:<15}", name)}, std::move(value));
}

std::string size_if_known(Index bytes) { return bytes > 0 ? bytes_text(bytes) : ""; }

std::string caches_text(const std::vector<CacheInfo>& caches) {
  std::vector<std::string> levels;
  for (const CacheInfo& cache : caches) {
    const std::string copies = cache.instances > 1 ? fmt::format("{} x ", cache.instances) : "";
    levels.push_back(fmt::format("L{} {}{}", cache.level, copies, size_if_known(cache.bytes)));
  }
  return fmt::format("{}", fmt::join(levels, ", "));
}

std::string roof_text(const std::string& name, double rate) {
  if (name == kLaunch || name == kBarrier) return name + ' ' + layout::duration(1 / rate);
  const char* unit = "FLOP/s";
  if (name == "i8") unit = "OP/s";
  if (name == kBandwidth) unit = "B/s";
  if (name == kRandom || name == kRandomCached) unit = "lines/s";
  if (name == kTranscendental || name == kRoot) unit = "/s";
  return fmt::format("{} {}{}", name, layout::with_prefix(rate), unit);
}

std::string cpu_text(const Machine& machine) {
  const CpuInfo& cpu = machine.cpu;
  layout::Grid grid("l");
  add(grid, "threads",
      fmt::format("{} usable of {} online, {} to a core", cpu.cores_usable, cpu.cores_online, cpu.smt));
  add(grid, "CPUs",
      fmt::format("{} on {} of {}", cpu.cpus, cpu.sockets_used, layout::counted(cpu.sockets, "socket")));
  if (cpu.quota) add(grid, "quota", fmt::format("{:g} CPUs", *cpu.quota));
  add(grid, "SIMD", cpu.simd);
  add(grid, "caches", caches_text(cpu.caches));
  add(grid, "memory", size_if_known(cpu.memory_bytes));
  add(grid, "measured roofs", render_roofs(machine, kHostDevice));
  add(grid, "of one thread", render_roofs(machine, kHostDevice, true));
  for (const GpuInfo& device : machine.cpu_devices) {
    add(grid, "as " + device.device, device.model + ", " + device.driver);
  }
  return layout::paragraph(cpu.model, "CPU   ", 6) + grid.text();
}

std::string gpu_text(const Machine& machine, const GpuInfo& gpu) {
  layout::Grid grid("l");
  add(grid, "device", fmt::format("{} {}", gpu.device, gpu.id));
  add(grid, "architecture", gpu.architecture);
  if (gpu.multiprocessors > 0) add(grid, "multiprocessors", std::to_string(gpu.multiprocessors));
  add(grid, "cache", size_if_known(gpu.cache_bytes));
  add(grid, "memory", size_if_known(gpu.memory_bytes));
  add(grid, "driver", gpu.driver);
  if (machine.link)
    add(grid, "link", fmt::format("PCIe {} x{}", machine.link->generation, machine.link->width));
  add(grid, "measured roofs", render_roofs(machine, gpu.device));
  return layout::paragraph(gpu.model, "GPU   ", 6) + grid.text();
}

}  // namespace

std::string render_roofs(const Machine& machine, std::string_view device, bool of_one_thread) {
  const auto roofs = machine.roofs.find(std::string(device));
  if (roofs == machine.roofs.end()) return "";
  std::vector<std::string> parts;
  for (const auto& [name, rate] : roofs->second) {
    if (name.ends_with(kOfOneThread) != of_one_thread || !(rate > 0)) continue;
    parts.push_back(roof_text(name.substr(0, name.find(kOfOneThread)), rate));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string render(const Machine& machine) {
  std::string text = layout::paragraph(fmt::format("{}, {}{}", machine.host, machine.os,
                                                   machine.cpu.virtual_machine ? ", a virtual machine" : ""),
                                       "Host  ", 6);
  text += '\n' + cpu_text(machine);
  for (const GpuInfo& gpu : machine.gpus) text += '\n' + gpu_text(machine, gpu);
  if (!machine.gpus.empty()) return text;
  const std::string& reason = machine.no_gpu_reason;
  return text + '\n' + layout::paragraph("No GPU was found" + (reason.empty() ? "." : ": " + reason), "", 2);
}

}  // namespace fairspeed
