// The fairness audit: what a reviewer would raise about a speedup. docs/results-format.md lists the codes.
#pragma once

#include <vector>

#include "common/judge/findings.hpp"

namespace fairspeed {

/// Every warning about one speedup, each once, starting with the `handicaps` that it was found to have.
std::vector<Warning> audit(const Comparison& comparison, const std::vector<Warning>& handicaps);

/// Every warning about a case: those of its speedups and rows, and about a CPU side that is in no speedup.
std::vector<Warning> audit_case(const Results& results, const CaseRows& group);

/// The warnings that hold for every row measured by this build on this machine.
std::vector<Warning> audit_machine(const Provenance& provenance, const Machine& machine);

/// The warnings about one row by itself: those that it carries, and a rate above the roof.
std::vector<Warning> audit_row(const Measurement& row);

/// True past the margin within which a measured roof is itself uncertain.
bool is_above_roof(const Measurement& row);

/// Whether other work on so many of the cores is enough to change a result.
bool is_telling_load(double other_cores, int cores);
/// Other processes or guests took a telling share of the CPUs while the row's case was timed.
bool was_shared(const Measurement& row, const CpuInfo& cpu);
/// The CPUs did a fixed job much more slowly then than at their best.
bool was_slowed(const Measurement& row);

}  // namespace fairspeed
