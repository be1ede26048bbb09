// A sum is limited by memory bandwidth. Threads take long pieces as they become free, and the pieces' sums
// are added in order, so the answer does not depend on which thread took which.
#include <algorithm>
#include <numeric>
#include <vector>

#include "common/core/typed_contender.hpp"
#include "workloads/reduce/reduce.hpp"

// foreach_target.h includes this file again for each SIMD target, and must come before highway.h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/reduce/tuned.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/reduce/sum-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::reduce::HWY_NAMESPACE {
namespace {

/// Long enough for the prefetchers, short enough to balance. Shorter arrays are cut finer, so that every
/// thread has work.
constexpr Index kLongestPieceBytes = 32 * kBlockBytes;

template <class T>
T add_pieces(const T* x, Index n) {
  const Index share = round_up(ceil_div(n * sizeof(T), Index{2} * thread_count()), kBlockBytes);
  const Index piece = std::min(share, kLongestPieceBytes) / sizeof(T);
  std::vector<Total<T>> sums(ceil_div(n, piece));
  parallel_for(n, piece,
               [&](Index begin, Index end) { sums[begin / piece] = sum_of(x + begin, end - begin); });
  return static_cast<T>(std::reduce(sums.begin(), sums.end()));
}

void add_all(const Reduce& problem, const Reduce::Buffers& buffers) {
  Reduce::Elements::with(problem.element(), [&]<class T>(T) {
    buffers.sum.as<T>()[0] = add_pieces(buffers.x.as<T>().data(), problem.n);
  });
}

}  // namespace
}  // namespace fairspeed::reduce::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairspeed::reduce {
namespace {

HWY_EXPORT(add_all);

void run(const Reduce& problem, const Reduce::Buffers& buffers, Context& /*context*/) {
  HWY_DYNAMIC_DISPATCH(add_all)(problem, buffers);
}

FAIRSPEED_CONTENDER(Reduce, "cpu/tuned", Tier::tuned, run);

}  // namespace
}  // namespace fairspeed::reduce
#endif  // HWY_ONCE
