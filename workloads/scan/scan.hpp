// Scan: the inclusive prefix sums of an array. Each depends on all that comes before it, yet the best code
// moves no more than a copy does.
#pragma once

#include "workloads/reduce/series.hpp"

namespace fairspeed::scan {

using reduce::Total;

struct Scan : reduce::Series {
  static constexpr About about{.name = "scan",
                               .summary = "Inclusive prefix sums of an array",
                               .unit = "B/s",
                               .rate_of = RateOf::bytes,
                               .input_help = "a .npy of real numbers or integers, taken in row-major order"};

  struct Buffers {
    Input<void> x;
    Output<void> sums;  ///< sums[i] = x[0] + ... + x[i]
  };

  Buffers buffers(Layout& layout) const {
    return {.x = layout.input<void>("x", {n}, element()),
            .sums = layout.output<void>("sums", {n}, element())};
  }

  void load(const CaseRequest& request);
  void generate(const Buffers& buffers, const Random& random) const;
  Work work() const;
  Check verify(const Buffers& before, const Buffers& after) const;
};

}  // namespace fairspeed::scan
