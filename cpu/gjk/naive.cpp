// GJK for one pair after another, with a scalar loop over the vertices, on one core and on all of them.
#include "common/core/typed_contender.hpp"
#include "workloads/gjk/kernels/scalar.hpp"

namespace fairspeed::gjk {
namespace {

/// Pairs times vertices in a task.
constexpr Index kGrain = 1 << 14;

void solve_range(const Batch& batch, Index begin, Index end) {
  for (Index pair = begin; pair < end; ++pair) scalar::solve_by_scanning(batch, pair);
}

void naive(const Gjk& problem, const Gjk::Buffers& buffers, Context& /*context*/) {
  solve_range({problem, buffers}, 0, problem.pairs);
}

void threaded(const Gjk& problem, const Gjk::Buffers& buffers, Context& /*context*/) {
  const Batch batch(problem, buffers);
  parallel_for(problem.pairs, ceil_div(kGrain, problem.vertices),
               [&](Index begin, Index end) { solve_range(batch, begin, end); });
}

FAIRSPEED_CONTENDER(Gjk, "cpu/naive", Tier::naive, naive);
FAIRSPEED_CONTENDER(Gjk, "cpu/threaded", Tier::threaded, threaded);

}  // namespace
}  // namespace fairspeed::gjk
