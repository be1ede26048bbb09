// CUB's DeviceScan::InclusiveSum.
#include <cub/device/device_scan.cuh>

#include "common/core/typed_contender.hpp"
#include "gpu/reduce/cub_call.cuh"
#include "workloads/scan/scan.hpp"

namespace fairspeed::scan {
namespace {

struct InclusiveSum {
  static constexpr int kLongCountsSince = 200800;
  static cudaError_t call(void* work, std::size_t& size, auto... rest) {
    return cub::DeviceScan::InclusiveSum(work, size, rest...);
  }
};

template <class T>
class Cub {
 public:
  Cub(const Scan& problem, const Scan::Buffers& /*constants*/, Context& context)
      : scan_(problem.n, context) {}

  void run(const Scan& /*problem*/, const Scan::Buffers& buffers, Context& context) const {
    scan_(buffers.x.as<T>().data(), buffers.sums.as<T>().data(), context);
  }

 private:
  reduce::CubCall<InclusiveSum, T> scan_;
};

FAIRSPEED_CONTENDER(Scan, "cuda/cub", Tier::library, for_types<Cub, Scan::Elements>);

}  // namespace
}  // namespace fairspeed::scan
