#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <set>
#include <tuple>
#include <unordered_map>

#include "common/core/error.hpp"
#include "common/core/text.hpp"
#include "common/results/json.hpp"
#include "common/results/names.hpp"
#include "common/results/results_file.hpp"

namespace fairspeed {
namespace {

// The JSON library copies values recursively, so nesting is bounded before it sees them.
constexpr int kDeepestNesting = 100;

/// Where a value is, as a chain on the stack: its text is made only for a message.
struct Path {
  const Path* parent = nullptr;
  std::string_view name;
  std::optional<std::size_t> index;

  Path operator/(std::string_view member) const { return {this, member}; }
  Path operator[](std::size_t element) const { return {this, {}, element}; }

  std::string text() const {
    const std::string above = parent != nullptr ? parent->text() : "";
    if (index) return fmt::format("{}[{}]", above, *index);
    return above + (above.empty() ? "" : ".") + one_line(name);
  }
};

void expect(bool holds, const Path& path, std::string_view what) {
  if (!holds) throw InputError(fmt::format("{} must be {}", path.text(), what));
}

std::size_t decode_choice(const Json& json, const Path& path, const std::vector<std::string_view>& names) {
  const auto found = std::ranges::find(names, json.is_string() ? json.get<std::string>() : "");
  if (found == names.end()) expect(false, path, fmt::format("one of {}", fmt::join(names, ", ")));
  return found - names.begin();
}

/// Takes 16.0 for 16, as JSON Schema does: tools that rewrite a file may not keep the difference.
std::uint64_t decode_count(const Json& json, const Path& path, std::uint64_t most) {
  const double number = json.is_number() ? json.get<double>() : -1;
  const bool whole =
      number >= 0 && (json.is_number_integer() || (number == std::floor(number) && number < 0x1p64));
  if (whole && json.get<std::uint64_t>() <= most) return json.get<std::uint64_t>();
  throw InputError(fmt::format("{} must be a whole number from 0 to {}", path.text(), most));
}

Value decode_value(const Json& json, const Path& path) {
  if (json.is_string()) return json.get<std::string>();
  expect(json.is_number(), path, "a number or a string");
  if (json.is_number_integer() && json.get<double>() < 0x1p63) return json.get<Index>();
  return json.get<double>();
}

double decode_number(const Json& json, const Path& path, unsigned rules) {
  expect(json.is_number(), path, "a number");
  const double number = json.get<double>();
  expect(number > 0 || (rules & kPositive) == 0, path, "positive");
  expect(number >= 0 || (rules & kNotNegative) == 0, path, "0 or more");
  return number;
}

struct Reader {
  const Json& object;
  const Path& path;

