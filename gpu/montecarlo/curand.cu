// cuRAND's device interface, which is its fastest use here: no draw goes through memory. All but the draws is
// the tuned kernel's code.
#include <curand_kernel.h>

#include <string>

#include "gpu/montecarlo/blocks.cuh"

namespace fairspeed::montecarlo {
namespace {

struct LibraryPaths {
  GroupedWalk walk;

  __device__ auto start(Key key) const {
    return [this, key](std::uint32_t path) {
      curandStatePhilox4_32_10_t state;
      curand_init(std::uint64_t{key[1]} << 32 | key[0], path, 0, &state);
      return walk.follow(
          [&](std::uint32_t /*group*/) { return Moves{{walk.spread, walk.spread}, curand_normal4(&state)}; });
    };
  }
};

struct Curand {
  Curand(const MonteCarlo& /*problem*/, const MonteCarlo::Buffers& /*constants*/, Context& context) {
    context.uses_library("curand", std::to_string(CURAND_VER_MAJOR) + "." + std::to_string(CURAND_VER_MINOR) +
                                       "." + std::to_string(CURAND_VER_PATCH));
  }

  void run(const MonteCarlo& problem, const MonteCarlo::Buffers& buffers, Context& context) const {
    launch(LibraryPaths{GroupedWalk(Walk::in_base_2(problem))}, problem, buffers, context);
  }
};

FAIRSPEED_CONTENDER(MonteCarlo, "cuda/curand", Tier::library, with_setup<Curand>);

}  // namespace
}  // namespace fairspeed::montecarlo
