#include "common/stats/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <vector>

#include "common/core/random.hpp"

namespace fairspeed {
namespace {

constexpr double kNormalQuantile = 1.959964;
// For normal samples: the standard deviation over the median absolute deviation, and the standard error of
// the median over that of the mean.
constexpr double kDeviationsPerMad = 1.482602;
constexpr double kMedianInefficiency = 1.253314;
// Enough resamples are drawn to leave this many beyond each end of an interval.
constexpr double kResamplesInTail = 25;
constexpr double kMostResamples = 20000;

/// A row's samples, one span for each process.
using Processes = std::vector<std::span<const double>>;

Processes by_process(Samples samples) {
  const auto& counts = samples.process_samples;
  if (std::accumulate(counts.begin(), counts.end(), Index{0}) != std::ssize(samples.seconds) ||
      std::ranges::any_of(counts, [](int count) { return count < 0; })) {
    return {samples.seconds};
  }
  Processes processes;
  for (const int count : counts) {
    processes.push_back(samples.seconds.first(count));
    samples.seconds = samples.seconds.subspan(count);
  }
  return processes;
}

Processes without_empty(Processes processes) {
  std::erase_if(processes, [](auto samples) { return samples.empty(); });
  return processes;
}

/// Sorts once, so that the median of a resample costs one pass over its counts.
class Resampler {
 public:
  explicit Resampler(const Processes& processes) {
    for (const auto samples : processes) {
      sizes_.push_back(samples.size());
      for (const double value : samples) sorted_.emplace_back(value, sorted_.size());
    }
    std::ranges::sort(sorted_);
  }

  std::size_t size() const { return sorted_.size(); }

  /// Sets how often each round is drawn. Every process keeps its number of rounds.
  void draw(const Random& random, std::vector<std::uint32_t>& counts) const {
    counts.assign(size(), 0);
    std::size_t first = 0;
    for (const std::size_t rounds : sizes_) {
      for (std::size_t i = first; i < first + rounds; ++i) {
        ++counts[first + ((random.bits(static_cast<Index>(i)) >> 32) * rounds >> 32)];
      }
      first += rounds;
    }
  }

  double median_of(const std::vector<std::uint32_t>& counts) const {
    auto next = sorted_.begin();
    std::size_t passed = 0;
    const auto at_rank = [&](std::size_t rank) {
      while (passed <= rank) passed += counts[next++->second];
      return std::prev(next)->first;
    };
    const double lower = at_rank((size() - 1) / 2);
    return std::midpoint(lower, at_rank(size() / 2));
  }

 private:
  std::vector<std::size_t> sizes_;
  std::vector<std::pair<double, std::size_t>> sorted_;  // Each value with its round.
};

/// The percentile interval of `statistic(random)`, which draws one resample.
Interval bootstrap(double confidence, std::uint64_t seed, FunctionRef<double(const Random&)> statistic) {
  const double tail = (1 - confidence) / 2;
  std::vector<double> values(std::lround(std::min(kResamplesInTail / tail, kMostResamples)));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = statistic(Random(seed).stream(i));
  const auto beyond = static_cast<Index>(tail * static_cast<double>(values.size() - 1));
  const auto at_rank = [&](Index rank) {
    std::ranges::nth_element(values, values.begin() + rank);
    return values[rank];
  };
  return {at_rank(beyond), at_rank(std::ssize(values) - 1 - beyond)};
}

/// P(|T| < sqrt(freedom) tan(angle)) for Student's T, which is a finite series for whole degrees of freedom.
double student_mass(double angle, int freedom) {
  const bool odd = freedom % 2 == 1;
  const double cosine = std::cos(angle);
  double term = odd ? cosine : 1;
  double sum = 0;
  for (int power = odd ? 1 : 0; power <= freedom - 2; power += 2) {
    sum += term;
    term *= cosine * cosine * (power + 1) / (power + 2);
  }
  return odd ? (angle + std::sin(angle) * sum) * 2 / std::numbers::pi : std::sin(angle) * sum;
}

double student_quantile(double confidence, int freedom) {
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int step = 0; step < 40; ++step) {
    const double middle = std::midpoint(low, high);
    (student_mass(middle, freedom) < confidence ? low : high) = middle;
  }
  return std::sqrt(freedom) * std::tan(high);
}

struct Moments {
  double mean = 0;
  double squares = 0;  // Of the distances from the mean, summed.
};

Moments moments(const std::vector<double>& values) {
  Moments found{std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size())};
  for (const double value : values) found.squares += (value - found.mean) * (value - found.mean);
  return found;
}

std::vector<double> log_medians(const Processes& processes) {
  std::vector<double> logs;
  for (const auto samples : processes) logs.push_back(std::log(median(samples)));
  return logs;
}

