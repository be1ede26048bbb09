// The textbook solver: contact by contact on one core, and colour by colour on all of them.
#include <algorithm>

#include "common/core/typed_contender.hpp"
#include "workloads/solver/kernels/relax.hpp"

namespace fairspeed::solver {
namespace {

constexpr Index kGrain = 512;

void naive(const Solver& problem, const Solver::Buffers& buffers, Context& /*context*/) {
  std::ranges::copy(buffers.velocity, buffers.solved.begin());
  std::ranges::fill(buffers.impulse, 0.0f);
  const InPlace solve(problem, buffers);
  for (Index iteration = 0; iteration < problem.iterations; ++iteration) {
    for (Index i = 0; i < problem.contacts; ++i) solve.visit(i);
  }
}

void threaded(const Solver& problem, const Solver::Buffers& buffers, Context& /*context*/) {
  constexpr Index kCopyGrain = 1 << 14;
  parallel_for(buffers.solved.size(), kCopyGrain, [&](Index begin, Index end) {
    std::copy_n(&buffers.velocity[begin], end - begin, &buffers.solved[begin]);
  });
  parallel_for(buffers.impulse.size(), kCopyGrain,
               [&](Index begin, Index end) { std::fill_n(&buffers.impulse[begin], end - begin, 0.0f); });
  const InPlace solve(problem, buffers);
  for (Index iteration = 0; iteration < problem.iterations; ++iteration) {
    for (int colour = 0; colour < kMaxColours; ++colour) {
      const Index first = buffers.colour_start[colour];
      parallel_for(buffers.colour_start[colour + 1] - first, kGrain, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) solve.visit(first + i);
      });
    }
  }
}

FAIRSPEED_CONTENDER(Solver, "cpu/naive", Tier::naive, naive);
FAIRSPEED_CONTENDER(Solver, "cpu/threaded", Tier::threaded, threaded);

}  // namespace
}  // namespace fairspeed::solver