  /// Null where the field keeps its default.
  const Json* member(const char* name, unsigned rules) const {
    const auto found = object.find(name);
    const bool required = (rules & kRequired) != 0;
    if (found == object.end() && required)
      throw InputError(fmt::format("{} is missing", (path / name).text()));
    if (found == object.end() || (found->is_null() && (!required || (rules & kTimed) != 0))) return nullptr;
    return &*found;
  }
};

// `finish` checks what types alone do not, and fills in defaults that depend on other fields.

void finish(const Reader&, auto&) {}

void finish(const Reader& reader, Provenance& provenance) {
  if (!reader.object.contains("complete")) provenance.complete = true;
  const Experiment& experiment = provenance.experiment;
  if (!reader.object.contains("preset") && reader.object.contains("experiment") &&
      provenance.command.starts_with("fairspeed run") && experiment.settings.empty() &&
      experiment.inputs.empty()) {
    provenance.preset = experiment.preset;
  }
}

void finish(const Reader& reader, Measurement& row) {
  if (reader.object.contains("rate_of")) return;
  if (row.unit == "FLOP/s") row.rate_of = RateOf::flops;
  if (row.unit == "B/s") row.rate_of = RateOf::bytes;
}

void finish(const Reader&, Speedup& speedup) {
  if (speedup.device.empty()) speedup.device = speedup.gpu.substr(0, speedup.gpu.find('/'));
}

/// Where a file does not say, a case's arithmetic is that of its first CPU row, or else of its first row.
void default_case_arithmetic(std::vector<Measurement>& rows) {
  if (std::ranges::none_of(rows, &std::string::empty, &Measurement::case_arithmetic)) return;
  std::unordered_map<std::string, std::string> arithmetic;
  for (const Measurement& row : rows) {
    if (row.device == kHostDevice) arithmetic.try_emplace(case_key(row.workload, row.params), row.arithmetic);
  }
  for (Measurement& row : rows) {
    if (!row.case_arithmetic.empty()) continue;
    row.case_arithmetic =
        arithmetic.try_emplace(case_key(row.workload, row.params), row.arithmetic).first->second;
  }
}

/// Tables then show the rows that the file's speedups were made from, however those were chosen.
void mark_chosen_rows(Results& results) {
  std::set<std::tuple<std::string, std::string, std::string, int>> chosen;
  for (const Speedup& speedup : results.speedups) {
    const std::string key = case_key(speedup.workload, speedup.params);
    chosen.emplace(key, speedup.cpu, kResident, speedup.cpu_threads);
    chosen.emplace(key, speedup.gpu, speedup.transfer, 1);
  }
  for (Measurement& row : results.measurements) {
    row.chosen =
        chosen.contains({case_key(row.workload, row.params), row.contender, row.transfer, row.threads});
  }
}

void finish(const Reader& reader, Results& results) {
  const Path rows = reader.path / "measurements";
  for (std::size_t i = 0; i < results.measurements.size(); ++i) {
    const Measurement& row = results.measurements[i];
    const auto& counts = row.process_samples;
    expect(row.status != Status::ok || !row.seconds.empty(), rows[i] / "seconds",
           "a list of at least one sample when the status is ok");
    expect(
        counts.empty() || std::accumulate(counts.begin(), counts.end(), Index{0}) == std::ssize(row.seconds),
        rows[i] / "process_samples", "counts that add up to the number of samples");
  }
  default_case_arithmetic(results.measurements);
  mark_chosen_rows(results);
}

template <class T>
void decode(const Json& json, const Path& path, T& value, unsigned rules = kOptional) {
  if constexpr (std::same_as<T, bool>) {
    expect(json.is_boolean(), path, "true or false");
    value = json.get<bool>();
  } else if constexpr (std::same_as<T, double>) {
    value = decode_number(json, path, rules);
  } else if constexpr (std::same_as<T, std::string>) {
    expect(json.is_string(), path, "a string");
    value = json.get<std::string>();
  } else if constexpr (std::is_integral_v<T>) {
    value = static_cast<T>(decode_count(json, path, std::numeric_limits<T>::max()));
  } else if constexpr (std::is_enum_v<T>) {
    value = static_cast<T>(decode_choice(json, path, names_of<T>()));
  } else if constexpr (std::same_as<T, Params>) {
    expect(json.is_object(), path, "an object");
    for (const auto& item : json.items())
      value.emplace_back(item.key(), decode_value(item.value(), path / item.key()));
  } else if constexpr (requires { value.has_value(); }) {
    if (!json.is_null()) decode(json, path, value.emplace(), rules);
  } else if constexpr (requires { typename T::mapped_type; }) {
    expect(json.is_object(), path, "an object");
    for (const auto& item : json.items()) decode(item.value(), path / item.key(), value[item.key()]);
  } else if constexpr (std::ranges::range<T>) {
    expect(json.is_array(), path, "a list");
    value.resize(json.size());
    for (std::size_t i = 0; i < json.size(); ++i) decode(json[i], path[i], value[i], rules);
  } else {
    expect(json.is_object(), path, "an object");
    const Reader reader{json, path};
    for_each_field(value, [&](const char* name, auto& field, unsigned own) {
      if (const Json* member = reader.member(name, own)) decode(*member, path / name, field, own);
    });
    finish(reader, value);
  }
}

template <class T>
T decoded(const Json& json, std::string_view name) {
  T value;
  decode(json, Path{.name = name}, value);
  return value;
}

void check_format(const Json& json) {
  if (json.contains("benchmarks") && !json.contains("format")) {
    throw InputError(
        fmt::format("this is {} JSON, not a fairspeed results file",
                    json.contains("context") ? "Google Benchmark's" : "another benchmark tool's"));
  }
  if (!json.contains("format")) throw InputError("not a fairspeed results file: it has no \"format\" field");
  const int format = decoded<int>(json["format"], "format");
  expect(format >= 1, {.name = "format"}, "1 or more");
  if (format > kResultsFormat) {
    throw InputError(
        fmt::format("the file has format {}, and this version reads up to format {}; update fairspeed",
                    format, kResultsFormat));
  }
}

bool nests_too_deeply(std::string_view text) {
  Index depth = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size() && depth <= kDeepestNesting; ++i) {
    const char c = text[i];
    if (c == '\\') ++i;
    if (c == '"') quoted = !quoted;
    if (!quoted) depth += static_cast<int>(c == '[' || c == '{') - static_cast<int>(c == ']' || c == '}');
  }
  return depth > kDeepestNesting;
}

Json parse_json(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (trim(text).empty()) throw InputError("the file is empty");
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    throw InputError("the file is UTF-16; save it as UTF-8");
  }
  if (!trim(text).starts_with('{')) throw InputError("not a fairspeed results file: it holds no JSON object");
  if (nests_too_deeply(text))
    throw InputError(fmt::format("the JSON nests past the limit of {} levels", kDeepestNesting));
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    if (error.byte > text.size()) throw InputError("the file is truncated: its JSON ends early");
    const std::string_view before = text.substr(0, error.byte - 1);
    throw InputError(fmt::format("not valid JSON at line {}, column {}", std::ranges::count(before, '\n') + 1,
                                 before.size() - before.rfind('\n')));
  } catch (const Json::out_of_range&) {
    throw InputError("the file holds a number too large for a double");
  }
}