/// A t-interval around exp(log.mean), whose variance is `weight` times that of one process.
Interval between_processes(Moments log, int freedom, double weight, double confidence) {
  const double half = student_quantile(confidence, freedom) * std::sqrt(log.squares / freedom * weight);
  return {std::exp(log.mean - half), std::min(std::exp(log.mean + half), std::numeric_limits<double>::max())};
}

Interval hull(Interval a, Interval b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

/// Cuts both sides down to the rounds that they share.
void keep_common_rounds(Processes& a, Processes& b) {
  a.resize(std::min(a.size(), b.size()));
  b.resize(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    a[i] = a[i].first(std::min(a[i].size(), b[i].size()));
    b[i] = b[i].first(a[i].size());
  }
  a = without_empty(std::move(a));
  b = without_empty(std::move(b));
}

}  // namespace

double median(std::span<const double> values) {
  if (values.empty()) return std::numeric_limits<double>::quiet_NaN();
  std::vector<double> copy(values.begin(), values.end());
  const auto upper = copy.begin() + std::ssize(copy) / 2;
  std::ranges::nth_element(copy, upper);
  return copy.size() % 2 == 1 ? *upper : std::midpoint(*std::max_element(copy.begin(), upper), *upper);
}

double geometric_mean(std::span<const double> values) {
  if (values.empty()) return std::numeric_limits<double>::quiet_NaN();
  double sum = 0;
  for (const double value : values) sum += std::log(value);
  return std::exp(sum / static_cast<double>(values.size()));
}

double relative_spread(std::span<const double> values) {
  if (values.size() < 2) return 0;
  const double centre = median(values);
  std::vector<double> distances;
  for (const double value : values) distances.push_back(std::abs(value - centre));
  return kDeviationsPerMad * median(distances) / centre;
}

int rounds_needed(std::span<const double> pilot, double relative_half_width) {
  const double root = kNormalQuantile * kMedianInefficiency * relative_spread(pilot) / relative_half_width;
  if (!(root > 1)) return 1;
  return static_cast<int>(std::min<double>(std::ceil(root * root), std::numeric_limits<int>::max()));
}

Ratio paired_ratio(Samples numerator, Samples denominator, std::uint64_t seed) {
  Processes above = by_process(numerator);
  Processes below = by_process(denominator);
  keep_common_rounds(above, below);
  Ratio ratio{.value = median(numerator.seconds) / median(denominator.seconds),
              .processes = std::max(1, static_cast<int>(above.size()))};
  const Resampler top(above);
  const Resampler bottom(below);
  if (top.size() < kMinIntervalSamples) return ratio;

  std::vector<std::uint32_t> counts;
  Interval interval = bootstrap(kConfidence, seed, [&](const Random& random) {
    top.draw(random, counts);
    return top.median_of(counts) / bottom.median_of(counts);
  });
  if (ratio.processes > 1) {
    std::vector<double> logs = log_medians(above);
    std::ranges::transform(logs, log_medians(below), logs.begin(), std::minus{});
    interval = hull(
        interval, between_processes(moments(logs), ratio.processes - 1, 1.0 / ratio.processes, kConfidence));
  }
  ratio.interval = hull(interval, {ratio.value, ratio.value});
  return ratio;
}

Ratio unpaired_ratio(Samples numerator, Samples denominator, double confidence, std::uint64_t seed) {
  const Processes above = without_empty(by_process(numerator));
  const Processes below = without_empty(by_process(denominator));
  const int top_processes = static_cast<int>(above.size());
  const int bottom_processes = static_cast<int>(below.size());
  Ratio ratio{.value = median(numerator.seconds) / median(denominator.seconds),
              .processes = std::max(1, std::min(top_processes, bottom_processes))};
  const Resampler top(above);
  const Resampler bottom(below);
  if (std::min(top.size(), bottom.size()) < kMinIntervalSamples) return ratio;

  std::vector<std::uint32_t> counts;
  const auto resampled_median = [&](const Resampler& side, const Random& random) {
    side.draw(random, counts);
    return side.median_of(counts);
  };
  Interval interval = bootstrap(confidence, seed, [&](const Random& random) {
    return resampled_median(top, random.stream(0)) / resampled_median(bottom, random.stream(1));
  });
  // The variance is pooled, so a side with one process is taken to vary as the other does.
  if (const int freedom = top_processes + bottom_processes - 2; freedom > 0) {
    const Moments a = moments(log_medians(above));
    const Moments b = moments(log_medians(below));
    interval = hull(interval, between_processes({a.mean - b.mean, a.squares + b.squares}, freedom,
                                                1.0 / top_processes + 1.0 / bottom_processes, confidence));
  }
  ratio.interval = hull(interval, {ratio.value, ratio.value});
  return ratio;
}

}  // namespace fairspeed
