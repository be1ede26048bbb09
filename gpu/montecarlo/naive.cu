// The CPU's textbook path in each thread, with the math library's functions.
#include "gpu/montecarlo/blocks.cuh"

namespace fairspeed::montecarlo {
namespace {

struct Textbook {
  Walk walk;

  __device__ auto start(Key key) const {
    return [this, key](std::uint32_t path) { return follow_path(walk, key, path); };
  }
};

void run(const MonteCarlo& problem, const MonteCarlo::Buffers& buffers, Context& context) {
  launch(Textbook{Walk::in_base_e(problem)}, problem, buffers, context);
}

FAIRSPEED_CONTENDER(MonteCarlo, "cuda/naive", Tier::naive, run);

}  // namespace
}  // namespace fairspeed::montecarlo
