// GJK with a thread for each pair, which loops over the vertices in device memory.
#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "workloads/gjk/kernels/scalar.hpp"

namespace fairspeed::gjk {
namespace {

constexpr int kThreads = 128;

__global__ void solve_each(const Batch batch) {
  const Index pair = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (pair < batch.pairs) scalar::solve_by_scanning(batch, pair);
}

void run(const Gjk& problem, const Gjk::Buffers& buffers, Context& context) {
  solve_each<<<ceil_div(problem.pairs, kThreads), kThreads, 0, cuda::stream(context)>>>({problem, buffers});
}

FAIRSPEED_CONTENDER(Gjk, "cuda/naive", Tier::naive, run);

}  // namespace
}  // namespace fairspeed::gjk
