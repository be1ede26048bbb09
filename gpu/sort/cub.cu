// CUB's device-wide radix sort.
#include <cub/device/device_radix_sort.cuh>
#include <cub/version.cuh>
#include <limits>
#include <string>

#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "workloads/sort/sort.hpp"

namespace fairspeed::sort {
namespace {

constexpr int kThreads = 256;

__global__ void count_up(std::uint32_t* positions, Index n) {
  const Index i = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (i < n) positions[i] = i;
}

/// CUB orders NaNs by their bits, and puts the negative ones first.
template <class Key>
__global__ void unify_nans(const Key* keys, Key* unified, Index n) {
  const Index i = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (i < n) unified[i] = isnan(keys[i]) ? std::numeric_limits<Key>::quiet_NaN() : keys[i];
}

template <class Key>
class Cub {
 public:
  Cub(const Sort& problem, const Sort::Buffers& constants, Context& context) {
    context.uses_library("cub", std::to_string(CUB_MAJOR_VERSION) + "." + std::to_string(CUB_MINOR_VERSION) +
                                    "." + std::to_string(CUB_SUBMINOR_VERSION));
    if (problem.payload == "index") {
      positions_ = context.allocate<std::uint32_t>(problem.n);
      count_up<<<ceil_div(problem.n, kThreads), kThreads, 0, cuda::stream(context)>>>(positions_.data(),
                                                                                      problem.n);
    }
    if (problem.has_nan) unified_ = context.allocate<Key>(problem.n);
    storage_ =
        context.allocate<std::byte>(call(problem, constants.input<Key>(), constants.output<Key>(), context));
  }

  void run(const Sort& problem, const Sort::Buffers& buffers, Context& context) const {
    Source<Key> from = buffers.input<Key>();
    if (from.payload == nullptr) from.payload = positions_.data();
    if constexpr (std::is_floating_point_v<Key>) {
      if (problem.has_nan) {
        unify_nans<<<ceil_div(problem.n, kThreads), kThreads, 0, cuda::stream(context)>>>(
            from.keys, unified_.data(), problem.n);
        from.keys = unified_.data();
      }
    }
    call(problem, from, buffers.output<Key>(), context);
  }

 private:
  /// While there is no storage, CUB only works out how many bytes it needs, which this returns.
  Index call(const Sort& problem, Source<Key> from, Target<Key> to, const Context& context) const {
    constexpr int kKeyBits = 8 * sizeof(Key);
    // A 32-bit count selects the kernels with 32-bit offsets.
    const auto n = static_cast<std::uint32_t>(problem.n);
    auto bytes = static_cast<std::size_t>(storage_.size());
    const cudaStream_t stream = cuda::stream(context);
    cuda::check(problem.has_payload()
                    ? cub::DeviceRadixSort::SortPairs(storage_.data(), bytes, from.keys, to.keys,
                                                      from.payload, to.payload, n, 0, kKeyBits, stream)
                    : cub::DeviceRadixSort::SortKeys(storage_.data(), bytes, from.keys, to.keys, n, 0,
                                                     kKeyBits, stream),
                "cub::DeviceRadixSort");
    return static_cast<Index>(bytes);
  }

  Scratch<std::uint32_t> positions_;  ///< The payloads of an argsort, which cost CUB no time to make.
  Scratch<Key> unified_;
  Scratch<std::byte> storage_;
};

FAIRSPEED_CONTENDER(Sort, "cuda/cub", Tier::library, for_types<Cub, KeyTypes>);

}  // namespace
}  // namespace fairspeed::sort
