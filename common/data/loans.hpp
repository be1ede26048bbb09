// Memory that code in another language may keep a view of after its case has ended.
#pragma once

#include "common/core/device.hpp"

namespace fairspeed {

/// Makes the allocation known to `borrow` for as long as it lives.
void lend(const Allocation& allocation);

/// Shares the memory of a case's buffer.
Allocation borrow(const View& view);

}  // namespace fairspeed
