// The results' types as JSON values. `from_json` throws InputError, naming the field that is at fault.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "common/results/results.hpp"

namespace fairspeed {

using Json = nlohmann::ordered_json;

void to_json(Json& json, const Measurement& measurement);
void to_json(Json& json, const Machine& machine);
void to_json(Json& json, const Experiment& experiment);
void to_json(Json& json, const Results& results);

void from_json(const Json& json, Measurement& measurement);
void from_json(const Json& json, Machine& machine);
void from_json(const Json& json, Experiment& experiment);
void from_json(const Json& json, Results& results);

Json params_to_json(const Params& params);
Params params_from_json(const Json& json);

/// One line. Bytes that are not UTF-8 become U+FFFD.
std::string dump(const Json& json);

/// For a file: on many lines, and ending with a newline.
std::string indented(const Json& json);

}  // namespace fairspeed
