// The values of a workload's parameters: their limits, and how users write them.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "common/core/numbers.hpp"

namespace fairspeed {

using Value = std::variant<Index, double, std::string>;

/// Named values, in the order that the workload declares them.
using Params = std::vector<std::pair<std::string, Value>>;

/// Null when there is no such name.
const Value* find(const Params& params, std::string_view name);
/// Replaces the value, or appends it.
void set(Params& params, std::string_view name, Value value);

std::string to_string(const Value& value);
/// "n=4096 dtype=f32"
std::string to_string(const Params& params);

struct ParamSpec {
  std::string name;
  std::string help;
  Value initial;  ///< Its alternative is the parameter's type.
  double min = 0;
  double max = 0;
  std::vector<std::string> choices;  ///< For text parameters.
};

/// "4096", or "2^20" for a large power of two.
std::string limit_text(double limit);

/// Reads `4096`, `2^20`, `64Mi`, `10k` or `1e6`. `what` names the value in the InputError.
Index parse_integer(std::string_view text, std::string_view what);

/// Reads a comma-separated list of integers and ranges. `A..B` doubles from A and ends with B.
std::vector<Index> parse_integers(std::string_view text, std::string_view what);

/// Reads a comma-separated list of values for one parameter, and checks each against its limits.
std::vector<Value> parse_values(const ParamSpec& spec, std::string_view text);

/// Throws InputError, naming the limit or the choices, unless the value is valid for the parameter.
void check_value(const ParamSpec& spec, const Value& value);

/// Splits "NAME=TEXT" at the first equals sign.
std::pair<std::string, std::string> split_setting(std::string_view setting);

}  // namespace fairspeed
