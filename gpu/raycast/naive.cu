// The textbook ray caster, with a thread for each pixel.
#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "workloads/raycast/kernels/ray.hpp"

namespace fairspeed::raycast {
namespace {

constexpr int kSide = 16;

__global__ void cast_each(const Scene scene) {
  const int x = blockIdx.x * kSide + threadIdx.x;
  const int y = blockIdx.y * kSide + threadIdx.y;
  if (x < scene.width && y < scene.height) scene.pixel(x, y) = cast_ray(scene, x, y);
}

void run(const Raycast& problem, const Raycast::Buffers& buffers, Context& context) {
  const dim3 grid(ceil_div(problem.width, kSide), ceil_div(problem.height, kSide));
  cast_each<<<grid, dim3(kSide, kSide), 0, cuda::stream(context)>>>(Scene(problem, buffers));
}

FAIRSPEED_CONTENDER(Raycast, "cuda/naive", Tier::naive, run);

}  // namespace
}  // namespace fairspeed::raycast
