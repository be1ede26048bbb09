#pragma once

#include "common/core/contender.hpp"
#include "workloads/gjk/kernels/depth.hpp"

namespace fairspeed::gjk {

/// The depth that a first kernel leaves for a pair that it could not finish.
inline constexpr float kUnfinished = -1;

/// Finds those pairs, and gives each a warp and the largest polytope, in f64 and in device memory.
class SecondTry {
 public:
  /// Allocates nothing unless the query has depths.
  SecondTry(const Gjk& problem, const Context& context);

  void run(const Depths& batch, const Context& context) const;

 private:
  int corners_;
  Index warps_;
  Scratch<std::byte> memory_;
};

}  // namespace fairspeed::gjk
