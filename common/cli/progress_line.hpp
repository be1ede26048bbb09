#pragma once

#include <optional>

#include "common/core/stopwatch.hpp"
#include "common/run/run.hpp"

namespace fairspeed::cli {

/// Progress and the time left, on standard error: one changing line on a terminal, and in a log a line for
/// each case and for each ten seconds.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void show(const Progress& progress);

 private:
  std::string time_left(const Progress& progress);

  bool terminal_;
  std::optional<Stopwatch> since_first_case_;
  Stopwatch since_shown_;
  std::optional<std::string> shown_title_;
};

}  // namespace fairspeed::cli
