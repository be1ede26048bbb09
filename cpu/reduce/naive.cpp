// The textbook loop, on one core, and on pieces for all of them.
#include <numeric>
#include <vector>

#include "common/core/typed_contender.hpp"
#include "workloads/reduce/reduce.hpp"

namespace fairspeed::reduce {
namespace {

constexpr Index kGrain = 1 << 16;

void naive(const Reduce& problem, const Reduce::Buffers& buffers, Context& /*context*/) {
  Reduce::Elements::with(problem.element(), [&]<class T>(T) {
    const Input<T> x = buffers.x.as<T>();
    buffers.sum.as<T>()[0] = static_cast<T>(std::accumulate(x.begin(), x.end(), Total<T>{0}));
  });
}

void threaded(const Reduce& problem, const Reduce::Buffers& buffers, Context& /*context*/) {
  Reduce::Elements::with(problem.element(), [&]<class T>(T) {
    const T* x = buffers.x.as<T>().data();
    std::vector<Total<T>> pieces(ceil_div(problem.n, kGrain));
    parallel_for(problem.n, kGrain, [&](Index begin, Index end) {
      pieces[begin / kGrain] = std::accumulate(x + begin, x + end, Total<T>{0});
    });
    buffers.sum.as<T>()[0] = static_cast<T>(std::reduce(pieces.begin(), pieces.end()));
  });
}

FAIRSPEED_CONTENDER(Reduce, "cpu/naive", Tier::naive, naive);
FAIRSPEED_CONTENDER(Reduce, "cpu/threaded", Tier::threaded, threaded);

}  // namespace
}  // namespace fairspeed::reduce
