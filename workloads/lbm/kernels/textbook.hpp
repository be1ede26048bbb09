// The parts of the textbook scheme, on two lattices, that CPU and CUDA contenders share.
#pragma once

#include "workloads/lbm/lbm.hpp"

namespace fairspeed::lbm {

FAIRSPEED_HOST_DEVICE inline float equilibrium(Direction c, float weight, float density, float ux, float uy,
                                               float uz) {
  const float along = c.x * ux + c.y * uy + c.z * uz;
  const float squared = ux * ux + uy * uy + uz * uz;
  return weight * density * (1 + 3 * along + 4.5f * along * along - 1.5f * squared);
}

/// Floats in the spare lattice that `ping_pong` needs.
inline Index spare_size(const Lbm& problem) { return problem.steps > 1 ? kDirections * problem.cells() : 1; }

/// Calls `step(from, to)` for each pass, writing the spare lattice and the output in turn, the output last.
template <class Step>
void ping_pong(Index passes, const Lbm::Buffers& buffers, float* spare, Step step) {
  const float* from = buffers.initial.data();
  for (Index left = passes; left > 0; --left) {
    float* to = left % 2 == 1 ? buffers.evolved.data() : spare;
    step(from, to);
    from = to;
  }
}

}  // namespace fairspeed::lbm
