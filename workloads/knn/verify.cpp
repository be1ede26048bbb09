// Every reported distance is worked out again in float64, and some queries are compared with every point.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <mutex>
#include <set>
#include <vector>

#include "workloads/knn/knn.hpp"

namespace fairspeed::knn {
namespace {

/// Queries that go past the points together. At least this many are searched in full.
constexpr Index kTogether = 16;
/// More are, while that takes no more than this many subtractions.
constexpr Index kSearchBudget = Index{1} << 28;

class Verifier {
 public:
  Verifier(const Knn& problem, const Knn::Buffers& before, const Knn::Buffers& after)
      : problem_(problem), before_(before), after_(after), mean_(problem.dim), reach_(problem.queries) {
    const Index samples = std::min<Index>(problem.n, 256);
    for (Index i = 0; i < samples; ++i) {
      const float* sample = point(i * problem.n / samples);
      for (Index d = 0; d < problem.dim; ++d) mean_[d] += sample[d] / static_cast<double>(samples);
    }
  }

  Check check() {
    parallel_for(problem_.queries, kTogether, [&](Index begin, Index end) {
      for (Index query = begin; query < end; ++query) check_reported(query);
    });
    if (wrong_.empty()) search_sample();
    return {.error = static_cast<double>(wrong_.size()), .detail = detail_};
  }

 private:
  struct Distance {
    double value = 0;
    double slack = 0;  ///< How far f32 may move it.
  };

  const float* point(Index id) const { return &before_.points[id * problem_.dim]; }
  const float* coordinates(Index query) const { return &before_.queries[query * problem_.dim]; }
  std::span<const std::uint32_t> neighbours(Index query) const {
    return after_.neighbours.span().subspan(query * problem_.k, problem_.k);
  }

  /// The slack has a part for a sum of squared differences, and one for |p|^2 - 2 p.q + |q|^2, which is how
  /// libraries work. That form loses all its digits on data far from the origin, so its part is capped.
  Distance distance(Index query, Index id) const {
    constexpr double kRounding = 0x1p-24;
    constexpr double kMostOffset = 64;  // Of squared lengths from the origin, over those from the mean.
    const auto square = [](double x) { return x * x; };
    double value = 0;
    double lengths = 0;
    double centred = 0;
    for (Index d = 0; d < problem_.dim; ++d) {
      const double p = point(id)[d];
      const double q = coordinates(query)[d];
      value += square(p - q);
      lengths += square(p) + square(q);
      centred += square(p - mean_[d]) + square(q - mean_[d]);
    }
    const auto terms = static_cast<double>(problem_.dim);
    const double expanded = (8 + 4 * std::sqrt(terms)) * std::min(lengths, kMostOffset * centred);
    return {value, kRounding * ((terms + 3) * value + expanded) + terms * std::numeric_limits<float>::min()};
  }

  void reject(Index query, const std::string& why) {
    const std::scoped_lock lock(mutex_);
    wrong_.insert(query);
    if (query == *wrong_.begin()) detail_ = fmt::format("query {}: {}", query, why);
  }

  void check_reported(Index query) {
    const float* reported = &after_.distances[query * problem_.k];
    for (Index j = 0; j < problem_.k; ++j) {
      const std::uint32_t id = neighbours(query)[j];
      if (id >= problem_.n) return reject(query, fmt::format("neighbour {} is {}, which is no point", j, id));
      const auto [value, slack] = distance(query, id);
      if (!(std::abs(reported[j] - value) <= slack)) {
        return reject(
            query, fmt::format("its squared distance to point {} is {:.9g}, not {}", id, value, reported[j]));
      }
      if (j > 0 && reported[j] < reported[j - 1]) return reject(query, "its distances do not ascend");
      reach_[query] = std::max(reach_[query], value - slack);
    }
    std::vector<std::uint32_t> ids(neighbours(query).begin(), neighbours(query).end());
    std::ranges::sort(ids);
    if (const auto twice = std::ranges::adjacent_find(ids); twice != ids.end()) {
      reject(query, fmt::format("point {} is listed twice", *twice));
    }
  }

  /// The last query, and others that are evenly spread from a place that depends on the data.
  Index sampled(Index i, Index count) const {
    const Random random(std::bit_cast<std::uint32_t>(before_.queries[0]));
    const Index begin = i * problem_.queries / count;
    const Index end = (i + 1) * problem_.queries / count;
    return i + 1 == count ? end - 1 : begin + random.below(i, end - begin);
  }

  void search_sample() {
    const Index affordable = round_up(ceil_div(kSearchBudget, problem_.n * problem_.dim), kTogether);
    const Index count = std::min(problem_.queries, affordable);
    for (Index first = 0; first < count; first += kTogether) {
      std::vector<Index> group;
      for (Index i = first; i < std::min(first + kTogether, count); ++i) group.push_back(sampled(i, count));
      search(group);
    }
  }

  void search(const std::vector<Index>& group) {
    std::vector<std::array<double, kTogether>> columns(problem_.dim);
    for (std::size_t i = 0; i < group.size(); ++i) {
      for (Index d = 0; d < problem_.dim; ++d) columns[d][i] = coordinates(group[i])[d];
    }
    parallel_for(problem_.n, ceil_div(1 << 16, problem_.dim), [&](Index begin, Index end) {
      for (Index id = begin; id < end; ++id) {
        std::array<double, kTogether> sums{};
        for (Index d = 0; d < problem_.dim; ++d) {
          const double p = point(id)[d];
          for (Index i = 0; i < kTogether; ++i) sums[i] += (p - columns[d][i]) * (p - columns[d][i]);
        }
        for (std::size_t i = 0; i < group.size(); ++i) {
          if (sums[i] < reach_[group[i]]) check_listed(group[i], id);
        }
      }
    });
  }

  void check_listed(Index query, Index id) {
    if (std::ranges::count(neighbours(query), id) > 0) return;
    const auto [value, slack] = distance(query, id);
    if (value + slack >= reach_[query]) return;
    reject(query, fmt::format("point {} is missing, at a squared distance of {:.9g}", id, value));
  }

  const Knn& problem_;
  const Knn::Buffers& before_;
  const Knn::Buffers& after_;
  std::vector<double> mean_;
  std::vector<double> reach_;  ///< For each query, a distance below which every point must be listed.
  std::mutex mutex_;
  std::set<Index> wrong_;
  std::string detail_;
};

}  // namespace

Check Knn::verify(const Buffers& before, const Buffers& after) const {
  return Verifier(*this, before, after).check();
}

}  // namespace fairspeed::knn
