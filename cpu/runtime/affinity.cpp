#include "cpu/runtime/affinity.hpp"

#include <hwloc.h>

#include <cerrno>
#include <system_error>

#include "cpu/runtime/topology.hpp"

namespace fairspeed::cpu {
namespace {

bool bind(const CpuSet& cpus, hwloc_cpubind_flags_t whom) {
  return hwloc_set_cpubind(Topology::host().handle(), cpus.bitmap(), whom) == 0;
}

}  // namespace

CpuSet affinity() {
  const std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)> mask(hwloc_bitmap_alloc(),
                                                                       hwloc_bitmap_free);
  if (hwloc_get_cpubind(Topology::host().handle(), mask.get(), HWLOC_CPUBIND_THREAD) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot read the affinity mask");
  }
  return CpuSet(mask.get());
}

bool set_affinity(const CpuSet& cpus) { return bind(cpus, HWLOC_CPUBIND_THREAD); }

Confinement::Confinement(const CpuSet& cpus) {
  if (cpus != before_ && !set_affinity(cpus)) {
    throw std::system_error(errno, std::generic_category(), "cannot move to CPUs " + cpus.text());
  }
  // Other threads may come and go meanwhile, so a refusal is no error.
  bind(cpus, HWLOC_CPUBIND_PROCESS);
}

Confinement::~Confinement() { bind(before_, HWLOC_CPUBIND_PROCESS); }

}  // namespace fairspeed::cpu
