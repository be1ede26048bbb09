#pragma once

#include "common/run/executor.hpp"

namespace fairspeed {

/// Measures the job once in each of its experiment's `repeats` processes, and joins their samples. A row that
/// fails in any of them has failed.
Outcome measure_repeatedly(Executor& executor, Job job, const Reporter& report);

}  // namespace fairspeed
