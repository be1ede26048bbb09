// What `run`, `show` and `machine` print. Results must be analysed; every text ends with a newline.
#pragma once

#include <limits>
#include <string>

#include "common/results/results.hpp"

namespace fairspeed {

/// The answer, then each case's rows and ladder, then the audit.
std::string render(const Results& results);

inline constexpr std::size_t kAllCases = std::numeric_limits<std::size_t>::max();

/// The answer alone, labelled with its machine and date. Of more than `most_cases`, a table shows some that
/// are evenly spread; its mean is still over all.
std::string render_summary(const Results& results, std::size_t most_cases = kAllCases);

/// The same for results that stand in for a GPU that this run lacks.
std::string render_recorded(const Results& recorded, std::size_t most_cases = kAllCases);

/// Each kind of warning once, and then the answer, in at most `lines`. `recorded` may be null.
std::string render_brief(const Results& results, const Results* recorded, int lines);

std::string render(const Machine& machine);

/// A device's roofs with their units, on one line; empty if none was measured.
std::string render_roofs(const Machine& machine, std::string_view device, bool of_one_thread = false);

}  // namespace fairspeed
