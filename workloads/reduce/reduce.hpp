// Reduction: the sum of an array. One addition for each element read, so a test of how fast memory is read.
#pragma once

#include "workloads/reduce/series.hpp"

namespace fairspeed::reduce {

struct Reduce : Series {
  static constexpr About about{.name = "reduce",
                               .summary = "Sum of an array",
                               .unit = "B/s",
                               .rate_of = RateOf::bytes,
                               .input_help = "a .npy of real numbers or integers, of any shape"};

  struct Buffers {
    Input<void> x;
    Output<void> sum;
  };

  Buffers buffers(Layout& layout) const {
    return {.x = layout.input<void>("x", {n}, element()), .sum = layout.output<void>("sum", {1}, element())};
  }

  void load(const CaseRequest& request);
  void generate(const Buffers& buffers, const Random& random) const;
  Work work() const;
  Check verify(const Buffers& before, const Buffers& after) const;
};

}  // namespace fairspeed::reduce
