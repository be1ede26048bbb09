// The description of a machine, as the devices fill it in and the results file keeps it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/core/contender.hpp"
#include "common/core/numbers.hpp"
#include "common/core/record.hpp"
#include "common/core/roofs.hpp"

namespace fairspeed {

struct CacheInfo {
  FAIRSPEED_RECORD(CacheInfo);
  FAIRSPEED_FIELD(int, level, kRequired) = 0;
  /// Of one instance; data and unified caches only.
  FAIRSPEED_FIELD(Index, bytes, kRequired) = 0;
  FAIRSPEED_FIELD(int, instances, kOptional) = 0;  ///< Among the chosen CPUs.
};

struct CpuInfo {
  FAIRSPEED_RECORD(CpuInfo);
  FAIRSPEED_FIELD(std::string, model, kRequired);
  FAIRSPEED_FIELD(int, sockets, kRequired) = 0;       ///< In the machine.
  FAIRSPEED_FIELD(int, sockets_used, kOptional) = 0;  ///< Among the chosen CPUs.
  FAIRSPEED_FIELD(std::string, cpus, kOptional);      ///< The chosen CPUs, as "0-15".
  FAIRSPEED_FIELD(int, cores_online, kOptional) = 0;  ///< Logical CPUs in the machine.
  /// Logical CPUs after the affinity mask, `--cpus` and the quota: the default threads.
  FAIRSPEED_FIELD(int, cores_usable, kRequired) = 0;
  /// Logical CPUs online in the sockets used, whatever the mask allows.
  FAIRSPEED_FIELD(int, cores_in_socket, kOptional) = 0;
  FAIRSPEED_FIELD(int, smt, kRequired) = 1;  ///< Logical CPUs to a core.
  /// The container's limit, in CPUs.
  FAIRSPEED_FIELD(std::optional<double>, quota, kRequired);
  FAIRSPEED_FIELD(bool, virtual_machine, kOptional) = false;
  /// The Highway target that the kernels dispatch to.
  FAIRSPEED_FIELD(std::string, simd, kRequired);
  FAIRSPEED_FIELD(std::vector<CacheInfo>, caches, kRequired);
  FAIRSPEED_FIELD(Index, memory_bytes, kOptional) = 0;
};

struct GpuInfo {
  FAIRSPEED_RECORD(GpuInfo);
  /// The prefix of its contenders' names: "cuda".
  FAIRSPEED_FIELD(std::string, device, kOptional);
  FAIRSPEED_FIELD(int, id, kOptional) = 0;
  FAIRSPEED_FIELD(std::string, model, kRequired);
  FAIRSPEED_FIELD(std::string, architecture, kOptional);  ///< "sm_90"
  FAIRSPEED_FIELD(int, multiprocessors, kOptional) = 0;
  FAIRSPEED_FIELD(Index, cache_bytes, kOptional) = 0;  ///< Its last-level cache.
  FAIRSPEED_FIELD(Index, memory_bytes, kOptional) = 0;
  FAIRSPEED_FIELD(std::string, driver, kOptional);
  /// What holds every contender on it back. Each leaves its speedups unqualified.
  FAIRSPEED_FIELD(std::vector<Warning>, handicaps, kOptional);
  /// The kind of device that drives the same card at its best, if that is another. It is not recorded.
  std::string native_device;
};

/// The PCIe link to the GPU.
struct LinkInfo {
  FAIRSPEED_RECORD(LinkInfo);
  FAIRSPEED_FIELD(int, generation, kRequired) = 0;
  FAIRSPEED_FIELD(int, width, kRequired) = 0;
};

/// The state of a GPU while it works.
struct Clocks {
  FAIRSPEED_RECORD(Clocks);
  FAIRSPEED_FIELD(std::optional<double>, sm_mhz, kOptional);
  FAIRSPEED_FIELD(std::optional<double>, max_sm_mhz, kOptional);
  FAIRSPEED_FIELD(std::optional<double>, memory_mhz, kOptional);
  FAIRSPEED_FIELD(std::optional<double>, temperature, kOptional);  ///< In degrees Celsius.
  FAIRSPEED_FIELD(std::vector<std::string>, throttle_reasons, kOptional);
};

/// One of the kernels that a call launches.
struct KernelInfo {
  FAIRSPEED_RECORD(KernelInfo);
  FAIRSPEED_FIELD(std::string, name, kRequired);
  FAIRSPEED_FIELD(int, launches, kRequired) = 0;
  FAIRSPEED_FIELD(int, block_threads, kRequired) = 0;
  FAIRSPEED_FIELD(int, registers, kRequired) = 0;       ///< Of a thread.
  FAIRSPEED_FIELD(Index, shared_bytes, kRequired) = 0;  ///< Of a block, static and dynamic.
  /// Of a thread: spilled registers, and arrays that could not stay in registers.
  FAIRSPEED_FIELD(Index, local_bytes, kRequired) = 0;
  /// The share of a multiprocessor's threads that these resources leave usable.
  FAIRSPEED_FIELD(double, occupancy, kRequired) = 0;

  bool operator==(const KernelInfo&) const = default;
};

/// What a GPU really did during one call, on all of its queues.
struct Trace {
  FAIRSPEED_RECORD(Trace);
  FAIRSPEED_FIELD(Index, kernels, kRequired) = 0;  ///< Launches.
  FAIRSPEED_FIELD(double, kernel_seconds, kRequired) = 0;
  FAIRSPEED_FIELD(Index, upload_bytes, kRequired) = 0;
  FAIRSPEED_FIELD(Index, download_bytes, kRequired) = 0;
  /// Copied or set within the GPU's own memory, without a kernel.
  FAIRSPEED_FIELD(Index, device_bytes, kRequired) = 0;
};

struct Machine {
  FAIRSPEED_RECORD(Machine);
  FAIRSPEED_FIELD(std::string, host, kOptional);
  FAIRSPEED_FIELD(std::string, os, kOptional);
  FAIRSPEED_FIELD(CpuInfo, cpu, kRequired);
  FAIRSPEED_FIELD(std::vector<GpuInfo>, gpus, kRequired);  ///< Those that were used.
  FAIRSPEED_FIELD(std::string, no_gpu_reason, kOptional);  ///< Why `gpus` is empty.
  /// Devices that are driven like a GPU but run on the CPU, such as PoCL. They enter no speedup.
  FAIRSPEED_FIELD(std::vector<GpuInfo>, cpu_devices, kOptional);
  FAIRSPEED_FIELD(std::optional<LinkInfo>, link, kRequired);
  FAIRSPEED_FIELD(ByName<Roofs>, roofs, kRequired);  ///< By device name.
};

}  // namespace fairspeed
