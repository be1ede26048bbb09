#pragma once

#include "common/core/buffer.hpp"
#include "common/core/random.hpp"

namespace fairspeed {

/// Shrinks each floating-point number of a host view by a few percent, which is past any tolerance. Equal
/// numbers stay equal and signs are kept, so a symmetric or sparse matrix stays one, and a probability too.
/// Other types are left alone.
void disturb(const View& view, const Random& random);

}  // namespace fairspeed
