#include "common/core/values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include "common/core/error.hpp"
#include "common/core/text.hpp"

namespace fairspeed {
namespace {

// Numbers are read as doubles, which hold every integer up to here.
constexpr double kLargestInteger = 0x1p53;

constexpr std::array<std::pair<std::string_view, double>, 9> kSuffixes{{{"Ki", 0x1p10},
                                                                        {"Mi", 0x1p20},
                                                                        {"Gi", 0x1p30},
                                                                        {"Ti", 0x1p40},
                                                                        {"k", 1e3},
                                                                        {"K", 1e3},
                                                                        {"M", 1e6},
                                                                        {"G", 1e9},
                                                                        {"", 1}}};

std::optional<double> read_number(std::string_view text) {
  double number = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || !std::isfinite(number)) return std::nullopt;
  const std::string_view rest = text.substr(stop - text.data());
  if (rest.starts_with('^')) {
    const auto exponent = read_number(rest.substr(1));
    if (!exponent) return std::nullopt;
    return std::copysign(std::pow(std::abs(number), *exponent), number);
  }
  for (const auto& [suffix, factor] : kSuffixes) {
    if (rest == suffix) return number * factor;
  }
  return std::nullopt;
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }

[[noreturn]] void refuse_separator(std::string_view text, char mark, std::string_view what) {
  throw InputError(fmt::format("{}: '{}' has '{}' as a separator in a number; write it like 1024 or 0.5{}",
                               what, text, mark, mark == ',' ? ", with commas only between values" : ""));
}

/// As 1.000, which is a thousand in much of the world.
bool has_points_between_thousands(std::string_view text) {
  const auto groups = split(text, '.');
  const auto is_digits = [](std::string_view group) { return std::ranges::all_of(group, is_digit); };
  return groups.size() > 1 && !groups[0].empty() && groups[0].size() <= 3 && groups[0][0] != '0' &&
         std::ranges::all_of(groups, is_digits) &&
         std::all_of(groups.begin() + 1, groups.end(), [](auto group) { return group.size() == 3; });
}

/// A value that alone starts with a zero, as in 1,024 or 0,05, is the rest of the number before it.
std::vector<std::string_view> split_numbers(std::string_view text, std::string_view what) {
  auto items = split(text, ',');
  const auto padded = [](std::string_view item) {
    return item.size() > 1 && item[0] == '0' && is_digit(item[1]);
  };
  if (!padded(items.front()) && std::ranges::any_of(items, padded)) refuse_separator(text, ',', what);
  return items;
}

double parse_number(std::string_view text, std::string_view what) {
  if (const auto number = read_number(text)) return *number;
  for (std::size_t i = 1; i + 1 < text.size(); ++i) {
    const bool separates = std::string_view(",_' ").find(text[i]) != std::string_view::npos;
    if (separates && is_digit(text[i - 1]) && is_digit(text[i + 1])) refuse_separator(text, text[i], what);
  }
  throw InputError(
      fmt::format("{}: '{}' is not a number; write it like 4096, 2^20, 64Mi or 1e6", what, text));
}

}  // namespace

std::string limit_text(double limit) {
  int exponent = 0;
  if (limit > 65536 && std::frexp(limit, &exponent) == 0.5) return fmt::format("2^{}", exponent - 1);
  return fmt::format("{}", limit);
}

const Value* find(const Params& params, std::string_view name) {
  const auto found = std::ranges::find(params, name, &Params::value_type::first);
  return found == params.end() ? nullptr : &found->second;
}

void set(Params& params, std::string_view name, Value value) {
  const auto found = std::ranges::find(params, name, &Params::value_type::first);
  if (found == params.end()) {
    params.emplace_back(name, std::move(value));
  } else {
    found->second = std::move(value);
  }
}

std::string to_string(const Value& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

std::string to_string(const Params& params) {
  std::string text;
  for (const auto& [name, value] : params) {
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, to_string(value));
  }
  return text;
}

Index parse_integer(std::string_view text, std::string_view what) {
  if (has_points_between_thousands(text)) refuse_separator(text, '.', what);
  const double number = parse_number(text, what);
  if (std::abs(number) >= kLargestInteger) {
    throw InputError(fmt::format("{}: {} is past the limit of 2^53 - 1", what, text));
  }
  // Allows for the rounding in a product such as 1.1 * 1e6.
  if (!(std::abs(number - std::round(number)) <= 1e-15 * std::abs(number))) {
    throw InputError(fmt::format("{}: {} is not a whole number", what, text));
  }
  return std::llround(number);
}

std::vector<Index> parse_integers(std::string_view text, std::string_view what) {
  std::vector<Index> values;
  for (const std::string_view item : split_numbers(text, what)) {
    const std::size_t dots = item.find("..");
    if (dots == std::string_view::npos) {
      values.push_back(parse_integer(item, what));
      continue;
    }
    const Index first = parse_integer(item.substr(0, dots), what);
    const Index last = parse_integer(item.substr(dots + 2), what);
    if (first < 1 || last < first) {
      throw InputError(fmt::format("{}: the range {} must start at 1 or more and go up", what, item));
    }
    for (Index value = first; value < last; value *= 2) values.push_back(value);
    values.push_back(last);
  }
  return values;
}

std::vector<Value> parse_values(const ParamSpec& spec, std::string_view text) {
  std::vector<Value> values;
  if (std::holds_alternative<Index>(spec.initial)) {
    for (const Index value : parse_integers(text, spec.name)) values.emplace_back(value);
  } else if (std::holds_alternative<double>(spec.initial)) {
    for (const std::string_view item : split_numbers(text, spec.name))
      values.emplace_back(parse_number(item, spec.name));
  } else {
    for (const std::string_view item : split(text, ',')) values.emplace_back(std::string(item));
  }
  for (const Value& value : values) check_value(spec, value);
  return values;
}

void check_value(const ParamSpec& spec, const Value& value) {
  if (value.index() != spec.initial.index()) {
    throw InputError(fmt::format("{}={} has the wrong type; a valid value is {}", spec.name, to_string(value),
                                 to_string(spec.initial)));
  }
  if (const auto* text = std::get_if<std::string>(&value)) {
    if (std::ranges::count(spec.choices, *text) > 0) return;
    throw InputError(fmt::format("{}={} is not one of: {}", spec.name, *text, fmt::join(spec.choices, ", ")));
  }
  const auto* integer = std::get_if<Index>(&value);
  const double number = integer != nullptr ? static_cast<double>(*integer) : std::get<double>(value);
  if (number >= spec.min && number <= spec.max) return;
  throw InputError(fmt::format("{}={} is outside the limits of {} to {}", spec.name, to_string(value),
                               limit_text(spec.min), limit_text(spec.max)));
}

std::pair<std::string, std::string> split_setting(std::string_view setting) {
  const std::size_t equals = setting.find('=');
  if (equals == 0 || equals == std::string_view::npos) {
    throw InputError(fmt::format("'{}' is not of the form NAME=VALUE", setting));
  }
  return {std::string(trim(setting.substr(0, equals))), std::string(setting.substr(equals + 1))};
}

}  // namespace fairspeed
