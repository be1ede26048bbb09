// fairspeed-bench: every contender as a Google Benchmark. Samples are fairspeed's own, and are verified; rows
// run one after another instead of taking turns, so it reports times and no speedups.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "common/cli/options.hpp"
#include "common/core/error.hpp"
#include "common/measure/trial.hpp"
#include "common/run/plan.hpp"

namespace fairspeed {
namespace {

/// "sort/n:1024/payload:none/cuda/cub/pinned", or ".../cpu/tuned/cpu_threads:16"
std::string benchmark_name(const Measurement& row) {
  std::string name = row.workload;
  for (const auto& [param, value] : row.params) name += fmt::format("/{}:{}", param, to_string(value));
  name += "/" + row.contender + "/";
  return name + (row.device == kHostDevice ? fmt::format("cpu_threads:{}", row.threads) : row.transfer);
}

/// Skipping without an error came with version 1.8.
template <class State>
void skip(State& state, const char* reason) {
  if constexpr (requires { state.SkipWithMessage(reason); }) {
    state.SkipWithMessage(reason);
  } else {
    state.SkipWithError(reason);
  }
}

class Suite {
 public:
  explicit Suite(Experiment experiment)
      : experiment_(std::move(experiment)),
        registry_(Registry::with_builtins(experiment_.plugins)),
        cases_(plan_cases(registry_, experiment_)),
        platform_(registry_, device_options(experiment_)) {}

  int run() {
    const Machine machine = platform_.take_inventory({.gpus = chooses_gpu(registry_, experiment_)});
    benchmark::AddCustomContext("cpu", machine.cpu.model);
    if (!machine.gpus.empty()) benchmark::AddCustomContext("gpu", machine.gpus.front().model);
    if (!machine.no_gpu_reason.empty()) benchmark::AddCustomContext("no_gpu", machine.no_gpu_reason);
    for (const PlannedCase& planned : cases_) {
      for (const Measurement& row : plan_rows(registry_, experiment_, planned, machine)) {
        const auto body = [this, &planned, row](benchmark::State& state) { attempt(state, planned, row); };
        benchmark::RegisterBenchmark(benchmark_name(row).c_str(), body)
            ->UseManualTime()
            ->Unit(benchmark::kMillisecond);
      }
    }
    benchmark::RunSpecifiedBenchmarks();
    benchmark::Shutdown();
    return status_;
  }

 private:
  /// Only one case and one contender hold memory at a time. Google Benchmark calls a row several times over.
  Trial& trial_for(const PlannedCase& planned, const Measurement& row) {
    const std::string name = benchmark_name(row);
    if (trial_ && name == trial_name_) return *trial_;
    trial_.reset();
    if (!workspace_ || &planned != workspace_case_) {
      workspace_.emplace(platform_, registry_.workload(row.workload).make_case(planned.request),
                         experiment_.seed);
      workspace_->inputs().add_second();
      workspace_case_ = &planned;
    }
    const auto contenders = registry_.contenders(row.workload);
    const Contender& contender = **std::ranges::find(contenders, row.contender, &Contender::name);
    trial_name_ = name;
    trial_.emplace(*workspace_, contender, row.threads, workspace_->problem());
    trial_->tune({row.transfer});
    trial_->sample({row.transfer}, workspace_->inputs().first());
    insist(trial_->verify(row.transfer));
    return *trial_;
  }

  static void insist(const Check& check) {
    if (!check.passed()) throw std::runtime_error("wrong: " + describe(check));
  }

  void measure(benchmark::State& state, const PlannedCase& planned, const Measurement& row) {
    Trial& trial = trial_for(planned, row);
    for ([[maybe_unused]] auto iteration : state) {
      const InputSet& inputs = workspace_->inputs().for_turn(++turns_);
      state.SetIterationTime(trial.sample({row.transfer, experiment_.cache == "cold"}, inputs).seconds);
      insist(trial.check(row.transfer));
    }
    const Work work = workspace_.value().work();
    for (const auto& [name, count] : {std::pair{"items_per_second", work.items},
                                      {"bytes_per_second", work.bytes},
                                      {"flops_per_second", work.flops}}) {
      if (count > 0) state.counters[name] = {count, benchmark::Counter::kIsIterationInvariantRate};
    }
  }

  void attempt(benchmark::State& state, const PlannedCase& planned, const Measurement& row) {
    try {
      measure(state, planned, row);
    } catch (const Skipped& cause) {
      skip(state, cause.what());
    } catch (const std::exception& error) {
      state.SkipWithError(error.what());
      trial_.reset();
      status_ = dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
    }
  }

  Experiment experiment_;
  Registry registry_;
  std::vector<PlannedCase> cases_;
  Platform platform_;
  std::optional<Workspace> workspace_;
  const PlannedCase* workspace_case_ = nullptr;
  std::optional<Trial> trial_;
  std::string trial_name_;
  std::size_t turns_ = 0;
  int status_ = 0;
};

}  // namespace
}  // namespace fairspeed

int main(int argc, char** argv) {
  using namespace fairspeed;
  return cli::guarded([&] {
    cli::Options options("fairspeed-bench", "Every contender as a Google Benchmark.", kBench);
    const auto asks_help = [](std::string_view word) { return word == "--help"; };
    if (std::any_of(argv, argv + argc, asks_help)) fmt::print("{}\n", options.help());
    benchmark::Initialize(&argc, argv);
    return options.parse({argv + 1, argv + argc}) ? Suite(options.request().experiment).run() : 0;
  });
}
