// Tells whether the CPU was shared or slowed while a case was timed.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/core/stopwatch.hpp"
#include "common/data/platform.hpp"
#include "common/results/results.hpp"

namespace fairspeed {

class HostWatch {
 public:
  explicit HostWatch(Platform& platform);

  /// Between turns: times a fixed loop on all cores, unless it has just done so. That shows what the system
  /// does not count, such as a falling clock or another guest on the same cores.
  void look();
  /// Since this was made.
  HostLoad load() const;

 private:
  Platform& platform_;
  Stopwatch since_start_;
  Stopwatch since_look_;
  std::optional<double> others_at_start_;
  std::vector<double> loop_seconds_;
};

}  // namespace fairspeed
