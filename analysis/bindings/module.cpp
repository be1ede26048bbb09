// fairspeed._core: the results library for Python. A file crosses as JSON text, and what is derived from it
// as plain dictionaries in which rows and speedups are indices. fairspeed/_core.pyi gives the types.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "analysis/bindings/measure.hpp"
#include "common/core/environment.hpp"
#include "common/core/error.hpp"
#include "common/core/installation.hpp"
#include "common/core/unpack.hpp"
#include "common/judge/audit.hpp"
#include "common/judge/ladder.hpp"
#include "common/judge/means.hpp"
#include "common/judge/speedups.hpp"
#include "common/results/implied_params.hpp"
#include "common/results/results_folder.hpp"
#include "common/results/results_writer.hpp"
#include "common/results/schema.hpp"
#include "common/results/whole_files.hpp"
#include "common/stats/statistics.hpp"
#include "common/text/headline.hpp"
#include "common/text/layout.hpp"
#include "common/text/legend.hpp"
#include "common/text/tables.hpp"

namespace py = pybind11;
using namespace py::literals;

namespace fairspeed {
namespace {

using Seconds = std::vector<double>;
using Counts = std::vector<int>;

/// Results with their cases, which point into them.
struct Loaded {
  Loaded(Results from, UnknownFields others)
      : results(std::move(from)), unknown(std::move(others)), cases(group_by_case(results)) {}
  Loaded(const Loaded&) = delete;
  Loaded& operator=(const Loaded&) = delete;

  std::ptrdiff_t index(const Measurement* row) const { return row - results.measurements.data(); }
  std::ptrdiff_t index(const Speedup* speedup) const { return speedup - results.speedups.data(); }

