// What the results say about the host's processors. `root` is where /proc and /sys are found.
#pragma once

#include <filesystem>

#include "common/core/machine.hpp"
#include "cpu/runtime/topology.hpp"

namespace fairspeed::cpu {

/// Everything but the SIMD target.
CpuInfo describe_cpus(const Topology& topology, const std::filesystem::path& root, const CpuSet& chosen);

bool is_virtual_machine(const std::filesystem::path& root);

/// All instances of all levels together, or a generous guess where the caches are not listed.
Index total_cache_bytes(const CpuInfo& cpu);

/// A count that rises whenever one of the CPUs slows down because it is hot.
Index thermal_throttle_count(const std::filesystem::path& root, const CpuSet& cpus);

}  // namespace fairspeed::cpu
