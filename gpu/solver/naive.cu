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

class Naive {
 public:
  Naive(const Solver& /*problem*/, const Solver::Buffers& constants, Context& context)
      : start_(download(constants.colour_start.data(), kMaxColours + 1, cuda::stream(context))) {}

  void run(const Solver& problem, const Solver::Buffers& buffers, Context& context) const {
    const cudaStream_t stream = cuda::stream(context);
    cuda::check(cudaMemcpyAsync(buffers.solved.data(), buffers.velocity.data(), buffers.solved.view().bytes(),
                                cudaMemcpyDeviceToDevice, stream),
                "cudaMemcpyAsync");
    cuda::check(cudaMemsetAsync(buffers.impulse.data(), 0, buffers.impulse.view().bytes(), stream),
                "cudaMemsetAsync");
    const InPlace solve(problem, buffers);
    const int colours = count_colours(start_.data());
    for (Index iteration = 0; iteration < problem.iterations; ++iteration) {
      for (int c = 0; c < colours; ++c) {
        visit_each<<<ceil_div(start_[c + 1] - start_[c], kThreads), kThreads, 0, stream>>>(solve, start_[c],
                                                                                           start_[c + 1]);
      }
    }
  }

 private:
  std::vector<std::int32_t> start_;
};

FAIRSPEED_CONTENDER(Solver, "cuda/naive", Tier::naive, with_setup<Naive>);

}  // namespace
}  // namespace fairspeed::solver
