#pragma once

#include <functional>
#include <vector>

#include "common/core/contender.hpp"
#include "workloads/fft/fft.hpp"

namespace fairspeed::fft {

/// Pieces of work that need nothing from one another, but all of the steps before them.
struct Step {
  Index pieces;
  Index work_bytes;  ///< The scratch memory that a piece needs.
  std::function<void(Index piece, const void* signal, void* spectrum, void* work)> run;
  /// It needs nothing of the step just before it either, so that no thread waits for that one's last pieces.
  bool overlaps = false;
};

/// The tuned kernel's way through one case. All its steps share one parallel region, since starting a region
/// takes longer than a step of a small case.
class Schedule {
 public:
  Schedule(std::vector<Step> steps, int threads, const Context& context);

  void run(const void* signal, void* spectrum) const;

 private:
  std::vector<Step> steps_;
  int threads_;
  Index work_bytes_ = 0;  ///< For each thread.
  Scratch<std::byte> work_;
};

/// For the best SIMD target of this machine. Throws Skipped unless every extent is a power of two.
Schedule plan_f32(const Fft& problem, const Context& context);
Schedule plan_f64(const Fft& problem, const Context& context);

}  // namespace fairspeed::fft
