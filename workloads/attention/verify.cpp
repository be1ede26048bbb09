// A few rows of each head are worked out in float64, entry by entry. Every row is also checked through random
// projections: the weights that average the rows of V must average their projections alike. That needs all
// the scores, which are taken in f32, but spares the second product.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <mutex>
#include <numeric>
#include <vector>

#include "workloads/attention/attention.hpp"
#include "workloads/attention/rounding.hpp"

namespace fairspeed::attention {
namespace {

/// Of bf16, to which a contender may round each weight, and must round its answer.
constexpr double kRoundoff = BFloat16::kEpsilon / 2;
constexpr double kSumRoundoff = 0x1p-24;
/// An exponential need not be much better than what it is rounded to.
constexpr double kExponentialError = 0x1p-11;
/// Errors that are spread evenly within their bound pass this many times the bound's 2-norm with probability
/// under 1e-11. Those of generated inputs have random signs; a file's may all have one.
constexpr double kDeviations = 4;
/// Tensor cores cut their sums off, so a sum drifts by a roundoff for each term, but is allowed no more than
/// this.
constexpr double kMostDrift = 0x1p-5;
/// A contender may take any smaller weight for this one, and any smaller term for zero.
constexpr double kLeastWeight = 0x1p-100;
constexpr double kLeastTerm = 0x1p-116;
constexpr Index kSampledRows = 8;
constexpr Index kProjections = 4;
constexpr Index kBlockQueries = 64;
constexpr Index kBlockKeys = 4;

float exact(BFloat16 value) { return std::bit_cast<float>(std::uint32_t{value.bits} << 16); }

using Scores = std::array<std::array<float, kBlockQueries>, kBlockKeys>;

/// `columns` holds a block of queries, transposed.
#ifdef __x86_64__
__attribute__((target_clones("avx512f", "avx2", "default")))
#endif
void score_block(const float* columns, const float* keys, Index dim, Scores& result) {
  Scores scores{};
  for (Index c = 0; c < dim; ++c) {
    for (Index j = 0; j < kBlockKeys; ++j) {
      for (Index i = 0; i < kBlockQueries; ++i)
        scores[j][i] += keys[j * dim + c] * columns[c * kBlockQueries + i];
    }
  }
  result = scores;
}

/// Averages `Values` under a softmax, with the norm of the terms that errors are measured against.
template <class Values>
class Average {
 public:
  Average(const Values& zeros, bool generated) : sums_(zeros), sizes_(zeros), generated_(generated) {}

  /// `value(c)` and `size(c)` give the terms that the score weighs.
  template <class Real>
  void add(Real score, auto value, auto size) {
    if (score > top_) {
      const double shrink = std::exp(top_ - score);
      total_ *= shrink;
      for (double& sum : sums_) sum *= shrink;
      for (double& sum : sizes_) sum *= generated_ ? shrink * shrink : shrink;
      top_ = score;
    }
    const double weight = std::exp(score - static_cast<Real>(top_));
    total_ += weight;
    for (std::size_t c = 0; c < sums_.size(); ++c) {
      sums_[c] += weight * value(c);
      const double weighed = weight * size(c);
      sizes_[c] += generated_ ? weighed * weighed : weighed;
    }
  }

  double mean(Index c) const { return sums_[c] / total_; }
  /// Of the mean, if each weight is off by up to this share. That moves their total too.
  double bound(Index c, double weight_error) const {
    const double norm = (generated_ ? kDeviations * std::sqrt(sizes_[c]) : sizes_[c]) / total_;
    return weight_error * (norm + std::abs(mean(c)));
  }

 private:
  Values sums_;
  Values sizes_;
  bool generated_;
  double top_ = -INFINITY;
  double total_ = 0;
};

/// The finding that is furthest past its bound, among those of all threads.
class Worst {
 public:
  void offer(double difference, double bound, Index head, Index row, Index column) {
    const double share = std::isnan(difference / bound) ? INFINITY : std::abs(difference) / bound;
    if (share <= share_.load(std::memory_order_relaxed)) return;
    const std::scoped_lock lock(mutex_);
    if (share <= share_) return;
    share_ = share;
    detail_ = column < 0
                  ? fmt::format("row {} of head {} is not the weighted average of its values", row, head)
                  : fmt::format("out[{}, {}, {}] is off by {:.3g}", head, row, column, difference);
  }

  Check check() const {
    constexpr double kUsualBound = kDeviations * kRoundoff;
    return {std::isinf(share_) ? NAN : share_ * kUsualBound, kUsualBound, detail_};
  }

 private:
  std::mutex mutex_;
  std::atomic<double> share_ = 0;
  std::string detail_;
};

class HeadVerifier {
 public:
  HeadVerifier(const Heads& all, Index number, bool generated, Worst& worst)
      : h_(all.head(number)),
        number_(number),
        generated_(generated),
        worst_(worst),
        scale_(1 / std::sqrt(h_.dim)),
        key_length_(longest_row(h_.k, h_.keys, h_.dim)),
        // Generated values are too small for the least weight to matter.
        underflow_(h_.keys *
                   (kLeastTerm + kLeastWeight * (generated ? 1 : longest_row(h_.v, h_.keys, h_.dim)))) {}

  void check() {
    const Index samples = std::min(h_.queries, kSampledRows);
    parallel_for(samples, [&](Index i) { check_row(sampled_row(i)); });
    if (samples == h_.queries) return;
    project_values();
    parallel_for(h_.queries, kBlockQueries, [&](Index begin, Index end) { check_projections(begin, end); });
  }

 private:
  using Projected = std::array<double, kProjections>;

