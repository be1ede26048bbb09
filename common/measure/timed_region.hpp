#pragma once

#include <algorithm>
#include <string>

#include "common/core/contender.hpp"

namespace fairspeed {

/// What a profiler sees of a timed call: a region "timed", and in it one such as "gemm.cuda.tuned".
class TimedRegion {
 public:
  TimedRegion(Queue& queue, const Contender& contender) : queue_(queue) {
    std::string name = contender.workload + '.' + contender.name;
    std::ranges::replace(name, '/', '.');  // A slash has a meaning of its own in Nsight Compute's filters.
    queue_.begin_region("timed");
    queue_.begin_region(name);
  }
  TimedRegion(const TimedRegion&) = delete;
  TimedRegion& operator=(const TimedRegion&) = delete;
  ~TimedRegion() {
    queue_.end_region();
    queue_.end_region();
  }

 private:
  Queue& queue_;
};

}  // namespace fairspeed
