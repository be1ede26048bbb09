#pragma once

#include <hwy/cache_control.h>

#include <atomic>
#include <thread>
#include <vector>

#include "common/core/parallel.hpp"

namespace fairspeed::solver {

/// Calls `work(phase, region, part)` for each triple, finishing a phase before the next starts. One parallel
/// loop spans all phases, which are too short for a loop each, and a region stays with one thread and its
/// caches.
///
/// A thread that has done its own region takes any parts that nobody has started. So it waits only for work
/// that is running, never for a thread that may not come, and a slow core holds the others up for one part.
template <class Work>
void run_phases(Index phases, int regions, int parts, Work work) {
  constexpr int kSpinsBeforeStealing = 30;
  struct alignas(128) Counter {
    std::atomic<Index> value = 0;
  };
  std::vector<Counter> started(regions);
  Counter finished;

  const auto attempt = [&](Index phase, int region) {
    std::atomic<Index>& next = started[region].value;
    Index done = 0;
    for (Index turn = next.load(std::memory_order_relaxed); turn < (phase + 1) * parts;) {
      if (!next.compare_exchange_weak(turn, turn + 1)) continue;
      work(phase, region, static_cast<int>(turn++ - phase * parts));
      ++done;
    }
    if (done > 0) finished.value += done;
  };
  const Index calls = Index{regions} * parts;
  parallel_for(regions, [&](Index home) {
    for (Index phase = 0; phase < phases; phase = finished.value / calls) {
      attempt(phase, static_cast<int>(home));
      const Index goal = (phase + 1) * calls;
      for (int spin = 0; spin < kSpinsBeforeStealing && finished.value < goal; ++spin) hwy::Pause();
      for (int k = 1; k < regions && finished.value < goal; ++k) {
        attempt(phase, static_cast<int>((home + k) % regions));
      }
      if (finished.value < goal) std::this_thread::yield();
    }
  });
}

}  // namespace fairspeed::solver
