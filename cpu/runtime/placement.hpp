// Which CPUs a run uses. `root` is where /proc, /sys and /dev are found.
#pragma once

#include <filesystem>

#include "common/core/device.hpp"
#include "cpu/runtime/topology.hpp"

namespace fairspeed::cpu {

/// The CPUs among `allowed` that `--cpus` asks for. "socket" is the socket nearest the chosen GPU, unless
/// another holds over twice as many of `allowed`; and it is all of them where a hypervisor has made the
/// sockets up. Throws InputError if the choice is malformed, names a CPU that does not exist, or leaves none.
CpuSet choose_cpus(const Topology& topology, const std::filesystem::path& root, const DeviceOptions& options,
                   const CpuSet& allowed);

}  // namespace fairspeed::cpu
