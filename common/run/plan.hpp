// From the options of a run to the cases and rows that it will measure.
#pragma once

#include <string>
#include <vector>

#include "common/core/registry.hpp"
#include "common/measure/planned_case.hpp"
#include "common/results/results.hpp"

namespace fairspeed {

/// Checks the experiment, and expands its presets and sweeps. Throws InputError.
std::vector<PlannedCase> plan_cases(const Registry& registry, const Experiment& experiment);

/// False when the experiment's contenders are all on the CPU, so that no GPU need be opened.
bool chooses_gpu(const Registry& registry, const Experiment& experiment);

/// The unmeasured rows of a case: one for each chosen contender on a device of this machine, and for each of
/// its thread counts or transfer modes. Rows of one contender and thread count are adjacent.
std::vector<Measurement> plan_rows(const Registry& registry, const Experiment& experiment,
                                   const PlannedCase& planned, const Machine& machine);

}  // namespace fairspeed
