// oneTBB's parallel_scan. It sums a range ahead of time only where a thread would otherwise be idle.
#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_scan.h>
#include <oneapi/tbb/version.h>

#include <functional>

#include "common/core/typed_contender.hpp"
#include "cpu/reduce/plain_sum.hpp"
#include "cpu/scan/running_sum.hpp"
#include "workloads/scan/scan.hpp"

namespace fairspeed::scan {
namespace {

/// Shorter ranges would cost more to hand out than to scan.
constexpr Index kGrain = 1 << 14;

template <class T>
struct Tbb {
  Tbb(const Scan& /*problem*/, const Scan::Buffers& /*constants*/, Context& context) {
    context.uses_library("tbb", TBB_runtime_version());
  }

  void run(const Scan& problem, const Scan::Buffers& buffers, Context& /*context*/) const {
    using Range = tbb::blocked_range<Index>;
    const T* x = buffers.x.as<T>().data();
    T* sums = buffers.sums.as<T>().data();
    const auto pass = [&](const Range& range, Total<T> total, bool is_final) {
      return is_final ? running_sum(x, sums, range.begin(), range.end(), total)
                      : total + reduce::plain_sum(x + range.begin(), range.size());
    };
    tbb::parallel_scan(Range(0, problem.n, kGrain), Total<T>{0}, pass, std::plus());
  }
};

FAIRSPEED_CONTENDER(Scan, "cpu/tbb", Tier::library, for_types<Tbb, Scan::Elements>);

}  // namespace
}  // namespace fairspeed::scan
