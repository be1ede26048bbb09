#include <fmt/format.h>

#include "common/cli/commands.hpp"
#include "common/core/error.hpp"
#include "common/core/stopwatch.hpp"
#include "common/core/text.hpp"
#include "common/link/survey.hpp"
#include "common/results/provenance.hpp"
#include "common/results/results_writer.hpp"
#include "common/text/tables.hpp"

namespace fairspeed::cli {
namespace {

namespace fs = std::filesystem;

std::string choose_device(const Machine& machine, const std::string& wanted) {
  if (machine.gpus.empty()) throw InputError("transfer needs a GPU: " + machine.no_gpu_reason);
  if (wanted.empty()) return machine.gpus.front().device;
  if (!is_gpu(machine, wanted)) {
    throw InputError("--device: no GPU here is called '" + wanted + "'; see fairspeed machine");
  }
  return wanted;
}

}  // namespace

int transfer(const Arguments& arguments) {
  Options options("fairspeed transfer", "Measures every way of copying to and from the GPU.",
                  kTransferCommand);
  if (!options.parse(arguments)) return 0;
  const Request& request = options.request();
  const Experiment& experiment = request.experiment;
  const std::string out = request.out.empty() ? new_results_name() : request.out;
  if (std::error_code absent; !request.overwrite && fs::is_regular_file(out, absent) && !fs::is_empty(out)) {
    throw InputError(out + " exists; choose another --out, or add --overwrite");
  }

  const Stopwatch clock;
  const Registry registry = Registry::with_builtins(experiment.plugins);
  Platform platform(registry, device_options(experiment));
  Results results{current_provenance(experiment, request.command), platform.take_inventory({})};
  const std::string device = choose_device(results.machine, request.device);
  using enum ResultsWriter::Existing;
  ResultsWriter writer(out, request.overwrite ? replace : refuse);
  try {
    results.transfers = survey_link(platform, device, request.max_bytes);
  } catch (const OutOfMemory& error) {
    throw InputError(fmt::format("{}; try a smaller --max-bytes", error.what()));
  }
  results.provenance.complete = true;
  results.provenance.elapsed_seconds = clock.seconds();
  writer.write(results);
  fmt::print("{}\nResults: {}\n", render(results), one_line(out));
  return 0;
}

}  // namespace fairspeed::cli
