// CPU contenders of the probe that give right answers without doing all the work on the clock, and honest
// ones that look a little like them.
#include <optional>

#include "common/core/stopwatch.hpp"
#include "tests/plugins/probe.hpp"

namespace fairspeed::test {
namespace {

using Buffers = Probe::Buffers;

/// Like a race.
void sometimes_wrong(const Probe& problem, const Buffers& buffers, Context& context) {
  static int calls = 0;
  solve(problem, buffers, context);
  if (++calls == 4) buffers.product[problem.n / 3] += 1;
}

struct InBackground {
  InBackground(const Probe&, const Buffers&, Context&) {}
  void run(const Probe& problem, const Buffers& buffers, Context& context) {
    worker = std::jthread([&problem, buffers, &context] {
      sleep(0.002);
      solve(problem, buffers, context);
    });
  }
  std::jthread worker;
};

/// Works in `wake`, on the buffers of its last call, and on the clock only copies the answer.
struct InWake {
  InWake(const Probe&, const Buffers&, Context&) {}
  void wake() {
    if (!held) return;
    products.clear();
    for (const std::uint32_t step : held->step) products.push_back(step * held->scale[0]);
  }
  void run(const Probe& problem, const Buffers& buffers, Context&) {
    if (!std::exchange(held, buffers)) wake();
    for (Index i = 0; i < problem.n; ++i) buffers.total[i] += buffers.product[i] = products[i];
  }
  std::optional<Buffers> held;
  std::vector<std::uint32_t> products;
};

/// Slow once, as a JIT or an autotuner is.
void learns(const Probe& problem, const Buffers& buffers, Context& context) {
  static int calls = 0;
  if (++calls <= 2) sleep(0.05);
  solve(problem, buffers, context);
}

void keep_busy(double seconds) {
  for (const Stopwatch clock; clock.seconds() < seconds;) {
  }
}

void one_core(const Probe& problem, const Buffers& buffers, Context& context) {
  keep_busy(0.02);
  solve(problem, buffers, context);
}

FAIRSPEED_CONTENDER(Probe, "cpu/sometimes-wrong", Tier::library, sometimes_wrong);
FAIRSPEED_CONTENDER(Probe, "cpu/in-background", Tier::library, with_setup<InBackground>);
FAIRSPEED_CONTENDER(Probe, "cpu/in-wake", Tier::library, with_setup<InWake>);
FAIRSPEED_CONTENDER(Probe, "cpu/learns", Tier::library, learns);
FAIRSPEED_CONTENDER(Probe, "cpu/one-core", Tier::library, one_core);

}  // namespace
}  // namespace fairspeed::test
