#include <algorithm>
#include <cmath>

#include "common/results/json.hpp"
#include "common/results/results_file.hpp"

namespace fairspeed {
namespace {

constexpr std::size_t kLongestInlineObject = 90;

template <class T>
Json encode(const T& value) {
  if constexpr (std::same_as<T, double>) {
    // JSON has no NaN, and such a field cannot be null; 0 is what an unknown count or roof looks like.
    return std::isfinite(value) ? value : 0.0;
  } else if constexpr (std::is_integral_v<T> || std::same_as<T, std::string>) {
    return value;
  } else if constexpr (std::is_enum_v<T>) {
    return std::string(to_string(value));
  } else if constexpr (std::same_as<T, Value>) {
    return std::visit([](const auto& held) { return encode(held); }, value);
  } else if constexpr (std::same_as<T, std::optional<double>>) {
    return value && std::isfinite(*value) ? Json(*value) : Json();
  } else if constexpr (requires { value.has_value(); }) {
    return value ? encode(*value) : Json();
  } else if constexpr (requires { value.begin()->second; }) {
    Json object = Json::object();
    for (const auto& [name, member] : value) object[name] = encode(member);
    return object;
  } else if constexpr (std::ranges::range<T>) {
    Json array = Json::array();
    for (const auto& element : value) array.push_back(encode(element));
    return array;
  } else {
    Json object = Json::object();
    if constexpr (std::same_as<T, Results>) object["format"] = kResultsFormat;
    bool timed = true;
    if constexpr (std::same_as<T, Measurement>) timed = value.status == Status::ok;
    for_each_field(value, [&]<class F>(const char* name, const F& field, unsigned rules) {
      const bool kept = timed || (rules & kTimed) == 0;
      object[name] = kept ? encode(field) : std::ranges::range<F> ? Json::array() : Json();
    });
    return object;
  }
}

/// Puts a list of plain values, or a short object of them, on one line, and indents the rest.
void print(const Json& json, std::size_t indent, std::string& text) {
  const bool flat = std::none_of(json.begin(), json.end(), [](const Json& x) { return x.is_structured(); });
  if (json.is_primitive() || (flat && json.is_array())) {
    text += dump(json);
    return;
  }
  const bool on_one_line = flat && json.size() <= 8 && dump(json).size() <= kLongestInlineObject;
  const std::string line_break = on_one_line ? "" : '\n' + std::string(indent + 2, ' ');
  text += json.is_array() ? '[' : '{';
  for (auto member = json.begin(); member != json.end(); ++member) {
    if (member != json.begin()) text += on_one_line ? ", " : ",";
    text += line_break;
    if (json.is_object()) text += dump(member.key()) + ": ";
    print(*member, indent + 2, text);
  }
  if (!on_one_line) text += '\n' + std::string(indent, ' ');
  text += json.is_array() ? ']' : '}';
}

}  // namespace

std::string indented(const Json& json) {
  std::string text;
  print(json, 0, text);
  text += '\n';
  return text;
}

void to_json(Json& json, const Measurement& measurement) { json = encode(measurement); }
void to_json(Json& json, const Machine& machine) { json = encode(machine); }
void to_json(Json& json, const Experiment& experiment) { json = encode(experiment); }
void to_json(Json& json, const Results& results) { json = encode(results); }

Json params_to_json(const Params& params) { return encode(params); }

std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string to_json_text(const Results& results, const UnknownFields& unknown) {
  Json json = encode(results);
  for (const UnknownField& field : unknown) {
    const Json::json_pointer owner(field.owner);
    if (json.contains(owner) && json[owner].is_object())
      json[owner].emplace(field.name, Json::parse(field.value));
  }
  return indented(json);
}

std::string to_json_text(const Machine& machine) { return indented(encode(machine)); }

}  // namespace fairspeed
