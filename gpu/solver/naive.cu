// The textbook solver: a launch for each colour of each iteration, with a thread for each contact.
#include "common/core/typed_contender.hpp"
#include "gpu/solver/download.hpp"
#include "workloads/solver/kernels/relax.hpp"

namespace fairspeed::solver {
namespace {

constexpr int kThreads = 128;

__global__ void visit_each(InPlace solve, Index begin, Index end) {
  const Index i = begin + Index{blockIdx.x} * kThreads + threadIdx.x;
  if (i < end) solve.visit(i);
}

void run(const Solver& problem, const Solver::Buffers& buffers, Context& context) {
  const cudaStream_t stream = cuda::stream(context);
  // The host sizes each launch, so it must know this frame's colours.
  const auto start = download(buffers.colour_start.data(), kMaxColours + 1, stream);
  cuda::check(cudaMemcpyAsync(buffers.solved.data(), buffers.velocity.data(), buffers.solved.view().bytes(),
                              cudaMemcpyDeviceToDevice, stream),
              "cudaMemcpyAsync");
  cuda::check(cudaMemsetAsync(buffers.impulse.data(), 0, buffers.impulse.view().bytes(), stream),
              "cudaMemsetAsync");
  const InPlace solve(problem, buffers);
  const int colours = count_colours(start.data());
  for (Index iteration = 0; iteration < problem.iterations; ++iteration) {
    for (int c = 0; c < colours; ++c) {
      visit_each<<<ceil_div(start[c + 1] - start[c], kThreads), kThreads, 0, stream>>>(solve, start[c],
                                                                                       start[c + 1]);
    }
  }
}

FAIRSPEED_CONTENDER(Solver, "cuda/naive", Tier::naive, run);

}  // namespace
}  // namespace fairspeed::solver
