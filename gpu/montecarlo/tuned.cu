// A path lives in registers, and each of its special functions is one instruction of the hardware's own. Four
// steps need twelve of those, and it takes a warp eight cycles for each. Philox's products keep the
// multiply-add units almost as busy, so those of its first two rounds are done once for a path or once for a
// block.
#include "gpu/montecarlo/blocks.cuh"

namespace fairspeed::montecarlo {
namespace {

/// `spread` times sqrt(-log2 u). The approximate logarithm may have either sign where u is nearly 1.
__device__ float radius(std::uint32_t word, float spread) {
  float logarithm;
  float root;
  asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(logarithm) : "f"(uniform(word)));
  asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(fabsf(logarithm * (spread * spread))));
  return root;
}

/// 2 pi turn / 2^32. As a signed number it is within pi of 0, where the hardware is most accurate.
__device__ float angle(std::uint32_t turn) {
  return static_cast<float>(static_cast<std::int32_t>(turn)) * (std::numbers::pi_v<float> * 0x1p-31f);
}

struct Hardware {
  GroupedWalk walk;
  std::uint32_t groups;

  __device__ auto start(Key key) const {
    // The first two words of each group's part. The third is one narrow product.
    extern __shared__ uint2 parts[];
    for (std::uint32_t group = threadIdx.x; group < groups; group += kThreads) {
      const Words part = group_part(key, group);
      parts[group] = {part[0], part[1]};
    }
    __syncthreads();
    return [this, key](std::uint32_t path) {
      const Words once = philox({0, 0, path, 0}, key, 0, 1);
      const Words own = philox({once[0], once[1], 0, 0}, key, 1, 2);
      return walk.follow([&](std::uint32_t group) {
        const uint2 part = parts[group];
        const Words words =
            philox({own[0] ^ part.x, part.y, own[2] ^ group_part(key, group)[2], own[3]}, key, 2);
        const float first = angle(words[1]);
        const float second = angle(words[3]);
        return Moves{{radius(words[0], walk.spread), radius(words[2], walk.spread)},
                     {__sinf(first), __cosf(first), __sinf(second), __cosf(second)}};
      });
    };
  }
};

void run(const MonteCarlo& problem, const MonteCarlo::Buffers& buffers, Context& context) {
  const auto groups = static_cast<std::uint32_t>(ceil_div(problem.steps, kGroupSteps));
  launch(Hardware{GroupedWalk(Walk::all_in_base_2(problem)), groups}, problem, buffers, context,
         groups * sizeof(uint2));
}

FAIRSPEED_CONTENDER(MonteCarlo, "cuda/tuned", Tier::tuned, run);

}  // namespace
}  // namespace fairspeed::montecarlo