  Index sampled_row(Index i) const {
    if (h_.queries <= kSampledRows || i == 0) return i;
    return i == 1 ? h_.queries - 1 : Random(number_).below(i, h_.queries);
  }

  double weight_error(Index row) const {
    const double drift = static_cast<double>(h_.keys_seen(row)) * kSumRoundoff * (generated_ ? 1 : 3);
    return kRoundoff + kExponentialError + std::min(drift, kMostDrift) +
           std::expm1(score_error(longest_row(h_.q + row * h_.dim, 1, h_.dim), key_length_, h_.dim));
  }

  void check_row(Index row) const {
    const BFloat16* const query = h_.q + row * h_.dim;
    Average average(std::vector<double>(h_.dim), generated_);
    for (Index j = 0; j < h_.keys_seen(row); ++j) {
      const double score =
          std::transform_reduce(query, query + h_.dim, h_.k + j * h_.dim, 0.0, std::plus(),
                                [](BFloat16 a, BFloat16 b) { return double{exact(a)} * exact(b); });
      const auto value = [v = h_.v + j * h_.dim](Index c) { return exact(v[c]); };
      average.add(score * scale_, value, [&](Index c) { return std::abs(value(c)); });
    }
    const double error = weight_error(row);
    for (Index c = 0; c < h_.dim; ++c) {
      const double found = exact(h_.out[row * h_.dim + c]);
      worst_.offer(found - average.mean(c),
                   average.bound(c, error) + kRoundoff * std::abs(found) + underflow_, number_, row, c);
    }
  }

  struct Projection {
    Projected value{};
    Projected size{};  ///< Before its terms cancel.
  };

  /// Each column joins one projection, with a random sign and a size near 1.
  Projection project(const BFloat16* row, bool in_squares) const {
    Projection projection;
    for (Index c = 0; c < h_.dim; ++c) {
      const double term = factors_[c] * exact(row[c]);
      projection.value[c % kProjections] += term;
      projection.size[c % kProjections] += in_squares ? term * term : std::abs(term);
    }
    for (Index i = 0; i < kProjections && in_squares; ++i) {
      projection.size[i] = std::max(std::sqrt(projection.size[i]), std::abs(projection.value[i]));
    }
    return projection;
  }

  void project_values() {
    for (Index c = 0; c < h_.dim; ++c) {
      const double drawn = Random(number_).stream(1).uniform(c, -0.5, 0.5);
      factors_[c] = drawn + std::copysign(0.75, drawn);
    }
    projected_.resize(h_.keys);
    for (Index j = 0; j < h_.keys; ++j) projected_[j] = project(h_.v + j * h_.dim, generated_);
  }

  void check_projections(Index begin, Index end) const {
    std::vector<float> columns(h_.dim * kBlockQueries);
    for (Index row = begin; row < end; ++row) {
      for (Index c = 0; c < h_.dim; ++c)
        columns[c * kBlockQueries + row - begin] = exact(h_.q[row * h_.dim + c]);
    }
    std::vector averages(end - begin, Average(Projected{}, generated_));
    std::vector<float> keys(kBlockKeys * h_.dim);
    Scores scores;
    for (Index first = 0; first < h_.keys_seen(end - 1); first += kBlockKeys) {
      const Index last = std::min(first + kBlockKeys, h_.keys);
      std::transform(h_.k + first * h_.dim, h_.k + last * h_.dim, keys.begin(), exact);
      score_block(columns.data(), keys.data(), h_.dim, scores);
      for (Index row = begin; row < end; ++row) {
        for (Index j = first; j < std::min(last, h_.keys_seen(row)); ++j) {
          averages[row - begin].add(
              scores[j - first][row - begin] * static_cast<float>(scale_),
              [&](Index i) { return projected_[j].value[i]; },
              [&](Index i) { return projected_[j].size[i]; });
        }
      }
    }
    for (Index row = begin; row < end; ++row) {
      const Projection found = project(h_.out + row * h_.dim, false);
      const auto& average = averages[row - begin];
      const double error = weight_error(row);
      for (Index i = 0; i < kProjections; ++i) {
        const double bound = average.bound(i, error) + kRoundoff * found.size[i] + underflow_ * h_.dim;
        worst_.offer(found.value[i] - average.mean(i), bound, number_, row, -1);
      }
    }
  }

  Heads h_;
  Index number_;
  bool generated_;
  Worst& worst_;
  double scale_;
  double key_length_;
  double underflow_;
  std::array<double, kMostDim> factors_{};
  std::vector<Projection> projected_;
};

}  // namespace

double longest_row(const BFloat16* first, Index rows, Index dim) {
  double most = 0;
  for (const BFloat16* row = first; row < first + rows * dim; row += dim) {
    const auto square = [](BFloat16 value) { return double{exact(value)} * exact(value); };
    most = std::max(most, std::transform_reduce(row, row + dim, 0.0, std::plus(), square));
  }
  return std::sqrt(most);
}

double score_error(double query_length, double key_length, Index dim) {
  // Besides the sum, a score is scaled, has the greatest taken off, and is turned to base 2.
  constexpr Index kOtherRoundings = 8;
  return 2 * kSumRoundoff * static_cast<double>(dim + kOtherRoundings) * query_length * key_length /
         std::sqrt(dim);
}

Check Attention::verify(const Buffers& before, const Buffers& after) const {
  const Heads all = bind({before.q, before.k, before.v, after.out});
  Worst worst;
  parallel_for(heads, [&](Index i) { HeadVerifier(all, i, files.empty(), worst).check(); });
  return worst.check();
}

}  // namespace fairspeed::attention
