#pragma once

#include <string>

namespace fairspeed {

/// The JSON Schema of the results file, made from its records. Each record is an entry of `$defs`.
std::string results_schema();

}  // namespace fairspeed
