// Thrust's transform_reduce over the examples, as in Farber's book. Its work memory is kept between calls.
#include <thrust/iterator/counting_iterator.h>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/transform_reduce.h>
#include <thrust/version.h>

#include <functional>
#include <string>

#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "workloads/pca/kernels/textbook.hpp"

namespace fairspeed::pca {
namespace {

template <bool kTanh>
struct ErrorOf {
  Network net;
  const float* examples;

  __host__ __device__ double operator()(Index example) const {
    return example_error<kTanh>(net, examples + example * net.dim);
  }
};

/// A reduction asks for one allocation, of the same size each time.
struct KeptMemory {
  using value_type = char;

  char* allocate(std::ptrdiff_t bytes) {
    if (bytes > kept.size()) kept = context->allocate<char>(bytes);
    return kept.data();
  }
  void deallocate(char* /*memory*/, std::size_t /*bytes*/) {}

  Context* context;
  Scratch<char> kept;
};

__global__ void store(double value, double* to) { *to = value; }

class Thrust {
 public:
  Thrust(const Pca& /*problem*/, const Pca::Buffers& /*constants*/, Context& context) : memory_{&context} {
    context.uses_library("thrust", std::to_string(THRUST_MAJOR_VERSION) + "." +
                                       std::to_string(THRUST_MINOR_VERSION) + "." +
                                       std::to_string(THRUST_SUBMINOR_VERSION));
  }

  void run(const Pca& problem, const Pca::Buffers& buffers, Context& context) {
    const cudaStream_t stream = cuda::stream(context);
    const thrust::counting_iterator<Index> first(0);
    const auto sum = [&](auto error_of) {
      return thrust::transform_reduce(thrust::cuda::par(memory_).on(stream), first, first + problem.n,
                                      error_of, 0.0, std::plus<double>());
    };
    const Network net = problem.network(buffers);
    const float* examples = buffers.examples.data();
    // Thrust returns the sum to the host, but the output is on the device.
    store<<<1, 1, 0, stream>>>(
        problem.has_tanh() ? sum(ErrorOf<true>{net, examples}) : sum(ErrorOf<false>{net, examples}),
        buffers.error.data());
  }

 private:
  KeptMemory memory_;
};

FAIRSPEED_CONTENDER(Pca, "cuda/thrust", Tier::library, with_setup<Thrust>);

}  // namespace
}  // namespace fairspeed::pca
