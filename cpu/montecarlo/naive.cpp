// One path at a time with the C library's functions, on one core and on all of them.
#include <algorithm>

#include "common/core/typed_contender.hpp"
#include "workloads/montecarlo/kernels/path.hpp"

namespace fairspeed::montecarlo {
namespace {

void price_block(const MonteCarlo& problem, const MonteCarlo::Buffers& buffers, Index block) {
  const Walk walk = Walk::in_base_e(problem);
  double european = 0;
  double asian = 0;
  for (Index path = block * kBlockPaths; path < std::min((block + 1) * kBlockPaths, problem.paths); ++path) {
    const Payoffs payoffs =
        follow_path(walk, {buffers.key[0], buffers.key[1]}, static_cast<std::uint32_t>(path));
    european += payoffs.european;
    asian += payoffs.asian;
  }
  buffers.european[block] = static_cast<float>(european);
  buffers.asian[block] = static_cast<float>(asian);
}

void naive(const MonteCarlo& problem, const MonteCarlo::Buffers& buffers, Context& /*context*/) {
  for (Index block = 0; block < problem.blocks(); ++block) price_block(problem, buffers, block);
}

void threaded(const MonteCarlo& problem, const MonteCarlo::Buffers& buffers, Context& /*context*/) {
  parallel_for(problem.blocks(), [&](Index block) { price_block(problem, buffers, block); });
}

FAIRSPEED_CONTENDER(MonteCarlo, "cpu/naive", Tier::naive, naive);
FAIRSPEED_CONTENDER(MonteCarlo, "cpu/threaded", Tier::threaded, threaded);

}  // namespace
}  // namespace fairspeed::montecarlo
