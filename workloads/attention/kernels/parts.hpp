// Where there are too few queries to occupy a device, the keys are cut into parts. Each part leaves a sum of
// weighted values that is not yet divided, and a second pass merges them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>

#include "common/core/contender.hpp"
#include "workloads/attention/heads.hpp"
#include "workloads/gemm/kernels/widen.hpp"

namespace fairspeed::attention {

using gemm::widen;

/// Rounds a finite value to the nearest, and a tie to the even one.
FAIRSPEED_HOST_DEVICE inline BFloat16 narrow(float value) {
  std::uint32_t bits;
  std::memcpy(&bits, &value, sizeof bits);
  BFloat16 rounded;
  rounded.bits = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  return rounded;
}

/// Turns a dot product into a power of 2.
inline float score_scale(Index dim) { return static_cast<float>(std::numbers::log2e / std::sqrt(dim)); }

/// Below every scaled score. Unlike infinity, it can be taken from itself.
inline constexpr float kNoScore = -0x1p24F;

/// A row's weights in one part are 2 to the power of their scores less `top`, and add up to `total`.
struct Weighing {
  float top;
  float total;
};

struct Parts {
  /// Rows are counted through all heads.
  FAIRSPEED_HOST_DEVICE Index slot(Index row, Index part) const { return row * count + part; }

  Index count;
  Index keys;           ///< In each but the last.
  Weighing* weighings;  ///< One for each slot.
  float* sums;          ///< A row for each slot.
};

/// Gives parts their memory, if there is more than one.
class PartStore {
 public:
  PartStore(Context& context, Parts& parts, Index rows, Index dim) {
    if (parts.count == 1) return;
    weighings_ = context.allocate<Weighing>(rows * parts.count);
    sums_ = context.allocate<float>(rows * parts.count * dim);
    parts.weighings = weighings_.data();
    parts.sums = sums_.data();
  }

 private:
  Scratch<Weighing> weighings_;
  Scratch<float> sums_;
};

/// The parts that take least time, if `places` take `tasks` for each part, in steps of `step_keys`. Starting
/// a task costs as much as `overhead` steps.
inline Parts cut_keys(Index keys, Index step_keys, Index tasks, Index places, double overhead) {
  constexpr Index kMostWaves = 4;
  const Index all_steps = ceil_div(keys, step_keys);
  Parts best{};
  double least = INFINITY;
  for (Index wanted = 1; wanted <= std::min(all_steps, ceil_div(kMostWaves * places, tasks)); ++wanted) {
    const Index steps = ceil_div(all_steps, wanted);
    const Index count = ceil_div(all_steps, steps);
    const double time =
        static_cast<double>(ceil_div(tasks * count, places)) * (static_cast<double>(steps) + overhead) +
        (count > 1 ? 2 * overhead : 0);
    if (time >= least) continue;
    least = time;
    best = {.count = count, .keys = steps * step_keys};
  }
  return best;
}

}  // namespace fairspeed::attention
