// The textbook scheme on two lattices, with a thread for each cell.
#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "workloads/lbm/kernels/textbook.hpp"

namespace fairspeed::lbm {
namespace {

constexpr int kThreads = 128;

__global__ void update_each(const float* from, float* to, int n, float omega) {
  const int in_plane = blockIdx.x * kThreads + threadIdx.x;
  if (in_plane >= n * n) return;
  const int x = in_plane % n;
  const int y = in_plane / n;
  const int z = blockIdx.y;
  float f[kDirections];
  float density = 0, jx = 0, jy = 0, jz = 0;
#pragma unroll
  for (int q = 0; q < kDirections; ++q) {
    const Direction c = direction(q);
    f[q] = from[((Index{q} * n + wrap(z - c.z, n)) * n + wrap(y - c.y, n)) * n + wrap(x - c.x, n)];
    density += f[q];
    jx += c.x * f[q];
    jy += c.y * f[q];
    jz += c.z * f[q];
  }
#pragma unroll
  for (int q = 0; q < kDirections; ++q) {
    const float goal =
        equilibrium(direction(q), weight<float>(q), density, jx / density, jy / density, jz / density);
    to[(Index{q} * n + z) * n * n + in_plane] = f[q] + omega * (goal - f[q]);
  }
}

class Naive {
 public:
  Naive(const Lbm& problem, const Lbm::Buffers& /*constants*/, Context& context)
      : spare_(context.allocate<float>(spare_size(problem))) {}

  void run(const Lbm& problem, const Lbm::Buffers& buffers, Context& context) const {
    const auto n = static_cast<int>(problem.n);
    const auto omega = static_cast<float>(problem.omega());
    const dim3 grid(ceil_div(n * n, kThreads), n);
    ping_pong(problem.steps, buffers, spare_.data(), [&](const float* from, float* to) {
      update_each<<<grid, kThreads, 0, cuda::stream(context)>>>(from, to, n, omega);
    });
  }

 private:
  Scratch<float> spare_;
};

FAIRSPEED_CONTENDER(Lbm, "cuda/naive", Tier::naive, with_setup<Naive>);

}  // namespace
}  // namespace fairspeed::lbm