/// What `stored` has and `known`, which was made from it, lacks.
void find_unknown(const Json& stored, const Json& known, const Json::json_pointer& place,
                  UnknownFields& unknown) {
  if (stored.is_array() && known.is_array()) {
    for (std::size_t i = 0; i < std::min(stored.size(), known.size()); ++i) {
      if (stored[i].is_structured()) find_unknown(stored[i], known[i], place / i, unknown);
    }
  } else if (stored.is_object() && known.is_object()) {
    for (const auto& item : stored.items()) {
      const auto found = known.find(item.key());
      if (found == known.end()) {
        unknown.push_back({place.to_string(), item.key(), dump(item.value())});
      } else if (found->is_structured()) {
        find_unknown(item.value(), *found, place / item.key(), unknown);
      }
    }
  }
}

}  // namespace

void from_json(const Json& json, Measurement& measurement) {
  measurement = decoded<Measurement>(json, "measurement");
}
void from_json(const Json& json, Machine& machine) { machine = decoded<Machine>(json, "machine"); }
void from_json(const Json& json, Experiment& experiment) {
  experiment = decoded<Experiment>(json, "experiment");
}

void from_json(const Json& json, Results& results) {
  check_format(json);
  results = decoded<Results>(json, "");
}

Params params_from_json(const Json& json) { return decoded<Params>(json, "params"); }

Results parse_results(std::string_view text, std::string_view source_name, UnknownFields* unknown) {
  try {
    const Json json = parse_json(text);
    auto results = json.get<Results>();
    if (unknown != nullptr) find_unknown(json, results, Json::json_pointer(), *unknown);
    return results;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", one_line(source_name), error.what()));
  }
}

}  // namespace fairspeed
