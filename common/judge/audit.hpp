// The fairness audit: what a reviewer would raise about a speedup. docs/results-format.md lists the codes.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "common/judge/cases.hpp"
#include "common/results/results.hpp"

namespace fairspeed {

/// The rows that compete for one side of a speedup.
struct Side {
  Side(std::string_view side_name, Rows side_rows)
      : name(side_name), rows(std::move(side_rows)), best(best_row(rows)) {}

  std::string_view name;  ///< "CPU" or "GPU"
  Rows rows;
  const Measurement* best;
};

/// A speedup with all that it rests on. Both sides have a best row, and rows have their derived fields.
struct Comparison {
  const Provenance& provenance;
  const Machine& machine;
  const CaseRows& group;
  const Side& cpu;
  const Side& gpu;
  const Speedup& speedup;
};

/// Every warning about one speedup, each once.
std::vector<Warning> audit(const Comparison& comparison);

/// Every warning about a case: those of its speedups and rows, and about a CPU side that is in no speedup.
std::vector<Warning> audit_case(const Results& results, const CaseRows& group);

/// The warnings that hold for every row measured by this build on this machine.
std::vector<Warning> audit_machine(const Provenance& provenance, const Machine& machine);

/// The warnings about one row by itself: those that it carries, and a rate above the roof.
std::vector<Warning> audit_row(const Measurement& row);

/// True past the margin within which a measured roof is itself uncertain.
bool is_above_roof(const Measurement& row);

}  // namespace fairspeed
