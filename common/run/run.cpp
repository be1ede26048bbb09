#include "common/run/run.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "common/core/error.hpp"
#include "common/core/stopwatch.hpp"
#include "common/core/text.hpp"
#include "common/data/digest.hpp"
#include "common/judge/cases.hpp"
#include "common/judge/speedups.hpp"
#include "common/results/journal.hpp"
#include "common/results/provenance.hpp"
#include "common/results/results_writer.hpp"
#include "common/results/whole_files.hpp"
#include "common/run/footprint.hpp"
#include "common/run/plan.hpp"
#include "common/run/repeats.hpp"

namespace fairspeed {
namespace {

std::string hardware(const Machine& machine) {
  std::string text = fmt::format("{} CPUs of {}", machine.cpu.cores_usable, machine.cpu.model);
  for (const GpuInfo& gpu : machine.gpus) text += " and " + gpu.model;
  return text;
}

std::string code_version(const Provenance& provenance) {
  std::string text =
      provenance.version + (provenance.commit.empty() ? "" : " at " + provenance.commit.substr(0, 12));
  for (const auto& [name, hash] : provenance.libraries) {
    if (name.starts_with("plugin ")) text += fmt::format(" with {} ({})", name, hash);
  }
  return text;
}

/// What `fairspeed_add_plugin` noted in a plugin that is loaded.
std::optional<Compiler> plugin_compiler(const std::filesystem::path& plugin) {
  void* const library = dlopen(std::filesystem::absolute(plugin).c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return std::nullopt;
  const auto* const noted = static_cast<const char* const*>(dlsym(library, "fairspeed_plugin_compiler"));
  if (noted == nullptr) return std::nullopt;
  return Compiler{noted[0], std::string(trim(noted[1]))};
}

/// A file describes one machine and one build, so it cannot be finished on another.
void check_same(const std::string& then, const std::string& now) {
  if (then != now)
    throw InputError(fmt::format("cannot resume: the file is from {}, and this is {}", then, now));
}

/// `ranges` is as "1-10,15", counted from 1.
std::vector<PlannedCase> chosen_cases(std::vector<PlannedCase> cases, const std::string& ranges) {
  if (ranges.empty()) return cases;
  std::string numbers = ranges;
  std::ranges::replace(numbers, '-', ',');
  std::set<Index> places;
  for (const std::string_view range : split(ranges, ',')) {
    const auto ends = split(range, '-');
    const Index first = parse_integer(ends.front(), "--cases");
    const Index last = parse_integer(ends.back(), "--cases");
    if (ends.size() > 2 || first < 1 || last < first)
      throw InputError(fmt::format("--cases: write '{}' like 1-10,15", range));
    if (last > std::ssize(cases))
      throw InputError(fmt::format("--cases: there is no case {}; the last is {}", last, cases.size()));
    for (Index place = first; place <= last; ++place) places.insert(place);
  }
  parse_integers(numbers, "--cases");  // Refuses 1,024.
  std::vector<PlannedCase> chosen;
  for (const Index place : places) chosen.push_back(std::move(cases[place - 1]));
  return chosen;
}

bool has_preset_size(const PlannedCase& planned) {
  const CaseRequest& request = planned.request;
  return request.files.empty() && std::ranges::any_of(request.preset, [&](const auto& value) {
           return std::holds_alternative<Index>(value.second) &&
                  find(request.settings, value.first) == nullptr;
         });
}

void drop_finished(std::vector<PlannedCase>& cases, const Results& earlier) {
  std::set<std::string> finished;
  for (const Measurement& row : earlier.measurements) finished.insert(case_key(row.workload, row.params));
  const std::size_t dropped = std::erase_if(cases, [&](const PlannedCase& planned) {
    return finished.contains(case_key(planned.workload, planned.params));
  });
  if (dropped < finished.size()) {
    throw InputError("cannot resume: the file holds cases that are no longer planned; has an input changed?");
  }
}

/// A card that only a stand-in reaches does not count, unless the user asked for that stand-in.
void require_gpu(const Machine& machine, const DeviceOptions& options) {
  std::string reason = machine.no_gpu_reason;
  for (const GpuInfo& gpu : machine.gpus) {
    const auto stand_in = std::ranges::find(gpu.handicaps, "no-native-api", &Warning::code);
    const auto pick = options.picks.find(gpu.device);
    const bool asked =
        options.wanted.contains(gpu.device) || (pick != options.picks.end() && !pick->second.empty());
    if (stand_in == gpu.handicaps.end() || asked) return;
    reason = stand_in->message;
  }
  throw InputError("--require-gpu: " + (machine.gpus.empty() ? "no GPU was found: " + reason : reason));
}

std::vector<Job> plan_jobs(const Registry& registry, const Request& request,
                           const std::vector<PlannedCase>& cases, const Inventory& inventory) {
  const Experiment& experiment = request.experiment;
  const Machine& machine = inventory.machine;
  if (request.require_gpu) require_gpu(machine, device_options(experiment));
  std::vector<Job> jobs;
  for (const PlannedCase& planned : cases) {
    Job job{experiment, planned, plan_rows(registry, experiment, planned, machine)};
    if (job.rows.empty()) continue;
    check_fits(job, inventory);
    if (!request.save.empty()) job.save = std::filesystem::path(request.save) / planned.folder_name();
    jobs.push_back(std::move(job));
  }
  return jobs;
}

/// Analyses the one case alone, so that a long sweep does not analyse its first cases again and again.
Results case_results(const Results& so_far, Outcome outcome) {
  std::erase_if(outcome.rows, [](const Measurement& row) { return row.reason == kSlowRung; });
  Results one{so_far.provenance, so_far.machine, std::move(outcome.rows)};
  analyse(one);
  one.provenance.libraries.merge(outcome.libraries);
  return one;
}

}  // namespace

Results run_experiment(const Registry& registry, Executor& executor, const Request& request,
                       const Observer& observe, const Results* earlier) {
  const Experiment& experiment = request.experiment;
  const Stopwatch clock;
  Results results{current_provenance(experiment, request.command)};
  for (const std::filesystem::path plugin : experiment.plugins) {
    results.provenance.libraries["plugin " + plugin.filename().string()] = file_hash(plugin);
    if (const auto compiler = plugin_compiler(plugin))
      results.provenance.compilers["plugin " + plugin.filename().string()] = *compiler;
  }
  std::vector<PlannedCase> cases = chosen_cases(plan_cases(registry, experiment), request.cases);
  if (std::ranges::any_of(cases, has_preset_size)) results.provenance.preset = experiment.preset;
  std::optional<ResultsWriter> writer;
  if (!request.out.empty()) {
    using enum ResultsWriter::Existing;
    writer.emplace(request.out, earlier != nullptr ? resume : request.overwrite ? replace : refuse);
  }
  if (!request.save.empty()) check_writable(request.save + "/case");
  if (earlier != nullptr) {
    drop_finished(cases, *earlier);
    if (earlier->provenance.complete) return *earlier;
    check_same(code_version(earlier->provenance), code_version(results.provenance));
  }

  const bool gpus = request.require_gpu || chooses_gpu(registry, experiment);
  const Inventory inventory = executor.take_inventory({.gpus = gpus});
  const std::vector<Job> jobs = plan_jobs(registry, request, cases, inventory);
  Progress progress{.total = jobs.size(), .activity = {.stage = "measuring the roofs"}};
  if (earlier != nullptr) {
    check_same(hardware(earlier->machine), hardware(inventory.machine));
    results = *earlier;
  } else if (jobs.empty()) {
    throw InputError("none of the chosen contenders can run here: " + inventory.machine.no_gpu_reason);
  } else if (experiment.once) {
    results.machine = inventory.machine;
  } else {
    observe(progress);
    results.machine = executor.take_inventory({.gpus = gpus, .roofs = true}).machine;
  }

  const double elapsed_before = results.provenance.elapsed_seconds;
  const auto stamp = [&](Provenance& provenance) {
    provenance.complete = progress.done == progress.total;
    provenance.elapsed_seconds = elapsed_before + clock.seconds();
  };
  // Input files are read before any contender runs, so a bad one neither leaves a file nor replaces one.
  bool written = false;
  const auto begin_file = [&] {
    if (std::exchange(written, true)) return;
    stamp(results.provenance);
    if (writer) writer->write(results);
  };
  for (const Job& job : jobs) {
    progress.title = job.planned.title();
    const auto report = [&](const Activity& now) {
      if (!now.contender.empty()) begin_file();
      progress.activity = now;
      observe(progress);
    };
    Results one;
    try {
      one = case_results(results, measure_repeatedly(executor, job, report));
    } catch (const OutOfMemory& error) {
      throw InputError(progress.title + ": " + error.what());
    }
    begin_file();
    ++progress.done;
    stamp(one.provenance);
    if (writer) writer->add(one);
    add_case_results(results, std::move(one));
  }
  return results;
}

}  // namespace fairspeed
