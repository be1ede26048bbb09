// The measuring of one case in this process: set up, pilot, fresh rounds, and evidence that they were fair.
#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/core/registry.hpp"
#include "common/data/platform.hpp"
#include "common/measure/planned_case.hpp"
#include "common/results/results.hpp"

namespace fairspeed {

/// A case to measure.
struct Job {
  Experiment experiment;
  PlannedCase planned;
  /// From `plan_rows`. Those whose status is no longer `ok` are passed through without running.
  std::vector<Measurement> rows;
  std::filesystem::path save;  ///< The folder for the case's inputs and outputs; empty for none.
  int repeat = 0;              ///< Varies the order of turns between processes.
  /// Those of `kEvidenceStages` in which an earlier process failed.
  std::vector<std::string> given_up;
};

/// The case has to fit on this device, and any later one that it does not fit on has its rows skipped. Empty
/// if all rows are the host's.
std::string first_gpu(const Job& job);

// The stages that only gather evidence. A contender that has been verified and timed is not to blame if one
// of them fails.
inline constexpr std::string_view kTracing = "tracing a call";
inline constexpr std::string_view kProbing = "trying improvised inputs";
inline constexpr std::string_view kInspecting = "listing its kernels";
inline constexpr std::array kEvidenceStages{kTracing, kProbing, kInspecting};

/// The reason of a skipped row that the results leave out.
inline constexpr std::string_view kSlowRung = "a rung that is far behind is timed with copies excluded only";

/// What is about to happen; whoever is told can blame the contender if nothing follows.
struct Activity {
  std::string contender;  ///< Empty for the workload's own code.
  std::string stage;
  double fraction = 0;  ///< A guess at the share of the case that is done.
};

/// Told of each activity. It may throw, to stop the run.
using Reporter = std::function<void(const Activity&)>;

struct Outcome {
  std::vector<Measurement> rows;
  std::map<std::string, std::string> libraries;
};

/// A contender's error left its device unusable, so the case has to start again in a new process.
struct DeviceLost : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A contender that throws or gives a wrong answer fails all of its rows, and the rest go on.
/// Throws InputError, OutOfMemory (for the case's own buffers) or DeviceLost.
Outcome measure_case(const Registry& registry, Platform& platform, const Job& job, const Reporter& report);

/// Does nothing if the row has a warning with that code.
void add_warning(Measurement& row, const Warning& warning);

/// Gives every row of the contender the status and reason, and takes away their times.
void retire(std::vector<Measurement>& rows, const std::string& contender, Status status,
            const std::string& reason);

}  // namespace fairspeed
