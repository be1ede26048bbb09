#pragma once

#include <filesystem>

#include "cpu/runtime/cpu_set.hpp"

namespace fairspeed::cpu {

/// The CPUs of the memory node that the card numbered `gpu` is attached to; empty where that cannot be told.
/// No driver is started: NVIDIA's cards are numbered in bus order, among those that this process may open and
/// that CUDA_VISIBLE_DEVICES leaves, which is CUDA's order unless their models differ. Without any, other
/// vendors' cards are numbered as in /dev/dri. `root` is where /proc, /sys and /dev are found.
CpuSet cpus_near_gpu(const std::filesystem::path& root, int gpu);

}  // namespace fairspeed::cpu
