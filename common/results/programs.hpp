// What a results file holds about programs that were measured as they are; see docs/programs.md.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/core/record.hpp"
#include "common/core/values.hpp"

namespace fairspeed {

/// The GPU's work that was launched while a program's own timer ran. If the timer prints a mean, so are
/// these.
struct TimedWork {
  FAIRSPEED_RECORD(TimedWork);
  FAIRSPEED_FIELD(double, kernel_seconds, kRequired | kNotNegative) = 0;
  FAIRSPEED_FIELD(double, copy_seconds, kRequired | kNotNegative) = 0;
  /// How long the GPU was busy with any of it.
  FAIRSPEED_FIELD(double, busy_seconds, kRequired | kNotNegative) = 0;
  /// The part of that which the timer did not wait for.
  FAIRSPEED_FIELD(double, unfinished_seconds, kRequired | kNotNegative) = 0;
};

/// A row whose `seconds` are those of a whole process. What is unknown is empty.
struct Program {
  FAIRSPEED_RECORD(Program);
  FAIRSPEED_FIELD(std::string, command, kRequired);  ///< As it was run, quoted for a POSIX shell.
  FAIRSPEED_FIELD(std::optional<double>, own_seconds, kOptional);  ///< The median of `own_samples`.
  FAIRSPEED_FIELD(std::vector<double>, own_samples, kOptional);    ///< What its timer printed in each round.
  /// From here on, all is from one traced run. Work that overlaps counts once.
  FAIRSPEED_FIELD(std::optional<double>, kernel_seconds, kOptional);
  FAIRSPEED_FIELD(std::optional<double>, copy_seconds, kOptional);     ///< Between host and GPU.
  FAIRSPEED_FIELD(std::optional<double>, startup_seconds, kOptional);  ///< Until the GPU's first work.
  FAIRSPEED_FIELD(std::optional<TimedWork>, timed, kOptional);
};

/// The options of `fairspeed programs` that decide what is measured.
struct ProgramExperiment {
  FAIRSPEED_RECORD(ProgramExperiment);
  FAIRSPEED_FIELD(std::string, name, kRequired);
  FAIRSPEED_FIELD(std::vector<std::string>, cpu, kRequired);
  FAIRSPEED_FIELD(std::vector<std::string>, gpu, kRequired);
  FAIRSPEED_FIELD(std::vector<std::string>, settings, kOptional);
  FAIRSPEED_FIELD(std::string, timer, kOptional);
  FAIRSPEED_FIELD(std::vector<std::string>, same, kOptional);
  FAIRSPEED_FIELD(std::vector<std::string>, same_files, kOptional);
  FAIRSPEED_FIELD(std::optional<double>, tolerance, kOptional);
  FAIRSPEED_FIELD(std::vector<int>, threads, kOptional);
  FAIRSPEED_FIELD(bool, tuned, kOptional) = false;
  FAIRSPEED_FIELD(double, budget, kRequired | kPositive) = 0;
  FAIRSPEED_FIELD(double, timeout, kRequired | kPositive) = 0;
};

/// A CPU program's time over a GPU program's, by one way of counting. `note` says why a factor is unknown.
struct ProgramRung {
  FAIRSPEED_RECORD(ProgramRung);
  FAIRSPEED_FIELD(std::string, name, kRequired);
  FAIRSPEED_FIELD(std::string, label, kRequired);
  FAIRSPEED_FIELD(std::optional<double>, factor, kRequired);
  FAIRSPEED_FIELD(std::string, bound, kOptional);  ///< Empty, "at most" or "at least".
  FAIRSPEED_FIELD(std::optional<double>, low, kOptional);
  FAIRSPEED_FIELD(std::optional<double>, high, kOptional);
  FAIRSPEED_FIELD(std::string, cpu, kOptional);
  FAIRSPEED_FIELD(std::optional<double>, cpu_seconds, kOptional);
  FAIRSPEED_FIELD(std::optional<double>, gpu_seconds, kOptional);
  FAIRSPEED_FIELD(std::string, note, kOptional);
};

/// One GPU program on one case, against the best CPU program.
struct ProgramLadder {
  FAIRSPEED_RECORD(ProgramLadder);
  FAIRSPEED_FIELD(std::string, workload, kRequired);
  FAIRSPEED_FIELD(Params, params, kRequired);
  FAIRSPEED_FIELD(std::string, gpu, kRequired);
  FAIRSPEED_FIELD(std::vector<ProgramRung>, rungs, kRequired);
  FAIRSPEED_FIELD(std::string, summary, kRequired);  ///< The same in whole sentences.
};

struct Programs {
  FAIRSPEED_RECORD(Programs);
  FAIRSPEED_FIELD(ProgramExperiment, experiment, kRequired);
  FAIRSPEED_FIELD(std::vector<ProgramLadder>, ladders, kOptional);
};

}  // namespace fairspeed
