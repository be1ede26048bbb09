// Contenders from a plugin that links OpenMP.
#pragma once

#include "common/core/contender.hpp"

namespace fairspeed {

/// If `library`, a handle for `dlsym`, brings an OpenMP runtime, holds that to the threads of each CPU row of
/// the contender. One whose first call puts OpenMP's threads to work is then treated as having its own pool.
void govern_openmp(Contender& contender, void* library);

}  // namespace fairspeed
