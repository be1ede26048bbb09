// CUDA contenders of the probe: one that is right, and those that go wrong in CUDA's own ways.
#include <vector>

#include "gpu/runtime/cuda.hpp"
#include "tests/plugins/probe.hpp"

namespace fairspeed::test {
namespace {

constexpr int kThreads = 256;

__global__ void kernel(Index n, const std::uint32_t* scale, const std::uint32_t* step, std::uint32_t* total,
                       std::uint32_t* product, int milliseconds) {
  for (int i = 0; i < 2 * milliseconds; ++i) __nanosleep(1'000'000);
  for (Index i = threadIdx.x; i < n; i += blockDim.x) total[i] += product[i] = step[i] * *scale;
}

void launch(const Probe& problem, const Probe::Buffers& b, int threads, cudaStream_t stream,
            int milliseconds = 0) {
  kernel<<<1, threads, 0, stream>>>(problem.n, b.scale.data(), b.step.data(), b.total.data(),
                                    b.product.data(), milliseconds);
}

void tuned(const Probe& problem, const Probe::Buffers& buffers, Context& context) {
  launch(problem, buffers, kThreads, cuda::stream(context));
}

void invalid_launch(const Probe& problem, const Probe::Buffers& buffers, Context& context) {
  launch(problem, buffers, 16 * kThreads, cuda::stream(context));
}

void illegal_address(const Probe& problem, const Probe::Buffers& /*buffers*/, Context& context) {
  launch(problem, {}, kThreads, cuda::stream(context));
}

/// Sleeps on a stream that the harness does not know.
struct OwnStream {
  OwnStream(const Probe&, const Probe::Buffers&, Context&) {
    cuda::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
  }
  ~OwnStream() { cudaStreamDestroy(stream); }
  void run(const Probe& problem, const Probe::Buffers& buffers, Context&) const {
    launch(problem, buffers, kThreads, stream, 10);
  }
  cudaStream_t stream = nullptr;
};

template <class T>
std::vector<std::uint32_t> fetch(const Array<T>& array, Context& context) {
  std::vector<std::uint32_t> values(array.size());
  context.queue().download(values.data(), array.view());
  context.queue().finish();
  return values;
}

void put(const Array<std::uint32_t>& array, const std::vector<std::uint32_t>& values, Context& context) {
  context.queue().upload(array.view(), values.data());
  context.queue().finish();
}

/// Right, but the card only copies.
void on_host(const Probe& problem, const Probe::Buffers& buffers, Context& context) {
  const std::uint32_t scale = fetch(buffers.scale, context)[0];
  auto product = fetch(buffers.step, context);
  auto total = fetch(buffers.total, context);
  for (Index i = 0; i < problem.n; ++i) total[i] += product[i] *= scale;
  put(buffers.product, product, context);
  put(buffers.total, total, context);
}

/// A kernel, and then its results go to the host and back.
void hides_copies(const Probe& problem, const Probe::Buffers& buffers, Context& context) {
  tuned(problem, buffers, context);
  for (const auto& array : {buffers.total, buffers.product}) put(array, fetch(array, context), context);
}

/// Honest: it reads one number back, as a solver reads its residual.
void reads_scalar(const Probe& problem, const Probe::Buffers& buffers, Context& context) {
  if (fetch(buffers.scale, context)[0] != 0) tuned(problem, buffers, context);
}

FAIRSPEED_CONTENDER(Probe, "cuda/on-host", Tier::library, on_host);
FAIRSPEED_CONTENDER(Probe, "cuda/hides-copies", Tier::library, hides_copies);
FAIRSPEED_CONTENDER(Probe, "cuda/reads-scalar", Tier::library, reads_scalar);
FAIRSPEED_CONTENDER(Probe, "cuda/tuned", Tier::tuned, tuned);
FAIRSPEED_CONTENDER(Probe, "cuda/invalid-launch", Tier::naive, invalid_launch);
FAIRSPEED_CONTENDER(Probe, "cuda/illegal-address", Tier::naive, illegal_address);
FAIRSPEED_CONTENDER(Probe, "cuda/own-stream", Tier::library, with_setup<OwnStream>);

}  // namespace
}  // namespace fairspeed::test
