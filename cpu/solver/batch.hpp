#pragma once

#include <cstdint>

#include "workloads/solver/kernels/relax.hpp"

namespace fairspeed::solver {

/// Contacts of one colour, one in each lane: the fields of `Pair` and `Contact`, each in a cache line.
struct alignas(64) Batch {
  static constexpr int kLanes = 16;
  /// Batches by which the prefetch leads. Their arithmetic outlasts a read of busy memory.
  static constexpr int kAhead = 6;
  using Lanes = float[kLanes];

  /// Places in the solver's own array of `Motion`. A spare lane joins the ground to itself.
  std::uint32_t upper[kLanes], lower[kLanes];
  Lanes normal[3], upper_arm[3], lower_arm[3], mass[kRows], least_speed;
};

/// Apart from the batch, so that only these lines are ever written back to memory.
struct alignas(64) BatchImpulses {
  Batch::Lanes rows[kRows];
};

}  // namespace fairspeed::solver
