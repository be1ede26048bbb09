#pragma once

#include <optional>

#include "common/results/results.hpp"

namespace fairspeed::cli {

/// For a run that found no GPU: its workloads in the broadest run in paper-data/measured/.
/// Empty if there is none.
std::optional<Results> recorded_comparison(const Results& here);

}  // namespace fairspeed::cli
