// CPU contenders of the probe that misbehave, or that watch how the harness treats them.
#include <atomic>
#include <cstdio>
#include <map>

#include "common/core/stopwatch.hpp"
#include "tests/plugins/probe.hpp"

namespace fairspeed::test {
namespace {

using Buffers = Probe::Buffers;

void aborts(const Probe&, const Buffers&, Context&) { std::abort(); }
void hangs(const Probe&, const Buffers&, Context&) { sleep(1e6); }
void throws(const Probe&, const Buffers&, Context&) { throw std::runtime_error("no luck"); }

void scribbles(const Probe& problem, const Buffers& buffers, Context& context) {
  solve(problem, buffers, context);
  writable(buffers.step)[0] += 1;
}

void chatters(const Probe& problem, const Buffers& buffers, Context& context) {
  std::puts("chatter");
  solve(problem, buffers, context);
}

void sleeps(const Probe& problem, const Buffers& buffers, Context& context) {
  parallel_for(context.threads(), [](Index) { sleep(0.02); });
  solve(problem, buffers, context);
}

struct Missing {
  Missing(const Probe&, const Buffers&, Context&) { throw Skipped("install it"); }
  void run(const Probe&, const Buffers&, Context&) {}
};

struct FirstCallOnly {
  FirstCallOnly(const Probe&, const Buffers&, Context&) {}
  void run(const Probe& problem, const Buffers& buffers, Context& context) {
    if (!std::exchange(called, true)) solve(problem, buffers, context);
  }
  bool called = false;
};

/// Fails if set-up can see more than the constants, or if a call starts from data that an earlier one has
/// written.
struct Recorder {
  Recorder(const Probe&, const Buffers& constants, Context&) {
    if (constants.scale[0] != 3) throw std::runtime_error("set-up lacks the constants");
    if (constants.step.data() != nullptr) throw std::runtime_error("set-up sees the inputs");
  }
  void run(const Probe& problem, const Buffers& buffers, Context& context) {
    const std::vector<std::uint32_t> given(buffers.total.begin(), buffers.total.end());
    if (given != first.try_emplace(buffers.step[0], given).first->second)
      throw std::runtime_error("inout data was not restored");
    if (buffers.product[0] != 0xffffffff) throw std::runtime_error("the output was not poisoned");
    solve(problem, buffers, context);
  }
  std::map<std::uint32_t, std::vector<std::uint32_t>> first;  ///< By the set of inputs.
};

std::atomic<bool> spinning = false;

/// Like an OpenMP pool, its thread spins for a while after the work is done.
struct Spinner {
  Spinner(const Probe&, const Buffers&, Context&) {}
  void wake() {}
  void run(const Probe& problem, const Buffers& buffers, Context& context) {
    solve(problem, buffers, context);
    pool = {};
    spinning = true;
    pool = std::jthread([] {
      for (const Stopwatch clock; clock.seconds() < 0.02;) {
      }
      spinning = false;
    });
  }
  std::jthread pool;
};

void after_spinner(const Probe& problem, const Buffers& buffers, Context& context) {
  if (spinning) throw std::runtime_error("another pool is still spinning");
  solve(problem, buffers, context);
}

FAIRSPEED_CONTENDER(Probe, "cpu/aborts", Tier::library, aborts);
FAIRSPEED_CONTENDER(Probe, "cpu/hangs", Tier::library, hangs);
FAIRSPEED_CONTENDER(Probe, "cpu/throws", Tier::library, throws);
FAIRSPEED_CONTENDER(Probe, "cpu/scribbles", Tier::library, scribbles);
FAIRSPEED_CONTENDER(Probe, "cpu/chatters", Tier::library, chatters);
FAIRSPEED_CONTENDER(Probe, "cpu/sleeps", Tier::library, sleeps);
FAIRSPEED_CONTENDER(Probe, "cpu/missing", Tier::library, with_setup<Missing>);
FAIRSPEED_CONTENDER(Probe, "cpu/first-call-only", Tier::library, with_setup<FirstCallOnly>);
FAIRSPEED_CONTENDER(Probe, "cpu/recorder", Tier::library, with_setup<Recorder>);
FAIRSPEED_CONTENDER(Probe, "cpu/spinner", Tier::library, with_setup<Spinner>);
FAIRSPEED_CONTENDER(Probe, "cpu/after-spinner", Tier::library, after_spinner);
FAIRSPEED_CONTENDER(Probe, "cpu/$(touch x) <b>_%\n\x1b[31m", Tier::library, solve);

}  // namespace
}  // namespace fairspeed::test
