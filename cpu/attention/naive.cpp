// The definition, a query at a time: all its scores, their softmax, and the weighted sum of the values.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "common/core/typed_contender.hpp"
#include "workloads/attention/attention.hpp"
#include "workloads/attention/kernels/parts.hpp"

namespace fairspeed::attention {
namespace {

/// Multiply-adds in a task, unless one row has more.
constexpr Index kGrain = 1 << 18;

void attend(const Heads& h, Index query, std::vector<float>& scores) {
  std::array<float, kMostDim> row{};
  std::transform(h.q + query * h.dim, h.q + (query + 1) * h.dim, row.begin(),
                 [](BFloat16 x) { return widen(x); });
  const float scale = 1 / std::sqrt(static_cast<float>(h.dim));
  scores.resize(h.keys_seen(query));
  for (Index j = 0; j < std::ssize(scores); ++j) {
    // Unlike a plain loop, this may add in any order, so no term waits for the last.
    scores[j] = scale * std::transform_reduce(row.begin(), row.begin() + h.dim, h.k + j * h.dim, 0.0F,
                                              std::plus(), [](float a, BFloat16 b) { return a * widen(b); });
  }
  const float top = std::ranges::max(scores);
  float total = 0;
  row.fill(0);
  for (Index j = 0; j < std::ssize(scores); ++j) {
    const float weight = std::exp(scores[j] - top);
    total += weight;
    for (Index c = 0; c < h.dim; ++c) row[c] += weight * widen(h.v[j * h.dim + c]);
  }
  for (Index c = 0; c < h.dim; ++c) h.out[query * h.dim + c] = narrow(row[c] / total);
}

/// Rows are counted through all heads.
void attend_rows(const Heads& all, Index begin, Index end) {
  std::vector<float> scores;
  for (Index row = begin; row < end; ++row) attend(all.head(row / all.queries), row % all.queries, scores);
}

void naive(const Attention& problem, const Attention::Buffers& buffers, Context& /*context*/) {
  attend_rows(problem.bind(buffers), 0, problem.heads * problem.queries);
}

void threaded(const Attention& problem, const Attention::Buffers& buffers, Context& /*context*/) {
  parallel_for(problem.heads * problem.queries, ceil_div(kGrain, problem.keys * problem.dim),
               [&](Index begin, Index end) { attend_rows(problem.bind(buffers), begin, end); });
}

FAIRSPEED_CONTENDER(Attention, "cpu/naive", Tier::naive, naive);
FAIRSPEED_CONTENDER(Attention, "cpu/threaded", Tier::threaded, threaded);

}  // namespace
}  // namespace fairspeed::attention
