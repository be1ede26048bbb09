// The worker's side of a supervised run.
#pragma once

#include <functional>

#include "common/run/executor.hpp"

namespace fairspeed {

/// Answers a Supervisor's requests until it hangs up, and returns the process's exit status.
int serve_supervisor(const std::function<Registry(const Experiment&)>& make_registry);

}  // namespace fairspeed
