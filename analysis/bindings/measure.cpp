// _core.measure: a whole run, from Python.
#include "analysis/bindings/measure.hpp"

#include <pybind11/stl.h>

#include "common/results/results_file.hpp"
#include "common/run/run.hpp"
#include "common/run/serve.hpp"
#include "common/run/supervisor.hpp"

namespace py = pybind11;

namespace fairspeed::python {
namespace {

py::list describe_options() {
  using namespace py::literals;
  py::list options;
  for (const DeclaredOption& option : declared_options()) {
    py::list takers;
    for (const auto& [taker, name] : {std::pair{kRunCommand, "run"},
                                      {kTransferCommand, "transfer"},
                                      {kPython, "python"},
                                      {kPlan, "plan"}}) {
      if ((option.takers & taker) != 0) takers.append(name);
    }
    options.append(py::dict("name"_a = option.name, "flag"_a = option.flag, "help"_a = option.help,
                            "keyword"_a = option.keyword.empty() ? option.name : std::string(option.keyword),
                            "takers"_a = takers, "is_flag"_a = option.is_flag, "repeated"_a = option.repeated,
                            "path"_a = option.path, "recorded"_a = option.recorded));
  }
  return options;
}

/// What a workload says of its own check; `Basis` in fairspeed/api/workload.py explains the fields.
struct Basis {
  bool verified = true;
  bool knows_error = true;
  std::vector<Warning> warnings;
};

Basis basis_of(const py::list& workloads) {
  if (workloads.empty()) return {};
  const py::object basis = workloads[0].attr("basis");
  Basis found{basis.attr("verified").cast<bool>(), basis.attr("knows_error").cast<bool>()};
  for (const auto& [code, message] : basis.attr("warnings").cast<ByName<std::string>>())
    found.warnings.push_back({code, message});
  return found;
}

/// Lets no row claim more than its check can show.
class ModestExecutor final : public Executor {
 public:
  ModestExecutor(Executor& inner, Basis basis) : inner_(inner), basis_(std::move(basis)) {}

  Inventory take_inventory(InventoryScope scope) override { return inner_.take_inventory(scope); }
  void restart() override { inner_.restart(); }

  Outcome measure(const Job& job, const Reporter& report) override {
    Job marked = job;
    for (Measurement& row : marked.rows) row.verified = basis_.verified;
    Outcome outcome = inner_.measure(marked, report);
    for (Measurement& row : outcome.rows) {
      if (row.status != Status::ok) continue;
      if (!basis_.verified) row.tolerance.reset();
      if (!basis_.verified || (!basis_.knows_error && row.error == 0)) row.error.reset();
      for (const Warning& warning : basis_.warnings) add_warning(row, warning);
    }
    return outcome;
  }

 private:
  Executor& inner_;
  Basis basis_;
};

Registry registry_with(const py::list& workloads, const py::list& contenders, const Experiment& experiment) {
  const py::gil_scoped_acquire gil;
  Registry registry = Registry::with_builtins(experiment.plugins);
  for (const auto adapter : workloads) registry.add(to_workload(adapter.cast<py::object>()));
  for (const auto adapter : contenders)
    registry.add(to_contender(adapter.cast<py::object>(), experiment.gpu));
  return registry;
}

/// The worker of a `measure` in another process. An error in a workload's code ends the run.
int serve(const py::list& workloads, const py::list& contenders) {
  try {
    const py::gil_scoped_release released;
    return serve_supervisor(
        [&](const Experiment& experiment) { return registry_with(workloads, contenders, experiment); });
  } catch (const Escape& escape) {
    try {
      std::rethrow_exception(escape.error);
    } catch (const py::error_already_set& error) {
      if (!error.matches(PyExc_Exception)) throw;
      send_message(kWorkerSocket, Trouble{Trouble::Kind::input, error.what()});
      return 1;
    }
  }
}

/// Python's contenders run in this process, unless `worker` is a command that calls `serve`.
/// Returns the results, as JSON. The devices close first, which gives the process its CPUs back.
std::string measure(const GivenOptions& given, const std::string& command, const py::list& workloads,
                    const py::list& contenders, const std::vector<std::string>& worker,
                    const py::object& observe) {
  Request request = make_request(given);
  request.command = command;
  const Experiment& experiment = request.experiment;
  // Running Python here also lets it raise KeyboardInterrupt.
  const Observer observer = [&observe](const Progress& progress) {
    const py::gil_scoped_acquire gil;
    observe(progress.done, progress.total, py::bytes(progress.title));
  };
  const bool in_this_process = !contenders.empty() && worker.empty();
  const Registry registry = registry_with(workloads, contenders, experiment);
  const Basis basis = basis_of(workloads);
  try {
    const py::gil_scoped_release released;
    std::unique_ptr<Executor> executor;
    if (in_this_process) {
      executor = std::make_unique<LocalExecutor>(registry, experiment);
    } else {
      executor = std::make_unique<Supervisor>(experiment, request.timeout, worker);
    }
    ModestExecutor modest(*executor, basis);
    return to_json_text(run_experiment(registry, modest, request, observer));
  } catch (const Escape& escape) {
    std::rethrow_exception(escape.error);
  } catch (const DeviceLost& lost) {
    throw std::runtime_error(std::string("the GPU is unusable until Python is restarted: ") + lost.what());
  }
}

}  // namespace

void bind_measure(py::module_& module) {
  module.def("options", describe_options);
  module.def("check_options", [](const GivenOptions& given) { make_request(given); });
  module.def("measure", measure);
  module.def("serve", serve);
}

}  // namespace fairspeed::python
