// What `programs` and `show` print about programs that were measured as they are.
#pragma once

#include <string>

#include "common/results/results.hpp"

namespace fairspeed {

/// Each case's ladders, and with `rows` also its rows above them.
std::string render_programs(const Results& results, const Programs& programs, bool rows);

}  // namespace fairspeed
