#include "common/results/schema.hpp"

#include "common/results/json.hpp"
#include "common/results/names.hpp"
#include "common/results/results_file.hpp"

namespace fairspeed {
namespace {

Json or_null(const Json& schema) { return {{"anyOf", {schema, {{"type", "null"}}}}}; }

class Schema {
 public:
  Json whole() {
    Json root{{"$schema", "https://json-schema.org/draft/2020-12/schema"},
              {"title", "fairspeed results, format " + std::to_string(kResultsFormat)},
              {"description",
               "results-format.md explains the fields. Readers ignore those that they do not know."}};
    root.update(of_record<Results>());
    root["required"].push_back("format");
    root["properties"]["format"] = {{"const", kResultsFormat}};
    definitions_["Measurement"].update(Json::parse(R"({
      "if": {"properties": {"status": {"const": "ok"}}},
      "then": {"properties": {"seconds": {"minItems": 1}}},
      "else": {"properties": {"seconds": {"maxItems": 0}, "median_seconds": {"type": "null"},
                              "rate": {"type": "null"}}}})"));
    root["$defs"] = definitions_;
    return root;
  }

 private:
  template <class R>
  Json of_record() {
    Json required = Json::array();
    Json properties = Json::object();
    const R record;
    for_each_field(record, [&]<class T>(const char* name, const T&, unsigned rules) {
      const bool nulled = (rules & kTimed) != 0 && std::is_arithmetic_v<T>;
      properties[name] = nulled ? or_null(of<T>(rules)) : of<T>(rules);
      if ((rules & kRequired) != 0) required.push_back(name);
    });
    return {{"type", "object"}, {"required", required}, {"properties", properties}};
  }

  template <class T>
  Json of(unsigned rules) {
    if constexpr (std::same_as<T, bool>) {
      return {{"type", "boolean"}};
    } else if constexpr (std::is_arithmetic_v<T>) {
      Json number{{"type", std::is_integral_v<T> ? "integer" : "number"}};
      if (std::is_integral_v<T> || (rules & kNotNegative) != 0) number["minimum"] = 0;
      if ((rules & kPositive) != 0) number["exclusiveMinimum"] = 0;
      return number;
    } else if constexpr (std::same_as<T, std::string>) {
      return {{"type", "string"}};
    } else if constexpr (std::is_enum_v<T>) {
      return {{"enum", names_of<T>()}};
    } else if constexpr (std::same_as<T, Params>) {
      return {{"type", "object"}, {"additionalProperties", {{"type", Json::array({"number", "string"})}}}};
    } else if constexpr (Record<T>) {
      const std::string name(T::kRecordName);
      const Json definition = of_record<T>();
      definitions_[name] = definition;
      return {{"$ref", "#/$defs/" + name}};
    } else if constexpr (requires { typename T::mapped_type; }) {
      return {{"type", "object"}, {"additionalProperties", of<typename T::mapped_type>(rules)}};
    } else if constexpr (std::ranges::range<T>) {
      return {{"type", "array"}, {"items", of<typename T::value_type>(rules)}};
    } else {
      return or_null(of<typename T::value_type>(rules));
    }
  }

  Json definitions_ = Json::object();  ///< Each comes after those that it refers to.
};

}  // namespace

std::string results_schema() { return indented(Schema().whole()); }

}  // namespace fairspeed
