#pragma once

#include "common/run/executor.hpp"

namespace fairspeed {

/// Throws InputError, with the bytes needed and free, unless the harness's own copies of the job's buffers
/// fit on the host and on each GPU. A contender whose scratch memory does not fit besides is skipped.
void check_fits(const Job& job, const Inventory& inventory);

}  // namespace fairspeed
