// Running a library's serial plans on our threads, each on its own rows. Where every thread has a row, that
// is as fast as the library's own threads on short rows, and faster on long ones.
#pragma once

#include <algorithm>

#include "common/core/contender.hpp"
#include "workloads/fft/fft.hpp"

namespace fairspeed::fft {

inline bool has_row_for_each_thread(const Fft& problem, const Context& context) {
  return problem.batch >= context.threads();
}

/// Enough short rows to hide the cost of a call.
inline Index rows_per_call(const Fft& problem, const Context& context) {
  return std::min(ceil_div(1 << 12, problem.n), std::max<Index>(problem.batch / context.threads(), 1));
}

/// Calls `call(count, in, out)` in parallel, for `rows` rows at a time and once for any that are left over.
template <class Call>
void for_each_call(const Fft& problem, const Fft::Buffers& buffers, Index rows, const Call& call) {
  const Index grain = std::min((1 << 17) / problem.n, problem.batch / thread_count());
  parallel_for(problem.batch, round_up(std::max<Index>(grain, 1), rows), [&](Index begin, Index end) {
    for (Index row = begin; row < end; row += rows) {
      call(std::min(rows, end - row), &buffers.signal[row * problem.n], &buffers.spectrum[row * problem.n]);
    }
  });
}

}  // namespace fairspeed::fft
