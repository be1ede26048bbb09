#include "cpu/runtime/topology.hpp"

#include <hwloc.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace fairspeed::cpu {
namespace {

void check(int status) {
  if (status != 0) throw std::system_error(errno, std::generic_category(), "hwloc cannot read the topology");
}

std::vector<hwloc_obj_t> objects(hwloc_topology_t topology, hwloc_obj_type_t type) {
  std::vector<hwloc_obj_t> found;
  for (hwloc_obj_t one = hwloc_get_obj_by_type(topology, type, 0); one != nullptr; one = one->next_cousin) {
    found.push_back(one);
  }
  return found;
}

}  // namespace

Topology::Topology(const std::string& description) {
  // hwloc's plugins would load GPU drivers and connect to an X server. Only the environment turns them off.
  setenv("HWLOC_PLUGINS_PATH", "/dev/null", 0);
  hwloc_topology_t topology = nullptr;
  check(hwloc_topology_init(&topology));
  handle_.reset(topology, hwloc_topology_destroy);
  if (!description.empty()) check(hwloc_topology_set_synthetic(topology, description.c_str()));
  // This component visits every CPU to ask what Linux has told already. Only x86 builds of hwloc have it.
  hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  check(hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED));
  check(hwloc_topology_load(topology));
}

const Topology& Topology::host() {
  // Never destroyed: oneTBB's workers may still bind themselves while the process ends.
  static const auto* const topology = new Topology("");
  return *topology;
}

CpuSet Topology::cpus() const { return CpuSet(hwloc_topology_get_topology_cpuset(handle())); }

std::map<int, CpuSet> Topology::sockets() const {
  std::map<int, CpuSet> sockets;
  for (hwloc_obj_t package : objects(handle(), HWLOC_OBJ_PACKAGE)) {
    const bool numbered = package->os_index != HWLOC_UNKNOWN_INDEX;
    sockets.emplace(numbered ? package->os_index : package->logical_index, package->cpuset);
  }
  if (sockets.empty()) sockets.emplace(0, cpus());
  return sockets;
}

std::vector<CpuSet> Topology::cores() const {
  std::vector<CpuSet> cores;
  for (hwloc_obj_t core : objects(handle(), HWLOC_OBJ_CORE)) cores.emplace_back(core->cpuset);
  return cores;
}

int Topology::memory_nodes() const { return hwloc_get_nbobjs_by_type(handle(), HWLOC_OBJ_NUMANODE); }

std::vector<CacheInfo> Topology::caches(const CpuSet& cpus) const {
  std::vector<CacheInfo> caches;
  for (const hwloc_obj_type_t type :
       {HWLOC_OBJ_L1CACHE, HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L4CACHE}) {
    CacheInfo level;
    for (hwloc_obj_t cache : objects(handle(), type)) {
      if (hwloc_bitmap_intersects(cache->cpuset, cpus.bitmap()) == 0) continue;
      level.level = static_cast<int>(cache->attr->cache.depth);
      level.bytes = std::max(level.bytes, static_cast<Index>(cache->attr->cache.size));
      ++level.instances;
    }
    if (level.bytes > 0) caches.push_back(level);
  }
  return caches;
}

Index largest_cache_bytes() {
  static const std::vector<CacheInfo> caches = Topology::host().caches(Topology::host().cpus());
  return caches.empty() ? 0 : caches.back().bytes;
}

}  // namespace fairspeed::cpu
