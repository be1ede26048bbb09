#pragma once

#include "workloads/gjk/gjk.hpp"

namespace fairspeed::gjk {

/// How often the verifier's own search asks for extreme vertices, to find a pair's distance, and its depth
/// if that is wanted, as well as f32 can.
int count_steps(const Gjk& problem, const Gjk::Buffers& inputs, Index pair);

}  // namespace fairspeed::gjk
