#pragma once

#include <filesystem>
#include <set>
#include <vector>

#include "common/core/numbers.hpp"

namespace fairspeed::cpu {

/// The energy counters of some packages, and of their memory, as Linux's powercap has them.
class Rapl {
 public:
  /// Looks under `root`, or in the folder that FAIRSPEED_POWERCAP names. Throws Skipped, with the reason.
  Rapl(const std::filesystem::path& root, const std::set<Index>& packages);

  /// Since construction. A counter wraps within minutes, so only differences between close calls are right.
  /// Throws Skipped.
  double joules();

 private:
  struct Zone {
    std::filesystem::path counter;
    Index range = 0;
    Index last = 0;
  };

  std::vector<Zone> zones_;
  Index microjoules_ = 0;
};

}  // namespace fairspeed::cpu
