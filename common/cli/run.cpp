#include "common/run/run.hpp"

#include <fmt/chrono.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "common/cli/commands.hpp"
#include "common/cli/progress_line.hpp"
#include "common/cli/recorded.hpp"
#include "common/core/error.hpp"
#include "common/core/text.hpp"
#include "common/judge/cases.hpp"
#include "common/results/json.hpp"
#include "common/results/provenance.hpp"
#include "common/results/results_file.hpp"
#include "common/results/whole_files.hpp"
#include "common/run/plan.hpp"
#include "common/run/supervisor.hpp"
#include "common/text/tables.hpp"

namespace fairspeed::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kBriefLines = 57;

/// Each case, with the number of rows that each contender has on a machine with every device.
Json listed_cases(const Experiment& experiment) {
  const Registry registry = Registry::with_builtins(experiment.plugins);
  Json cases = Json::array();
  for (const PlannedCase& planned : plan_cases(registry, experiment)) {
    Machine machine;
    for (const Contender* contender : registry.contenders(planned.workload)) {
      machine.gpus.emplace_back().device = contender->device();
    }
    std::map<std::string, int> rows;
    for (const Measurement& row : plan_rows(registry, experiment, planned, machine)) ++rows[row.contender];
    cases.push_back({{"number", cases.size() + 1},
                     {"workload", planned.workload},
                     {"params", params_to_json(planned.params)},
                     {"rows", rows}});
  }
  return {{"budget", experiment.budget}, {"repeats", experiment.repeats}, {"cases", std::move(cases)}};
}

/// The results to go on from, if any. Refuses to lose a file that is in the way.
std::optional<Results> earlier_results(Request& request) {
  const fs::path out = request.out;
  std::error_code absent;
  if (!fs::exists(out, absent)) {
    if (!request.resume || request.experiment != Experiment{}) return std::nullopt;
    throw InputError(out.string() + " does not exist, so there is nothing to resume");
  }
  if (!fs::is_regular_file(out))
    throw InputError(fmt::format("--out {} is not a regular file", out.string()));
  if (fs::is_empty(out) || request.overwrite) return std::nullopt;
  if (!request.resume) {
    throw InputError(out.string() + " exists; choose another --out, or add --resume or --overwrite");
  }
  Results earlier = read_results(out);
  const Experiment& recorded = earlier.provenance.experiment;
  if (request.experiment != Experiment{} && request.experiment != recorded) {
    const std::string option = Json::diff(recorded, request.experiment).at(0).at("path");
    throw InputError(
        fmt::format("cannot resume: {} holds an experiment with other {}; give --out and --resume alone",
                    out.string(), split(option, '/').at(1)));
  }
  request.experiment = recorded;
  return earlier;
}

/// The file records the experiment, so this repeats only the other options.
std::string resume_command(Request request) {
  request.resume = true;
  request.overwrite = false;
  Arguments words{"fairspeed", "run"};
  for_each_field(request, [&]<class T>(const char*, const T& value, const Option& option) {
    if constexpr (std::same_as<T, bool>) {
      if (value) words.emplace_back(option.flag);
    } else if constexpr (std::same_as<T, std::string>) {
      if (!value.empty()) words.push_back(fmt::format("{}={}", option.flag, value));
    } else if constexpr (requires { value.has_value(); }) {
      if (value) words.push_back(fmt::format("{}={}", option.flag, *value));
    }
  });
  return shell_command(words);
}

/// 65,536 is a valid sweep, so it cannot be refused, but its digits together are a power of two.
void note_likely_thousands(const Experiment& experiment) {
  std::vector<std::string> settings = experiment.settings;
  for (const std::string& text : experiment.each)
    std::ranges::copy(words_of(text), std::back_inserter(settings));
  for (const std::string& setting : settings) {
    const std::string values = split_setting(setting).second;
    for (int power = 10; power <= 40; ++power) {
      const Index size = Index{1} << power;
      if (values != fmt::format("{}", fmt::group_digits(size))) continue;
      fmt::print(stderr, "Note: the comma makes {} a sweep; for one value, write {}.\n", setting, size);
    }
  }
}

volatile std::sig_atomic_t interrupted = 0;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

struct Interruption : std::exception {};

Results measure(const Request& request, const std::optional<Results>& earlier) {
  const Registry registry = Registry::with_builtins(request.experiment.plugins);
  Supervisor supervisor(request.experiment, request.timeout);
  ProgressLine line;
  const auto observe = [&](const Progress& progress) {
    // Until a contender runs there is no file to resume, and Ctrl-C may just end the program.
    if (!progress.activity.contender.empty()) std::signal(SIGINT, [](int) { interrupted = 1; });
    if (interrupted != 0) throw Interruption();
    line.show(progress);
  };
  return run_experiment(registry, supervisor, request, observe, earlier ? &*earlier : nullptr);
}

void print_results(const Results& results, const Request& request) {
  const std::optional<Results> recorded =
      results.machine.no_gpu_reason.empty() ? std::nullopt : recorded_comparison(results);
  const std::string out = one_line(request.out);
  if (request.detail || group_by_case(results).size() <= 1) {
    fmt::print("{}{}\nResults: {}\n", render(results), recorded ? render_recorded(*recorded) : "", out);
  } else {
    fmt::print("Results: {}\n`fairspeed show` prints every row of that file.\n\n{}", out,
               render_brief(results, recorded ? &*recorded : nullptr, kBriefLines));
  }
}

}  // namespace

std::string new_results_name() {
  return fmt::format("results/{:%Y%m%d-%H%M%S}-{}.json", fmt::gmtime(std::time(nullptr)), getpid());
}

int run(const Arguments& arguments) {
  Options options("fairspeed run", "Verifies and times contenders, and prints the speedups.", kRunCommand);
  if (!options.parse(arguments)) return 0;
  Request request = options.request();
  if (request.resume && request.overwrite) throw InputError("--resume and --overwrite exclude each other");
  if (request.resume && request.out.empty()) throw InputError("--resume needs the file, in --out");
  if (request.list) {
    fmt::print("{}\n", dump(listed_cases(request.experiment)));
    return 0;
  }
  std::string& out = request.out;
  if (out.empty()) out = new_results_name();
  const std::optional<Results> earlier = earlier_results(request);
  if (!request.report.empty()) check_writable(fs::path(request.report) / "index.html");

  note_likely_thousands(request.experiment);
  Results results;
  try {
    results = measure(request, earlier);
  } catch (const Interruption&) {
    fmt::print(stderr, "fairspeed: interrupted; to finish, use: {}\n", one_line(resume_command(request)));
    return 128 + SIGINT;
  }
  std::signal(SIGINT, SIG_DFL);

  print_results(results, request);
  const int report = request.report.empty() ? 0 : analysis({"report", "--out=" + request.report, "--", out});
  return std::ranges::any_of(results.measurements, is_failure, &Measurement::status) ? 1 : report;
}

}  // namespace fairspeed::cli
