// Which CPUs this process's threads run on.
#pragma once

#include "cpu/runtime/cpu_set.hpp"

namespace fairspeed::cpu {

/// The CPUs that the calling thread may run on.
CpuSet affinity();

/// Lets the calling thread run on any of `cpus`. False if the kernel refused.
bool set_affinity(const CpuSet& cpus);

/// Keeps every thread of the process on a set of CPUs while it lives. All threads get the whole set, since
/// a library's thread pool inherits the mask of the thread that starts it. Linux puts a page beside the CPU
/// that touches it first, so new memory is local to the set too.
class Confinement {
 public:
  explicit Confinement(const CpuSet& cpus);
  Confinement(const Confinement&) = delete;
  Confinement& operator=(const Confinement&) = delete;
  ~Confinement();

 private:
  CpuSet before_ = affinity();
};

}  // namespace fairspeed::cpu
