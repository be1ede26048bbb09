// Cuts the pile into compact regions, so that a core or a multiprocessor keeps meeting the same bodies.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "workloads/solver/solver.hpp"

namespace fairspeed::solver {

/// The regions have equal numbers of bodies, to within one. A contact is in its upper body's region.
class Regions {
 public:
  /// The arguments are in host memory.
  Regions(std::span<const Body> bodies, const Pair* pairs, const std::int32_t* colour_start, int count);

  int count() const { return count_; }
  int colours() const { return colours_; }
  int region_of(std::int32_t body) const { return region_of_[body]; }

  /// Both lists are ascending.
  std::span<const std::int32_t> bodies(int region) const {
    return {bodies_.data() + first_body(region), bodies_.data() + first_body(region + 1)};
  }
  std::span<const std::int32_t> contacts(int region, int colour) const {
    const std::int32_t* start = &contact_start_[region * colours_ + colour];
    return {contacts_.data() + start[0], contacts_.data() + start[1]};
  }

 private:
  Index first_body(int region) const { return std::ssize(bodies_) * region / count_; }
  void bisect(std::span<const Body> bodies, int begin, int end);

  int count_;
  int colours_;
  std::vector<std::int32_t> bodies_;
  std::vector<std::int32_t> region_of_;
  std::vector<std::int32_t> contacts_;
  std::vector<std::int32_t> contact_start_;
};

}  // namespace fairspeed::solver
