// Evicting the CPU's caches also evicts the driver's code and tables, which adds tens of microseconds to the
// next copy. A CPU contender's threads are woken before its clock starts, so the way across the link is too.
#pragma once

#include "common/data/platform.hpp"

namespace fairspeed {

class Stager;

enum class HostMemory { ordinary, pinned };

/// Makes short copies of memory of its own, so the case's data stays cold.
class Primer {
 public:
  /// Throws OutOfMemory.
  Primer(Platform& platform, const std::string& device);

  /// One short copy.
  Copy scratch(HostMemory memory) const;

  /// Each copies both ways, and is done when it returns.
  void prime(Queue& queue, HostMemory memory) const;
  void prime(Stager& stager) const;

 private:
  Index bytes_;
  Allocation device_;
  Allocation pinned_;
  Allocation ordinary_;
};

}  // namespace fairspeed
