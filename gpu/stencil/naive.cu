// The textbook kernel: a launch for each step, and a thread for each cell. The caches supply the neighbours.
#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "workloads/stencil/kernels/passes.hpp"

namespace fairspeed::stencil {
namespace {

constexpr int kAcross = 64;
constexpr int kDown = 4;

template <class T>
__global__ void step(const Grid grid, const T* __restrict__ from, T* __restrict__ to) {
  const int x = blockIdx.x * kAcross + threadIdx.x;
  const int y = blockIdx.y * kDown + threadIdx.y;
  const int z = blockIdx.z;
  if (x >= grid.width || y >= grid.height) return;
  const Index i = grid.row(z, y) + x;
  const Index plane = grid.height * grid.width;
  const auto neighbour = [&](bool exists, Index offset) { return exists ? from[i + offset] : from[i]; };
  to[i] = blend(from[i], neighbour(x > 0, -1) + neighbour(x + 1 < grid.width, 1) +
                             neighbour(y > 0, -grid.width) + neighbour(y + 1 < grid.height, grid.width) +
                             neighbour(z > 0, -plane) + neighbour(z + 1 < grid.depth, plane));
}

template <class T>
class Naive {
 public:
  Naive(const Stencil& problem, const Stencil::Buffers& /*constants*/, Context& context)
      : passes_(problem, problem.steps, context) {}

  void run(const Stencil& problem, const Stencil::Buffers& buffers, Context& context) const {
    const Grid grid = problem.grid();
    const dim3 blocks(ceil_div(grid.width, kAcross), ceil_div(grid.height, kDown), grid.depth);
    passes_.run(buffers, [&](Index /*step*/, const T* from, T* to) {
      step<<<blocks, dim3(kAcross, kDown), 0, cuda::stream(context)>>>(grid, from, to);
    });
  }

 private:
  Passes<T> passes_;
};

FAIRSPEED_CONTENDER(Stencil, "cuda/naive", Tier::naive, for_types<Naive, Reals>);

}  // namespace
}  // namespace fairspeed::stencil
