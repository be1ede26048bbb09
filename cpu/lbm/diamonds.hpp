// Cuts the rows and the steps into tiles that can each be taken through several steps on their own.
//
// The rows of a plane are cut at a few borders. Around each border lies a run of rows that widens by one on
// either side with each step, and then narrows again, while the runs between the borders do the opposite.
// Over time each run is a diamond. The diamonds of one phase need only those of earlier phases.
#pragma once

#include <algorithm>

#include "workloads/lbm/lattice.hpp"

namespace fairspeed::lbm {

/// Rows [begin, end) of every plane. They are counted on past the cube's edges, and wrap around.
struct Run {
  Index begin = 0, end = 0;

  Index size() const { return end - begin; }
  bool holds(Index y) const { return begin <= y && y < end; }
};

struct Diamonds {
  Index n, steps;
  Index height;  ///< Steps from a diamond's tip to its waist.
  Index count;   ///< In each phase.

  /// The highest diamonds whose steps hold at most `rows` rows in all, and that give every thread an equal
  /// share.
  static Diamonds fitting(Index n, Index steps, Index rows, Index threads) {
    Index height = 1;
    while (2 * (height + 1) * (height + 1) <= rows && 2 * (height + 1) * threads <= n && height < steps)
      ++height;
    const Index most = std::max<Index>(n / (2 * height), 1);
    return {n, steps, height, most < threads ? most : most / threads * threads};
  }

  Index phases() const { return ceil_div(steps, height) + 1; }
  Index first_step(Index phase) const { return std::max<Index>(phase - 1, 0) * height; }
  Index end_step(Index phase) const { return std::min((phase + 1) * height, steps); }

  Run run(Index phase, Index diamond, Index step) const {
    const Index reach = std::min(height - std::abs(step % (2 * height) - height), n / 2);
    const Index border = diamond * n / count;
    if (phase % 2 == 1) return {border - reach, border + reach};
    return {border + reach, (diamond + 1) * n / count - reach};
  }

  Index widest() const { return ceil_div(n, count); }
};

struct Plan {
  Diamonds diamonds;
  Index stride;  ///< Between the rows of a ring, each of which has a spare cell at either end.
  float omega;
  bool cached;  ///< The whole lattice fits in the threads' caches.
};

/// The planes of a direction that one step keeps for the next, which reads the direction up along z last.
constexpr Index ring_planes(int q) { return 2 + direction(q).z; }

}  // namespace fairspeed::lbm
