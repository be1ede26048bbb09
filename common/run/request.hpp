// What a user asks for, made from the texts of its options.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/core/device.hpp"
#include "common/results/experiment.hpp"

namespace fairspeed {

/// An experiment, and the options that do not change how its cases are measured.
struct Request {
  FAIRSPEED_RECORD(Request);
  FAIRSPEED_OPTION(bool, require_gpu, .flag = "--require-gpu",
                   .help = "Stop with an error if there is no GPU") = false;
  FAIRSPEED_OPTION(std::optional<double>, timeout, .flag = "--timeout", .value = "SECONDS",
                   .help = "When a call counts as hung (default: 60, and 1 for each 10 MB)");
  FAIRSPEED_OPTION(bool, list, .flag = "--list", .help = "Print the cases as JSON, and measure nothing",
                   .takers = kRunCommand) = false;
  FAIRSPEED_OPTION(std::string, cases, .flag = "--cases", .value = "LIST",
                   .help = "Only the cases with these numbers in --list, such as 1-10,15",
                   .takers = kRunCommand);
  FAIRSPEED_OPTION(std::string, out, .flag = "--out", .value = "FILE",
                   .help = "The results file (default: a new name in results/)",
                   .takers = kRunCommand | kPython | kTransferCommand, .path = true);
  FAIRSPEED_OPTION(bool, resume, .flag = "--resume", .help = "Finish the run in --out",
                   .takers = kRunCommand) = false;
  FAIRSPEED_OPTION(bool, overwrite, .flag = "--overwrite", .help = "Replace --out if it exists",
                   .takers = kRunCommand | kPython | kTransferCommand) = false;
  FAIRSPEED_OPTION(std::string, save, .flag = "--save", .value = "DIR",
                   .help = "Write inputs and verified outputs as .npy files", .takers = kRunCommand | kPython,
                   .path = true);
  FAIRSPEED_OPTION(std::string, report, .flag = "--report", .value = "DIR",
                   .help = "Write a report when done", .takers = kRunCommand, .path = true);
  FAIRSPEED_OPTION(bool, detail, .flag = "--detail", .help = "Print every row, also for several cases",
                   .takers = kRunCommand) = false;
  FAIRSPEED_OPTION(Index, max_bytes, .flag = "--max-bytes", .value = "N", .help = "The largest copy",
                   .takers = kTransferCommand | kPlan, .least = 0x1p12, .most = 0x1p40) = Index{1} << 30;
  FAIRSPEED_OPTION(std::string, device, .flag = "--device", .value = "NAME",
                   .help = "The kind of GPU, such as cuda (default: the first found)",
                   .takers = kTransferCommand | kPlan);

  Experiment experiment;
  std::string command;  ///< For the provenance.
};

struct DeclaredOption : Option {
  std::string name;       ///< Of its field.
  bool is_flag = false;   ///< It takes no value.
  bool recorded = false;  ///< It belongs to the experiment.
  std::string initial;    ///< Its default as a user would write it, or empty.
};

const std::vector<DeclaredOption>& declared_options();

/// Fields' names, each with the text that was given for it, which for a flag is empty.
using GivenOptions = std::vector<std::pair<std::string, std::string>>;

/// Throws InputError with a message that starts with the flag at fault.
Request make_request(const GivenOptions& given);

/// Throws InputError unless every option is within its limits, which those from a file need not be.
void check_options(const Experiment& experiment);

DeviceOptions device_options(const Experiment& experiment);

}  // namespace fairspeed
