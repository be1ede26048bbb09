// fairspeed-worker: the process in which contenders run, so that a crash costs only that contender's rows.
#include "common/run/serve.hpp"

int main() {
  using namespace fairspeed;
  return serve_supervisor(
      [](const Experiment& experiment) { return Registry::with_builtins(experiment.plugins); });
}
