#include <fmt/format.h>

#include "common/cli/commands.hpp"
#include "common/results/results_file.hpp"
#include "common/run/supervisor.hpp"
#include "common/text/tables.hpp"

namespace fairspeed::cli {

int machine(const Arguments& arguments) {
  bool json = false;
  bool no_roofs = false;
  Options options("fairspeed machine", "Describes this machine and measures its roofs.", kMachineCommand);
  options.flag("--json", json, "Print the `machine` object of a results file");
  options.flag("--no-roofs", no_roofs, "Only describe the machine");
  if (!options.parse(arguments)) return 0;

  const Machine found =
      Supervisor(options.request().experiment, {}).take_inventory({.roofs = !no_roofs}).machine;
  fmt::print("{}", json ? to_json_text(found) : render(found));
  return 0;
}

}  // namespace fairspeed::cli