  const Results results;
  const UnknownFields unknown;
  const std::vector<CaseRows> cases;
};

py::list each(const auto& values, const auto& convert) {
  py::list list;
  for (const auto& value : values) list.append(convert(value));
  return list;
}

py::list to_python(const std::vector<Warning>& warnings) {
  return each(warnings,
              [](const Warning& one) { return py::dict("code"_a = one.code, "message"_a = one.message); });
}

py::object to_python(const std::optional<Rung>& rung) {
  if (!rung) return py::none();
  return py::dict("factor"_a = rung->factor, "sliced"_a = rung->sliced, "ran_once"_a = rung->ran_once,
                  "qualified"_a = rung->qualified);
}

py::dict to_python(const Ladder& ladder) {
  py::dict fields("device"_a = ladder.device, "threads"_a = ladder.threads,
                  "first_call_cpu"_a = ladder.first_call_cpu, "first_call_gpu"_a = ladder.first_call_gpu);
  fields["naive"] = to_python(ladder.naive);
  fields["cores"] = to_python(ladder.cores);
  fields["tuning"] = to_python(ladder.tuning);
  fields["cpu_gain"] = to_python(ladder.cpu_gain);
  fields["copies"] = to_python(ladder.copies);
  fields["first_call"] = to_python(ladder.first_call);
  fields["included"] = each(ladder.included, [](const Speedup& speedup) { return speedup.transfer; });
  return fields;
}

py::tuple to_python(const Ratio& ratio) {
  if (!ratio.interval) return py::make_tuple(ratio.value, py::none(), py::none(), ratio.processes);
  return py::make_tuple(ratio.value, ratio.interval->low, ratio.interval->high, ratio.processes);
}

py::dict describe(const Loaded& loaded, const CaseRows& group) {
  const auto index = [&](const auto* entry) { return loaded.index(entry); };
  std::vector<std::string> devices = gpu_devices({&group, 1});
  if (devices.empty()) devices.emplace_back();
  py::dict fields;
  fields["key"] = case_key(group.workload, group.params);
  fields["title"] = layout::short_case_title(group.workload, group.params);
  fields["rows"] = each(group.rows, index);
  fields["speedups"] = each(group.speedups, index);
  fields["ladders"] = each(devices, [&](const auto& device) { return to_python(ladder_of(group, device)); });
  return fields;
}

std::optional<std::ptrdiff_t> best_of(const Loaded& loaded, const Counts& indices) {
  Rows rows;
  for (const int index : indices) rows.push_back(&loaded.results.measurements.at(index));
  const Measurement* best = best_row(rows);
  return best == nullptr ? std::nullopt : std::optional(loaded.index(best));
}

py::dict means_of(const Loaded& loaded, const Counts& indices, const std::string& device,
                  const std::vector<std::string>& transfers) {
  std::vector<CaseRows> cases;
  for (const int index : indices) cases.push_back(loaded.cases.at(index));
  const Means means = geometric_means(cases, device, transfers);
  py::dict fields("workloads"_a = means.workloads, "cases"_a = means.cases,
                  "by_transfer"_a = means.by_transfer);
  fields["naive"] = to_python(means.naive);
  fields["cores"] = to_python(means.cores);
  fields["first_call"] = to_python(means.first_call);
  fields["left_out"] = each(means.left_out, [](const LeftOut& left) {
    return py::make_tuple(case_key(left.workload, left.params), left.reason);
  });
  return fields;
}

void bind_writing(py::module_& module) {
  // Python closes a writer itself, since a traceback may keep the object alive.
  struct Open {
    std::optional<ResultsWriter> writer;
  };
  py::class_<Open>(module, "Writer")
      .def(py::init([](const std::filesystem::path& path, bool overwrite) {
        using enum ResultsWriter::Existing;
        auto open = std::make_unique<Open>();
        open->writer.emplace(path, overwrite ? replace : refuse);
        return open;
      }))
      .def("write",
           [](Open& self, const Loaded& all) { self.writer.value().write(all.results, all.unknown); })
      .def("add", [](Open& self, const Loaded& one_case) { self.writer.value().add(one_case.results); })
      .def("close", [](Open& self) { self.writer.reset(); });
  module.def("write_files", [](const std::vector<std::pair<std::filesystem::path, std::string>>& contents) {
    std::vector<FileContents> files;
    files.reserve(contents.size());
    for (const auto& [path, bytes] : contents) files.push_back({path, {bytes}});
    write_files(files);
  });
  module.def("check_writable", check_writable);
}

void bind_results(py::module_& module) {
  py::class_<Loaded>(module, "Loaded")
      .def("json", [](const Loaded& self) { return to_json_text(self.results, self.unknown); })
      .def("known_json", [](const Loaded& self) { return to_json_text(self.results); })
      .def("cases",
           [](const Loaded& self) {
             return each(self.cases, [&](const CaseRows& group) { return describe(self, group); });
           })
      .def("faults", [](const Loaded& self) { return each(self.results.measurements, fault_of); })
      .def("best_row", best_of)
      .def("means", means_of)
      .def("gpu_devices", [](const Loaded& self) { return gpu_devices(self.cases); })
      .def("transfer_modes",
           [](const Loaded& self, const std::string& device) { return transfer_modes(self.cases, device); })
      .def("audit_machine",
           [](const Loaded& self) {
             return to_python(audit_machine(self.results.provenance, self.results.machine));
           })
      .def("audit_case", [](const Loaded& self,
                            int index) { return to_python(audit_case(self.results, self.cases.at(index))); })
      .def("audit_row", [](const Loaded& self,
                           int row) { return to_python(audit_row(self.results.measurements.at(row))); })
      .def("headline_notes",
           [](const Loaded& self, const std::string& device) { return headline_notes(self.results, device); })
      .def("render", [](const Loaded& self) { return render(self.results); })
      .def("render_summary", [](const Loaded& self) { return render_summary(self.results); })
      .def("render_roofs",
           [](const Loaded& self, const std::string& device, bool of_one_thread) {
             return render_roofs(self.results.machine, device, of_one_thread);
           })
      .def("render_machine", [](const Loaded& self) { return render(self.results.machine); });

  module.def("read", [](const std::filesystem::path& path) {
    UnknownFields unknown;
    Results results = read_results(path, &unknown);
    return std::make_unique<Loaded>(std::move(results), std::move(unknown));
  });
  module.def("analyse", [](const std::string& text, const std::filesystem::path& source) {
    UnknownFields unknown;
    Results results = parse_results(text, source.string(), &unknown);
    analyse(results);
    // The speedups are new ones, and need not be in the same places.
    std::erase_if(unknown, [](const UnknownField& field) { return field.owner.starts_with("/speedups/"); });
    return std::make_unique<Loaded>(std::move(results), std::move(unknown));
  });
  module.def("implied_params", [](const std::string& workload) {
    const Params implied = with_implied_params(workload, {});
    return std::map(implied.begin(), implied.end());
  });
  module.def("schema", results_schema);
  module.attr("ELEMENTS") =
      each(kElements, [](const ElementFacts& one) { return py::make_tuple(one.name, one.size, one.numpy); });
  module.def("read_unpacked",
             [](const std::filesystem::path& path, const std::vector<std::string>& endings, Index limit_mib) {
               return py::bytes(read_unpacked(path, endings, limit_mib));
             });
  module.def("results_files_at", results_files_at);
  module.def("data_directory", data_directory);
  module.def("steering_variables", &steering_variables);
  module.def("parse_integer", parse_integer);
  module.def("parse_integers", parse_integers);
}

void bind_statistics(py::module_& module) {
  module.attr("MIN_INTERVAL_SAMPLES") = kMinIntervalSamples;
  module.attr("CONFIDENCE") = kConfidence;
  module.def("median", [](const Seconds& values) { return median(values); });
  module.def("geometric_mean", [](const Seconds& values) { return geometric_mean(values); });
  module.def("relative_spread", [](const Seconds& values) { return relative_spread(values); });
  module.def("ratio_of",
             [](const Seconds& a, const Counts& a_counts, const Seconds& b, const Counts& b_counts,
                double confidence) { return to_python(ratio_of({a, a_counts}, {b, b_counts}, confidence)); });
  module.def("repeatable_interval", [](const Seconds& a, const Seconds& b) {
    const auto interval = repeatable_ratio({a, {}}, {b, {}}).interval;
    return interval ? std::optional(std::pair(interval->low, interval->high)) : std::nullopt;
  });
  module.def("is_telling_load", is_telling_load);
}

void bind_layout(py::module_& module) {
  module.attr("LEGEND") =
      each(kLegend, [](const Mark& mark) { return py::make_tuple(mark.name, mark.sign, mark.meaning); });
  module.def("figure", layout::figure);
  module.def("factor", layout::factor);
  module.def("estimate", layout::estimate);
  module.def("interval", layout::interval);
  module.def("duration", layout::duration);
  module.def("with_prefix", layout::with_prefix);
  module.def("percent", layout::percent);
  module.def("counted", layout::counted);
}

// The message may hold a file name that is not UTF-8, which pybind11's own translation refuses.
// NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 fixes the signature.
void translate_input_error(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    const auto message = py::reinterpret_steal<py::object>(PyUnicode_DecodeFSDefault(error.what()));
    PyErr_SetObject(py::module_::import("fairspeed.errors").attr("InputError").ptr(), message.ptr());
  }
}

}  // namespace
}  // namespace fairspeed

PYBIND11_MODULE(_core, module) {
  py::register_local_exception_translator(fairspeed::translate_input_error);
  module.attr("VERSION") = FAIRSPEED_VERSION;
  module.attr("RESULTS_FORMAT") = fairspeed::kResultsFormat;
  fairspeed::bind_results(module);
  fairspeed::bind_writing(module);
  fairspeed::bind_statistics(module);
  fairspeed::bind_layout(module);
  fairspeed::python::bind_memory(module);
  fairspeed::python::bind_measure(module);
}
