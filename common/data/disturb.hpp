#pragma once

#include "common/core/buffer.hpp"
#include "common/core/random.hpp"

namespace fairspeed {

enum class Disturbance {
  each,   ///< Each value by a factor of its own, which also changes an answer that ignores scale.
  alike,  ///< All by one factor, which keeps their order, and so the work of an adaptive algorithm.
};

/// Shrinks each floating-point number of a host view by a few percent, which is past any tolerance. Equal
/// numbers stay equal and signs are kept, so a symmetric or sparse matrix stays one, and a probability too.
/// Other types are left alone.
void disturb(const View& view, const Random& random, Disturbance how);

}  // namespace fairspeed
