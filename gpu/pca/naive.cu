// A thread for each example writes its error, and the textbook's tree adds them up.
#include "common/core/typed_contender.hpp"
#include "gpu/reduce/tree.cuh"
#include "gpu/runtime/cuda.hpp"
#include "workloads/pca/kernels/textbook.hpp"

namespace fairspeed::pca {
namespace {

constexpr int kThreads = 256;

template <bool kTanh>
__global__ void each_error(const Network net, const float* examples, Index n, double* errors) {
  const Index example = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (example < n) errors[example] = example_error<kTanh>(net, examples + example * net.dim);
}

class Naive {
 public:
  Naive(const Pca& problem, const Pca::Buffers& /*constants*/, Context& context)
      : errors_(context.allocate<double>(problem.n)), tree_(problem.n, context) {}

  void run(const Pca& problem, const Pca::Buffers& buffers, Context& context) const {
    const auto kernel = problem.has_tanh() ? each_error<true> : each_error<false>;
    kernel<<<ceil_div(problem.n, kThreads), kThreads, 0, cuda::stream(context)>>>(
        problem.network(buffers), buffers.examples.data(), problem.n, errors_.data());
    tree_.add(errors_.data(), buffers.error.data(), context);
  }

 private:
  Scratch<double> errors_;
  reduce::TreeSum<double> tree_;
};

FAIRSPEED_CONTENDER(Pca, "cuda/naive", Tier::naive, with_setup<Naive>);

}  // namespace
}  // namespace fairspeed::pca
