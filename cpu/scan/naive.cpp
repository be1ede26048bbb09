// The textbook loop on one core. On all of them: sum each piece, scan those sums, then scan each piece.
#include <numeric>
#include <vector>

#include "common/core/typed_contender.hpp"
#include "cpu/scan/running_sum.hpp"
#include "workloads/scan/scan.hpp"

namespace fairspeed::scan {
namespace {

constexpr Index kGrain = 1 << 16;

void naive(const Scan& problem, const Scan::Buffers& buffers, Context& /*context*/) {
  Scan::Elements::with(problem.element(), [&]<class T>(T) {
    running_sum(buffers.x.as<T>().data(), buffers.sums.as<T>().data(), 0, problem.n, 0);
  });
}

void threaded(const Scan& problem, const Scan::Buffers& buffers, Context& /*context*/) {
  Scan::Elements::with(problem.element(), [&]<class T>(T) {
    const T* x = buffers.x.as<T>().data();
    T* sums = buffers.sums.as<T>().data();
    std::vector<Total<T>> before(ceil_div(problem.n, kGrain) + 1);
    parallel_for(problem.n, kGrain, [&](Index begin, Index end) {
      before[begin / kGrain + 1] = std::accumulate(x + begin, x + end, Total<T>{0});
    });
    std::partial_sum(before.begin(), before.end(), before.begin());
    parallel_for(problem.n, kGrain,
                 [&](Index begin, Index end) { running_sum(x, sums, begin, end, before[begin / kGrain]); });
  });
}

FAIRSPEED_CONTENDER(Scan, "cpu/naive", Tier::naive, naive);
FAIRSPEED_CONTENDER(Scan, "cpu/threaded", Tier::threaded, threaded);

}  // namespace
}  // namespace fairspeed::scan
