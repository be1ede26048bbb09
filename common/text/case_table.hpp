#pragma once

#include <string>

#include "common/judge/cases.hpp"

namespace fairspeed {

/// One case as `render` prints it: its title, a line for each row, and its ladder for each GPU device.
std::string render_case(const CaseRows& group);

}  // namespace fairspeed
