#include "common/stats/ratio.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "common/stats/statistics.hpp"

namespace fairspeed {
namespace {

// A correlation between neighbours counts from this many of its standard errors. Below that, independent
// samples would often be taken for correlated ones.
constexpr double kLeastEvidence = 1.3;
// A rerun has noise of its own. On a steady host, it falls inside an interval this much wider 9 times in 10.
constexpr double kRoomForRerun = 1.2;
// Of their logarithms. It is sized on paper-data/reruns, for a coverage of 95%.
constexpr double kDriftPerSlowdown = 2.0 / 3;
// A loop that is slowed more than this was waiting for a core, which the row's own samples show.
constexpr double kLargestSlowdown = 2;
constexpr int kKnownVariance = 1000;  // Degrees of freedom at which Student's t is as good as normal.
constexpr std::size_t kLongestLag = 2000;

/// Around 0, with equal values sharing a rank. Unlike times, ranks give an outlier no weight.
std::vector<double> centred_ranks(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  std::vector<double> ranks;
  for (const double value : values) {
    const auto [first, last] = std::ranges::equal_range(sorted, value);
    ranks.push_back(static_cast<double>((first - sorted.begin()) - (sorted.end() - last)));
  }
  return ranks;
}

/// How far, as logarithms, an interval reaches on each side of its value.
struct Reach {
  double below = 0;
  double above = 0;
};

/// The number of samples under the true median is binomial, which gives the quantiles that enclose it.
Reach reach_of_median(std::span<const double> seconds, double confidence) {
  const double time = correlation_time(seconds);
  const double independent = static_cast<double>(seconds.size()) / time;
  const int freedom =
      time > 1 ? std::clamp(static_cast<int>(independent) - 1, 1, kKnownVariance) : kKnownVariance;
  const double share = std::min(student_quantile(confidence, freedom) / 2 / std::sqrt(independent), 0.5);
  const double centre = median(seconds);
  return {std::log(centre / quantile(seconds, 0.5 - share)),
          std::log(quantile(seconds, 0.5 + share) / centre)};
}

/// A row's samples with the level of each process taken out, and those levels as logarithms.
struct Levelled {
  explicit Levelled(Samples samples) {
    const auto& counts = samples.process_samples;
    const bool counted =
        std::accumulate(counts.begin(), counts.end(), std::ptrdiff_t{0}) == std::ssize(samples.seconds) &&
        std::ranges::all_of(counts, [](int count) { return count >= 0; });
    if (!counted) add_process(samples.seconds);
    for (std::size_t i = 0, first = 0; counted && i < counts.size(); first += counts[i++]) {
      if (counts[i] > 0) add_process(samples.seconds.subspan(first, counts[i]));
    }
  }

  void add_process(std::span<const double> own) {
    const double level = median(own);
    log_levels.push_back(std::log(level));
    for (const double one : own) seconds.push_back(one / level);
  }

  std::vector<double> seconds;
  std::vector<double> log_levels;
};

/// A t-interval for the difference of the means of the processes, seen from `value`. The variance is pooled,
/// so a side with one process is taken to vary as the other does.
Reach reach_between_processes(const std::vector<double>& above, const std::vector<double>& below,
                              double value, double confidence) {
  const auto freedom = static_cast<int>(above.size() + below.size()) - 2;
  if (freedom <= 0) return {};
  double squares = 0;
  const auto mean_of = [&](const std::vector<double>& logs) {
    const double mean = std::accumulate(logs.begin(), logs.end(), 0.0) / static_cast<double>(logs.size());
    for (const double log : logs) squares += (log - mean) * (log - mean);
    return mean;
  };
  const double offset = mean_of(above) - mean_of(below) - std::log(value);
  const double weight = 1.0 / static_cast<double>(above.size()) + 1.0 / static_cast<double>(below.size());
  const double half = student_quantile(confidence, freedom) * std::sqrt(squares / freedom * weight);
  return {half - offset, half + offset};
}

Ratio widened_ratio(Samples numerator, Samples denominator, double confidence, double room, double drift) {
  const Levelled above(numerator);
  const Levelled below(denominator);
  Ratio ratio{
      .value = median(numerator.seconds) / median(denominator.seconds),
      .processes = std::max(1, static_cast<int>(std::min(above.log_levels.size(), below.log_levels.size())))};
  if (std::min(numerator.seconds.size(), denominator.seconds.size()) < kMinIntervalSamples) return ratio;

  const Reach top = reach_of_median(above.seconds, confidence);
  const Reach bottom = reach_of_median(below.seconds, confidence);
  const Reach between = reach_between_processes(above.log_levels, below.log_levels, ratio.value, confidence);
  const double down = drift + room * std::max(std::hypot(top.below, bottom.above), between.below);
  const double up = drift + room * std::max(std::hypot(top.above, bottom.below), between.above);
  ratio.interval = {ratio.value / std::exp(down),
                    std::min(ratio.value * std::exp(up), std::numeric_limits<double>::max())};
  return ratio;
}

}  // namespace

// One more than twice the sum of the autocorrelations, up to the first that is not positive.
double correlation_time(std::span<const double> seconds) {
  const std::vector<double> ranks = centred_ranks(seconds);
  const auto product_at = [&](std::size_t lag) {
    return std::inner_product(ranks.begin() + lag, ranks.end(), ranks.begin(), 0.0);
  };
  const double variance = product_at(0);
  double time = 1;
  for (std::size_t lag = 1; lag < std::min(ranks.size() / 2, kLongestLag) && variance > 0; ++lag) {
    const double correlation = product_at(lag) / variance;
    if (correlation <= (lag == 1 ? kLeastEvidence / std::sqrt(ranks.size()) : 0)) break;
    time += 2 * correlation;
  }
  return time;
}

Ratio ratio_of(Samples numerator, Samples denominator, double confidence) {
  return widened_ratio(numerator, denominator, confidence, 1, 0);
}

Ratio repeatable_ratio(Samples numerator, Samples denominator, double slowdown) {
  const double drift = std::log(std::clamp(slowdown, 1.0, kLargestSlowdown)) * kDriftPerSlowdown;
  return widened_ratio(numerator, denominator, kConfidence, kRoomForRerun, drift);
}

}  // namespace fairspeed
