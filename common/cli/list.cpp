#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/cli/commands.hpp"
#include "common/core/registry.hpp"
#include "common/core/text.hpp"
#include "common/results/json.hpp"

namespace fairspeed::cli {
namespace {

Json describe(const ParamSpec& spec) {
  Json json{{"name", spec.name}, {"help", spec.help}};
  std::visit([&](const auto& initial) { json["default"] = initial; }, spec.initial);
  if (std::holds_alternative<std::string>(spec.initial)) {
    json["choices"] = spec.choices;
  } else if (std::holds_alternative<Index>(spec.initial)) {
    json.update({{"min", static_cast<Index>(spec.min)}, {"max", static_cast<Index>(spec.max)}});
  } else {
    json.update({{"min", spec.min}, {"max", spec.max}});
  }
  return json;
}

Json describe(const Registry& registry, const Workload& workload) {
  Json json{{"name", workload.name},
            {"summary", workload.summary},
            {"core", workload.core},
            {"unit", workload.unit},
            {"input", workload.input_help},
            {"params", Json::array()},
            {"presets", {{"quick", workload.presets.quick}, {"standard", workload.presets.standard}}},
            {"contenders", Json::array()}};
  for (const ParamSpec& spec : workload.params) json["params"].push_back(describe(spec));
  for (const Contender* contender : registry.contenders(workload.name)) {
    Json types = Json::array();
    for (const DType dtype : contender->types) types.push_back(to_string(dtype));
    json["contenders"].push_back({{"name", contender->name},
                                  {"device", contender->device()},
                                  {"tier", to_string(contender->tier)},
                                  {"arithmetic", contender->arithmetic},
                                  {"types", types}});
  }
  return json;
}

void print(const Registry& registry, const Workload& workload) {
  const auto line = [](std::string_view label, const auto& parts, std::string_view separator) {
    const std::string text = fmt::format("{}", fmt::join(parts, separator));
    if (!text.empty()) fmt::print("  {:<12} {}\n", one_line(label), one_line(text));
  };
  fmt::print("{}{}: {}\n", workload.name, workload.core ? " (core)" : "", one_line(workload.summary));
  for (const ParamSpec& spec : workload.params) {
    const std::string choices =
        spec.choices.empty() ? "" : fmt::format(" ({})", fmt::join(spec.choices, ", "));
    line(spec.name + "=", std::array{spec.help, choices}, "");
  }
  line("quick", workload.presets.quick, "; ");
  line("standard", workload.presets.standard, "; ");
  line("--input", std::array{workload.input_help}, "");
  std::vector<std::string> names;
  for (const Contender* contender : registry.contenders(workload.name)) names.push_back(contender->name);
  line("contenders", names, " ");
}

}  // namespace

int list(const Arguments& arguments) {
  bool json = false;
  Options options("fairspeed list", "Lists workloads, their parameters and their contenders.", kListCommand);
  options.flag("--json", json, "Print JSON");
  if (!options.parse(arguments)) return 0;

  const Registry registry = Registry::with_builtins(options.request().experiment.plugins);
  Json workloads = Json::array();
  for (const Workload* workload : registry.workloads()) {
    if (!json) {
      if (!workloads.empty()) fmt::print("\n");
      print(registry, *workload);
    }
    workloads.push_back(describe(registry, *workload));
  }
  if (json) fmt::print("{}\n", dump({{"workloads", workloads}}));
  return 0;
}

}  // namespace fairspeed::cli
