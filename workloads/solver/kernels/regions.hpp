// Cuts the pile into compact regions, so that a core or a multiprocessor keeps meeting the same bodies. This
// needs only where the bodies stand, so it serves every frame, whatever its contacts are.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "workloads/solver/solver.hpp"

namespace fairspeed::solver {

/// The regions have equal numbers of bodies, to within one. A contact is in its upper body's region.
class Regions {
 public:
  /// `bodies` is in host memory.
  Regions(std::span<const Body> bodies, int count);

  int count() const { return count_; }
  /// All bodies, by region and then ascending.
  const std::vector<std::int32_t>& order() const { return bodies_; }
  /// Where a region starts in that order.
  Index first_body(int region) const { return std::ssize(bodies_) * region / count_; }
  std::span<const std::int32_t> bodies(int region) const {
    return {bodies_.data() + first_body(region), bodies_.data() + first_body(region + 1)};
  }

 private:
  void bisect(std::span<const Body> bodies, int begin, int end);

  int count_;
  std::vector<std::int32_t> bodies_;
};

}  // namespace fairspeed::solver
