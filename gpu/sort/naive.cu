// The textbook radix sort, with a thread for each run of keys.
#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "workloads/sort/kernels/counting_pass.hpp"
#include "workloads/sort/kernels/spare_columns.hpp"

namespace fairspeed::sort {
namespace {

constexpr int kThreads = 128;
/// A run has 256 counters of its own, so a shorter one would be mostly counters.
constexpr Index kRunKeys = 2048;

template <class Key>
__global__ void count_runs(CountingPass<Key> pass) {
  const Index run = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (run < pass.runs()) pass.count(run);
}

/// One block, with a thread for each digit.
template <class Key>
__global__ void place_digits(CountingPass<Key> pass) {
  __shared__ std::uint32_t totals[CountingPass<Key>::kDigits];
  const int digit = threadIdx.x;
  std::uint32_t total = 0;
  for (Index run = 0; run < pass.runs(); ++run) total += pass.table[run * CountingPass<Key>::kDigits + digit];
  totals[digit] = total;
  __syncthreads();
  std::uint32_t start = 0;
  for (int lower = 0; lower < digit; ++lower) start += totals[lower];
  pass.place(digit, start);
}

template <class Key>
__global__ void move_runs(CountingPass<Key> pass) {
  const Index run = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (run < pass.runs()) pass.move(run);
}

template <class Key>
class Naive {
 public:
  Naive(const Sort& problem, const Sort::Buffers& /*constants*/, Context& context)
      : spare_(problem, context),
        table_(context.allocate<std::uint32_t>(ceil_div(problem.n, kRunKeys) * CountingPass<Key>::kDigits)) {}

  void run(const Sort& /*problem*/, const Sort::Buffers& buffers, Context& context) const {
    const cudaStream_t stream = cuda::stream(context);
    for_each_pass<Key>(buffers, spare_.columns(), kRunKeys, table_.data(),
                       [&](const CountingPass<Key>& pass) {
                         const Index blocks = ceil_div(pass.runs(), kThreads);
                         count_runs<<<blocks, kThreads, 0, stream>>>(pass);
                         place_digits<<<1, CountingPass<Key>::kDigits, 0, stream>>>(pass);
                         move_runs<<<blocks, kThreads, 0, stream>>>(pass);
                       });
  }

 private:
  SpareColumns<WordOf<Key>> spare_;
  Scratch<std::uint32_t> table_;
};

FAIRSPEED_CONTENDER(Sort, "cuda/naive", Tier::naive, for_types<Naive, KeyTypes>);

}  // namespace
}  // namespace fairspeed::sort
