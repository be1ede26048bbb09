// _core.measure: a whole run, from Python.
#include "analysis/bindings/measure.hpp"

#include <pybind11/stl.h>

#include "common/results/results_file.hpp"
#include "common/run/run.hpp"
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

/// The results, as JSON. The devices close before it returns, which gives the process its CPUs back.
std::string measure(const GivenOptions& given, const std::string& command, const py::list& workloads,
                    const py::list& contenders, const py::object& observe) {
  Request request = make_request(given);
  request.command = command;
  const Experiment& experiment = request.experiment;
  // Running Python here also lets it raise KeyboardInterrupt.
  const Observer observer = [&observe](const Progress& progress) {
    const py::gil_scoped_acquire gil;
    observe(progress.done, progress.total, py::bytes(progress.title));
  };
  const bool in_python = !workloads.empty() || !contenders.empty();

  Registry registry = Registry::with_builtins(experiment.plugins);
  for (const auto adapter : workloads) registry.add(to_workload(adapter.cast<py::object>()));
  for (const auto adapter : contenders)
    registry.add(to_contender(adapter.cast<py::object>(), experiment.gpu));
  try {
    const py::gil_scoped_release released;
    std::unique_ptr<Executor> executor;
    if (in_python) {
      executor = std::make_unique<LocalExecutor>(registry, experiment);
    } else {
      executor = std::make_unique<Supervisor>(experiment, request.timeout);
    }
    return to_json_text(run_experiment(registry, *executor, request, observer));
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
}

}  // namespace fairspeed::python
