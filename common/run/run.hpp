// A whole run: from an experiment to a results file.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "common/run/executor.hpp"
#include "common/run/request.hpp"

namespace fairspeed {

struct Progress {
  std::size_t done = 0;   ///< Cases finished in this run.
  std::size_t total = 0;  ///< Cases that this run has to measure.
  std::string title;      ///< The current case's; empty before the first.
  Activity activity;
};

/// May throw to stop the run, which leaves a file that can be resumed.
using Observer = std::function<void(const Progress&)>;

/// Checks everything that it can before it measures anything. Throws InputError. The request's
/// file gets each case as it ends.
/// With `earlier`, which is the same experiment's results so far, it measures only the cases that they lack.
Results run_experiment(const Registry& registry, Executor& executor, const Request& request,
                       const Observer& observe, const Results* earlier = nullptr);

}  // namespace fairspeed
