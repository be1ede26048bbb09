// Running a library's serial plans on our threads, each on its own transforms. Where every thread has one,
// that is as fast as the library's own threads on short rows, and faster on long ones.
#pragma once

#include <algorithm>

#include "common/core/contender.hpp"
#include "workloads/fft/fft.hpp"

namespace fairspeed::fft {

/// From one transform to the next.
struct Distances {
  explicit Distances(const Fft& problem)
      : in(problem.rows() * problem.n),
        out(problem.rows() * problem.bins()),
        in_bytes(in * static_cast<Index>(size_of(problem.element()))),
        out_bytes(out * (problem.is_double() ? 16 : 8)) {}

  Index in, out;
  Index in_bytes, out_bytes;
};

inline bool has_transform_for_each_thread(const Fft& problem, const Context& context) {
  return problem.batch >= context.threads();
}

/// Enough short transforms to hide the cost of a call.
inline Index transforms_per_call(const Fft& problem, const Context& context) {
  return std::min(ceil_div(32 << 10, Distances(problem).in_bytes),
                  std::max<Index>(problem.batch / context.threads(), 1));
}

/// Calls `call(first, count, in, out)` in parallel, for `count` transforms at a time and once for any that
/// are left over.
template <class Call>
void for_each_call(const Fft::Buffers& buffers, const Distances& distances, Index count, const Call& call) {
  const Index batch = buffers.signal.shape()[0];
  const auto* in = reinterpret_cast<const std::byte*>(buffers.signal.data());
  auto* out = reinterpret_cast<std::byte*>(buffers.spectrum.data());
  const Index grain = std::min((1 << 20) / distances.in_bytes, batch / thread_count());
  parallel_for(batch, round_up(std::max<Index>(grain, 1), count), [&](Index begin, Index end) {
    for (Index i = begin; i < end; i += count) {
      call(i, std::min(count, end - i), in + i * distances.in_bytes, out + i * distances.out_bytes);
    }
  });
}

}  // namespace fairspeed::fft
