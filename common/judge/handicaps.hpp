// The findings that leave a speedup unqualified. Evidence that is missing unqualifies nothing.
#pragma once

#include <vector>

#include "common/judge/findings.hpp"

namespace fairspeed {

/// Empty for a speedup that may be called fair.
std::vector<Warning> handicaps(const Comparison& comparison);

/// Those that hold for all that this build measures.
std::vector<Warning> build_handicaps(const Provenance& provenance);

/// Why a row with a time cannot stand for its side.
std::vector<Warning> row_faults(const Measurement& row);

void too_many_threads(const Side& cpu, const CpuInfo& info, Findings& found);

// In their milder forms, these are only warnings.
Warning failure_of(const Measurement& row, const Side& side);
Warning not_verified(const Measurement& row);
Warning fewer_threads(int threads, const CpuInfo& cpu);

}  // namespace fairspeed
