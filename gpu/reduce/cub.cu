// CUB's DeviceReduce::Sum.
#include <cub/device/device_reduce.cuh>

#include "common/core/typed_contender.hpp"
#include "gpu/reduce/cub_call.cuh"
#include "workloads/reduce/reduce.hpp"

namespace fairspeed::reduce {
namespace {

struct Sum {
  static constexpr int kLongCountsSince = 200200;
  static cudaError_t call(void* work, std::size_t& size, auto... rest) {
    return cub::DeviceReduce::Sum(work, size, rest...);
  }
};

template <class T>
class Cub {
 public:
  Cub(const Reduce& problem, const Reduce::Buffers& /*constants*/, Context& context)
      : sum_(problem.n, context) {}

  void run(const Reduce& /*problem*/, const Reduce::Buffers& buffers, Context& context) const {
    sum_(buffers.x.as<T>().data(), buffers.sum.as<T>().data(), context);
  }

 private:
  CubCall<Sum, T> sum_;
};

FAIRSPEED_CONTENDER(Reduce, "cuda/cub", Tier::library, for_types<Cub, Reduce::Elements>);

}  // namespace
}  // namespace fairspeed::reduce
