#include "common/run/plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <iterator>
#include <ranges>
#include <set>

#include "common/core/error.hpp"
#include "common/core/text.hpp"
#include "common/data/digest.hpp"
#include "common/data/platform.hpp"
#include "common/run/request.hpp"
#include "common/transfer/mode.hpp"

namespace fairspeed {
namespace {

constexpr std::size_t kMaxCases = 100'000;

void check_choice(const std::string& option, const std::string& value,
                  const std::vector<std::string>& choices) {
  if (std::ranges::count(choices, value) > 0) return;
  throw InputError(fmt::format("{}: '{}' is not one of: {}", option, value, fmt::join(choices, ", ")));
}

/// In the order given, each once.
std::vector<const Workload*> chosen_workloads(const Registry& registry, const Experiment& experiment) {
  std::vector<const Workload*> chosen;
  const auto choose = [&](const Workload* workload) {
    if (std::ranges::count(chosen, workload) == 0) chosen.push_back(workload);
  };
  const std::vector<const Workload*> all = registry.workloads();
  // A user's own workload may have the name.
  const bool core_is_free = std::ranges::count(all, kCore, &Workload::name) == 0;
  for (const std::string& name : experiment.workloads) {
    if (name == kCore && core_is_free && std::ranges::any_of(all, &Workload::core)) {
      std::ranges::for_each(all | std::views::filter(&Workload::core), choose);
    } else {
      choose(&registry.workload(name));
    }
  }
  return chosen.empty() ? all : chosen;
}

bool matches(const std::string& glob, const Contender& contender) {
  return glob == contender.name || fnmatch(glob.c_str(), contender.name.c_str(), 0) == 0;
}

bool is_chosen(const Contender& contender, const Experiment& experiment) {
  const auto chooses = [&](const std::string& glob) { return matches(glob, contender); };
  return experiment.contenders.empty() || std::ranges::any_of(experiment.contenders, chooses);
}

/// For each --each, its settings after those of --set. Without any, only the latter.
std::vector<std::vector<std::string>> setting_lists(const Experiment& experiment) {
  if (experiment.each.empty()) return {experiment.settings};
  std::vector<std::vector<std::string>> lists;
  for (const std::string& text : experiment.each) {
    const std::vector<std::string> own = words_of(text);
    if (own.empty()) throw InputError("--each needs a value");
    std::ranges::copy(own, std::back_inserter(lists.emplace_back(experiment.settings)));
  }
  return lists;
}

/// The first `shared` of `settings` are those of --set.
void check_settings(const std::vector<std::string>& settings, std::size_t shared,
                    const std::vector<std::string>& params) {
  std::set<std::string> seen;
  for (const std::string& setting : settings) {
    const char* const flag = seen.size() < shared ? "--set" : "--each";
    const std::string name = split_setting(setting).first;
    check_choice(flag, name, params);
    if (!seen.insert(name).second) {
      throw InputError(
          fmt::format("{0} {1} is given twice; give it once, and for a sweep write {1}=A,B", flag, name));
    }
  }
}

/// Refuses a setting or a --contender that would have no effect, since it is most likely misspelt.
void check_names(const Registry& registry, const Experiment& experiment,
                 const std::vector<const Workload*>& workloads) {
  std::set<std::string> params;
  std::set<std::string> contenders;
  std::set<std::string> matched;
  for (const Workload* workload : workloads) {
    for (const ParamSpec& spec : workload->params) params.insert(spec.name);
    for (const Contender* contender : registry.contenders(workload->name)) {
      contenders.insert(contender->name);
      for (const std::string& glob : experiment.contenders) {
        if (matches(glob, *contender)) matched.insert(glob);
      }
    }
  }
  for (const std::vector<std::string>& settings : setting_lists(experiment)) {
    check_settings(settings, experiment.settings.size(), {params.begin(), params.end()});
  }
  for (const std::string& glob : experiment.contenders) {
    if (matched.contains(glob)) continue;
    throw InputError(fmt::format("--contender '{}' matches none of: {}", glob, fmt::join(contenders, ", ")));
  }
}

/// Every combination of the values that `settings` give this workload. It throws if there are over `most`.
std::vector<Params> sweep(const Workload& workload, const std::vector<std::string>& settings,
                          std::size_t most) {
  std::vector<Params> combinations(1);
  for (const std::string& setting : settings) {
    const auto [name, text] = split_setting(setting);
    const ParamSpec* spec = workload.param(name);
    if (spec == nullptr) continue;
    const std::vector<Value> values = parse_values(*spec, text);
    if (combinations.size() * values.size() > most) {
      throw InputError(fmt::format("the sweep is past the limit of {} cases a workload", kMaxCases));
    }
    std::vector<Params> longer;
    for (const Params& combination : combinations) {
      for (const Value& value : values) longer.emplace_back(combination).emplace_back(name, value);
    }
    combinations = std::move(longer);
  }
  return combinations;
}

/// The preset's cases. Once the user sets a parameter that tells them apart, only one is left: the first that
/// has the most of the settings. So their number depends only on which parameters are set. A case that names
/// a parameter which the first does not is of another kind, and is left only if the user set that one too.
std::vector<Params> preset_cases(const Workload& workload, const std::string& preset,
                                 const Params& settings) {
  std::vector<Params> cases;
  for (const std::string& text : preset == "quick" ? workload.presets.quick : workload.presets.standard) {
    cases.push_back(workload.parse(text));
  }
  const auto tells_apart = [&](const auto& setting) {
    const auto value_in = [&](const Params& params) {
      const Value* value = find(params, setting.first);
      return value != nullptr ? *value : workload.param(setting.first)->initial;
    };
    return std::ranges::any_of(cases,
                               [&](const Params& c) { return value_in(c) != value_in(cases.front()); });
  };
  if (cases.empty()) return {Params()};
  if (std::ranges::none_of(settings, tells_apart)) return cases;
  std::erase_if(cases, [&, first = cases.front()](const Params& c) {
    return std::ranges::any_of(c, [&](const auto& value) {
      return find(first, value.first) == nullptr && find(settings, value.first) == nullptr;
    });
  });
  return {std::ranges::max(cases, {}, [&](const Params& c) {
    return std::ranges::count_if(c,
                                 [&](const auto& value) { return std::ranges::count(settings, value) > 0; });
  })};
}

std::vector<std::filesystem::path> input_files(const Experiment& experiment, std::size_t workloads) {
  if (!experiment.inputs.empty() && (experiment.workloads.empty() || workloads != 1)) {
    throw InputError("--input needs exactly one workload, as in: fairspeed run sort --input keys.npy");
  }
  for (const std::string& input : experiment.inputs) {
    std::error_code error;
    if (std::filesystem::is_regular_file(input, error)) continue;
    throw InputError(
        fmt::format("cannot read {}: {}", input, error ? error.message() : "not a regular file"));
  }
  return {experiment.inputs.begin(), experiment.inputs.end()};
}

Params file_params(const std::vector<std::filesystem::path>& files) {
  if (files.empty()) return {};
  std::vector<std::string> names;
  std::vector<std::string> hashes;
  for (const auto& file : files) {
    names.push_back(file.filename());
    hashes.push_back(file_hash(file));
  }
  return {{"input", fmt::format("{}", fmt::join(names, ","))},
          {std::string(kInputHash), fmt::format("{}", fmt::join(hashes, ","))}};
}

void add_cases(const Workload& workload, const Experiment& experiment,
               const std::vector<std::filesystem::path>& files, std::vector<PlannedCase>& cases) {
  std::set<Params> seen;
  std::size_t swept = 0;
  for (const std::vector<std::string>& list : setting_lists(experiment)) {
    const std::vector<Params> combinations = sweep(workload, list, kMaxCases - swept);
    swept += combinations.size();
    const std::size_t presets = preset_cases(workload, experiment.preset, combinations.front()).size();
    for (std::size_t i = 0; i < presets; ++i) {
      for (const Params& settings : combinations) {
        const CaseRequest request{preset_cases(workload, experiment.preset, settings)[i], settings, files};
        const std::shared_ptr<const Case> made = workload.make_case(request);
        if (!seen.insert(made->params()).second) continue;
        cases.push_back({workload.name, request, made->params(), made->arithmetic(), made->buffers()});
      }
    }
  }
}

}  // namespace

std::vector<PlannedCase> plan_cases(const Registry& registry, const Experiment& experiment) {
  check_options(experiment);
  for (const std::string& mode : experiment.transfers) mode_kind(mode);
  const std::vector<const Workload*> workloads = chosen_workloads(registry, experiment);
  check_names(registry, experiment, workloads);

  const std::vector<std::filesystem::path> inputs = input_files(experiment, workloads.size());
  std::vector<PlannedCase> cases;
  for (const Workload* workload : workloads) {
    try {
      add_cases(*workload, experiment, inputs, cases);
    } catch (const InputError& error) {
      if (std::string_view(error.what()).starts_with(workload->name) || workloads.size() == 1) throw;
      throw InputError(workload->name + ": " + error.what());
    }
  }
  // Files are hashed last, so that a bad header is refused without reading the whole file.
  const Params files = file_params(inputs);
  for (PlannedCase& planned : cases) planned.params.insert(planned.params.end(), files.begin(), files.end());
  return cases;
}

bool chooses_gpu(const Registry& registry, const Experiment& experiment) {
  for (const Workload* workload : registry.workloads()) {
    for (const Contender* contender : registry.contenders(workload->name)) {
      if (contender->device() != kHostDevice && is_chosen(*contender, experiment)) return true;
    }
  }
  return experiment.contenders.empty();
}

std::vector<Measurement> plan_rows(const Registry& registry, const Experiment& experiment,
                                   const PlannedCase& planned, const Machine& machine) {
  const Workload& workload = registry.workload(planned.workload);
  std::set<int> thread_counts(experiment.threads.begin(), experiment.threads.end());
  if (thread_counts.empty()) thread_counts = {machine.cpu.cores_usable};

  std::vector<Measurement> rows;
  for (const Contender* contender : registry.contenders(workload.name)) {
    if (!is_chosen(*contender, experiment) || !has_device(machine, contender->device())) continue;
    const Measurement row{
        .workload = workload.name,
        .params = planned.params,
        .contender = contender->name,
        .device = contender->device(),
        .tier = contender->tier,
        .cpu_device = is_cpu_device(machine, contender->device()),
        .arithmetic = contender->arithmetic.empty() ? planned.arithmetic : contender->arithmetic,
        .case_arithmetic = planned.arithmetic,
        .transfer = std::string(kResident),
        .cache = experiment.cache,
        .unit = workload.unit,
        .rate_of = workload.rate_of};
    if (row.device != kHostDevice) {
      for (const ModeKind& mode : mode_kinds()) {
        if (std::ranges::count(experiment.transfers, mode.name) > 0)
          rows.emplace_back(row).transfer = mode.name;
      }
    } else if (contender->tier == Tier::naive || contender->single_threaded) {
      rows.push_back(row);
    } else {
      for (const int threads : thread_counts) rows.emplace_back(row).threads = threads;
    }
  }
  return rows;
}

}  // namespace fairspeed
