// Cuts each head into tasks of some queries against a part of the keys, and merges the parts. The scores
// never leave the caches. prefill-inl.hpp takes the tasks of many queries, and decode-inl.hpp those of few.
#include <algorithm>
#include <array>
#include <cmath>

#include "common/core/typed_contender.hpp"
#include "cpu/attention/task.hpp"
#include "workloads/attention/attention.hpp"

// foreach_target.h includes this file again for each SIMD target, and must come before highway.h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/attention/tuned.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/attention/decode-inl.hpp"
#include "cpu/attention/prefill-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::attention::HWY_NAMESPACE {
namespace {

Kernel choose_kernel(Index queries, Index dim) {
  if (queries <= Decoder::kMostQueries) return Decoder::describe();
  return simd::with_unit<BFloat16, simd::Reused::right>(
      true, [&]<class Unit>(Unit) { return Prefiller<Unit>::describe(dim); });
}

}  // namespace
}  // namespace fairspeed::attention::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairspeed::attention {
namespace {

HWY_EXPORT(choose_kernel);

/// Multiply-adds that a thread takes at a time, at least.
constexpr Index kGrain = 1 << 17;

void merge(const Heads& all, const Parts& parts, Index row) {
  const std::span weighings(parts.weighings + parts.slot(row, 0), parts.count);
  const float top = std::ranges::max(weighings, {}, &Weighing::top).top;
  std::array<float, kMostDim> sums{};
  float total = 0;
  for (Index part = 0; part < parts.count; ++part) {
    const float weight = std::exp2(weighings[part].top - top);
    total += weight * weighings[part].total;
    for (Index c = 0; c < all.dim; ++c) sums[c] += weight * parts.sums[parts.slot(row, part) * all.dim + c];
  }
  for (Index c = 0; c < all.dim; ++c) all.out[row * all.dim + c] = narrow(sums[c] / total);
}

class Tuned {
 public:
  Tuned(const Attention& problem, const Attention::Buffers& /*constants*/, Context& context)
      : kernel_(HWY_DYNAMIC_DISPATCH(choose_kernel)(problem.queries, problem.dim)),
        task_queries_(choose_task_queries(problem, context.threads())),
        parts_(cut_keys(problem.keys, kernel_.step_keys,
                        problem.heads * ceil_div(problem.queries, task_queries_), context.threads(), 1)),
        store_(context, parts_, problem.heads * problem.queries, problem.dim),
        scratch_(context.allocate<float>(context.threads() * kernel_.scratch_floats)) {}

  void run(const Attention& problem, const Attention::Buffers& buffers, Context& /*context*/) const {
    const Heads all = problem.bind(buffers);
    const Index blocks = ceil_div(all.queries, task_queries_);
    const Index grain = ceil_div(kGrain, task_queries_ * std::min(parts_.keys, all.keys) * all.dim);
    parallel_for(blocks * all.count * parts_.count, grain, [&](Index begin, Index end) {
      for (Index number = begin; number < end; ++number) {
        // In a causal case the last queries take longest, so those of all heads go first.
        const Index layer = number / parts_.count;
        const Index head = all.causal ? layer % all.count : layer / blocks;
        const Index first_query =
            (all.causal ? blocks - 1 - layer / all.count : layer % blocks) * task_queries_;
        kernel_.attend({all.head(head), head, first_query, std::min(task_queries_, all.queries - first_query),
                        number % parts_.count * parts_.keys, parts_,
                        scratch_.data() + thread_slot() * kernel_.scratch_floats});
      }
    });
    if (parts_.count == 1) return;
    parallel_for(all.count * all.queries, ceil_div(kGrain / 4, parts_.count * all.dim),
                 [&](Index begin, Index end) {
                   for (Index row = begin; row < end; ++row) merge(all, parts_, row);
                 });
  }

 private:
  /// Larger tasks pack each key fewer times, and smaller ones leave the threads less uneven.
  Index choose_task_queries(const Attention& problem, Index threads) const {
    constexpr double kStraggle = 0.5;
    // Long rows of keys can be cut instead.
    const Index most_parts = std::max<Index>(problem.keys / (8 * kernel_.step_keys), 1);
    Index best = 0;
    double least = INFINITY;
    for (Index size = kernel_.query_multiple; size <= kernel_.most_queries; size += kernel_.query_multiple) {
      const Index blocks = ceil_div(problem.queries, size);
      const Index even =
          std::min(round_up(ceil_div(problem.queries, blocks), kernel_.query_multiple), problem.queries);
      const auto waves = static_cast<double>(ceil_div(problem.heads * blocks * most_parts, threads));
      const double time = (waves + kStraggle) * (static_cast<double>(even) + kernel_.queries_per_key);
      if (time >= least) continue;
      least = time;
      best = even;
    }
    return best;
  }

  Kernel kernel_;
  Index task_queries_;
  Parts parts_;
  PartStore store_;
  Scratch<float> scratch_;
};

FAIRSPEED_CONTENDER(Attention, "cpu/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::attention
#endif  // HWY_ONCE
