#include "common/run/request.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <concepts>
#include <filesystem>

#include "common/core/error.hpp"
#include "common/core/text.hpp"
#include "common/core/values.hpp"

namespace fairspeed {
namespace {

// Each type of field has a `check_limits`, a `take_text` and an `option_text`.

void check_limits(const Option&, bool) {}

template <std::integral T>
void check_limits(const Option& option, T value) {
  if (static_cast<double>(value) >= option.least && static_cast<double>(value) <= option.most) return;
  throw InputError(fmt::format("{} must be from {} to {}, not {}", option.flag, limit_text(option.least),
                               limit_text(option.most), value));
}

void check_limits(const Option& option, double value) {
  if (value > option.least && value <= option.most) return;
  throw InputError(fmt::format("{} must be above {} and at most {}, not {}", option.flag, option.least,
                               limit_text(option.most), value));
}

void check_limits(const Option& option, const std::string& value) {
  const auto choices = split(option.value, '|');
  if (!option.choice || std::ranges::count(choices, value) > 0) return;
  throw InputError(fmt::format("{}: '{}' is not one of: {}", option.flag, value, fmt::join(choices, ", ")));
}

template <class T>
void check_limits(const Option& option, const std::optional<T>& value) {
  if (value) check_limits(option, *value);
}

template <class T>
void check_limits(const Option& option, const std::vector<T>& values) {
  for (const T& value : values) check_limits(option, value);
}

void take_text(const Option&, const std::string&, bool& field) { field = true; }

void take_text(const Option&, const std::string& text, std::string& field) { field = text; }

template <std::integral T>
void take_text(const Option& option, const std::string& text, T& field) {
  const Index value = parse_integer(text, option.flag);
  check_limits(option, value);
  field = static_cast<T>(value);
}

void take_text(const Option& option, const std::string& text, double& field) {
  const char* const end = text.data() + text.size();
  if (const auto [stop, error] = std::from_chars(text.data(), end, field);
      stop == end && error == std::errc())
    return;
  const char* const advice =
      text.find(',') == std::string::npos ? "" : "; write it without a comma, like 0.5 or 1000";
  throw InputError(fmt::format("{}: '{}' is not a number{}", option.flag, text, advice));
}

void take_text(const Option& option, const std::string& text, std::optional<double>& field) {
  take_text(option, text, field.emplace());
}

void take_text(const Option& option, const std::string& text, std::vector<std::string>& field) {
  if (option.repeated) return field.push_back(text);
  const auto entries = split(text, ',');
  field.assign(entries.begin(), entries.end());
}

void take_text(const Option& option, const std::string& text, std::vector<int>& field) {
  for (const Index value : parse_integers(text, option.flag)) {
    check_limits(option, value);
    field.push_back(static_cast<int>(value));
  }
}

template <class T>
std::string option_text(const T& value) {
  if constexpr (std::same_as<T, std::string>) {
    return value;
  } else if constexpr (std::ranges::range<T>) {
    return fmt::format("{}", fmt::join(value, ","));
  } else if constexpr (std::is_arithmetic_v<T> && !std::same_as<T, bool>) {
    return limit_text(static_cast<double>(value));
  }
  return {};
}

template <class R>
void declare_options(std::vector<DeclaredOption>& options) {
  const R defaults;
  for_each_field(defaults, [&]<class T>(const char* name, const T& field, const Option& option) {
    options.push_back({option, name, std::same_as<T, bool>, std::same_as<R, Experiment>, option_text(field)});
  });
}

void take_given(auto& record, const GivenOptions& given) {
  for_each_field(record, [&]<class T>(const char* name, T& field, const Option& option) {
    for (const auto& [given_name, text] : given) {
      if (given_name != name) continue;
      if (text.empty() && !std::same_as<T, bool>)
        throw InputError(fmt::format("{} needs a value", option.flag));
      take_text(option, text, field);
    }
    check_limits(option, field);
  });
}

void check_out_is_not_read(const Request& request) {
  for (const auto* files : {&request.experiment.inputs, &request.experiment.plugins}) {
    for (const std::string& file : *files) {
      if (std::error_code absent; std::filesystem::equivalent(request.out, file, absent)) {
        throw InputError(fmt::format("--out would replace {}, which the run reads; choose another", file));
      }
    }
  }
}

}  // namespace

const std::vector<DeclaredOption>& declared_options() {
  static const auto all = [] {
    std::vector<DeclaredOption> options;
    declare_options<Experiment>(options);
    declare_options<Request>(options);
    return options;
  }();
  return all;
}

Request make_request(const GivenOptions& given) {
  Request request;
  Experiment& experiment = request.experiment;
  take_given(experiment, given);
  take_given(request, given);
  check_out_is_not_read(request);
  if (experiment.once && std::ranges::count(given, "transfers", &GivenOptions::value_type::first) == 0) {
    experiment.transfers = {std::string(kResident)};
  }
  experiment.energy |= experiment.watts(false) || experiment.watts(true);
  return request;
}

void check_options(const Experiment& experiment) {
  for_each_field(experiment,
                 [](const char*, const auto& field, const Option& option) { check_limits(option, field); });
}

DeviceOptions device_options(const Experiment& experiment) {
  DeviceOptions options{experiment.cpus, experiment.gpu};
  for_each_field(experiment, [&](const char* name, const auto& field, const Option& option) {
    if (option.picks_device && !option_text(field).empty()) options.picks[name] = option_text(field);
  });
  for (const std::string& glob : experiment.contenders) options.wanted.insert(glob.substr(0, glob.find('/')));
  return options;
}

}  // namespace fairspeed
