// Joules for one call, from counters that tick far more slowly than most calls take.
#pragma once

#include "common/measure/repetition.hpp"

namespace fairspeed {

/// The energy of a row that has its samples. `repetition` is asked for only if there is a counter to read,
/// and may throw Skipped or OutOfMemory. The last thing that is run is a call.
Energy measure_energy(Platform& platform, const Experiment& experiment, const Measurement& row,
                      FunctionRef<Repetition()> repetition);

}  // namespace fairspeed
