// oneTBB's parallel_reduce.
#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_reduce.h>
#include <oneapi/tbb/version.h>

#include <functional>

#include "common/core/typed_contender.hpp"
#include "cpu/reduce/plain_sum.hpp"
#include "workloads/reduce/reduce.hpp"

namespace fairspeed::reduce {
namespace {

/// Shorter ranges would cost more to hand out than to add.
constexpr Index kGrain = 1 << 14;

template <class T>
struct Tbb {
  Tbb(const Reduce& /*problem*/, const Reduce::Buffers& /*constants*/, Context& context) {
    context.uses_library("tbb", TBB_runtime_version());
  }

  void run(const Reduce& problem, const Reduce::Buffers& buffers, Context& /*context*/) const {
    using Range = tbb::blocked_range<const T*>;
    const T* x = buffers.x.as<T>().data();
    const auto add = [](const Range& range, Total<T> sum) {
      return sum + plain_sum(range.begin(), range.size());
    };
    buffers.sum.as<T>()[0] =
        static_cast<T>(tbb::parallel_reduce(Range(x, x + problem.n, kGrain), Total<T>{0}, add, std::plus()));
  }
};

FAIRSPEED_CONTENDER(Reduce, "cpu/tbb", Tier::library, for_types<Tbb, Reduce::Elements>);

}  // namespace
}  // namespace fairspeed::reduce
