#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "common/core/machine.hpp"
#include "cpu/runtime/cpu_set.hpp"

struct hwloc_topology;

namespace fairspeed::cpu {

/// A machine's sockets, cores, memory nodes and caches, as hwloc finds them. It holds every CPU that is
/// online, whichever this process may use.
class Topology {
 public:
  /// This machine's, read once.
  static const Topology& host();
  /// A made-up machine, in hwloc's words: "package:2 core:4 pu:2".
  static Topology synthetic(const std::string& description) { return Topology(description); }

  CpuSet cpus() const;
  /// By Linux's number for the socket. Where none is listed, socket 0 holds every CPU.
  std::map<int, CpuSet> sockets() const;
  /// Empty where Linux lists none.
  std::vector<CpuSet> cores() const;
  int memory_nodes() const;
  /// The data caches that serve `cpus`. Where those of one level differ in size, the largest stands for all.
  std::vector<CacheInfo> caches(const CpuSet& cpus) const;

  hwloc_topology* handle() const { return handle_.get(); }

 private:
  explicit Topology(const std::string& description);

  std::shared_ptr<hwloc_topology> handle_;
};

/// The size of one of this machine's last caches, or 0 where none is listed.
Index largest_cache_bytes();

}  // namespace fairspeed::cpu
