#include "common/stats/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <vector>

namespace fairspeed {
namespace {

constexpr double kNormalQuantile = 1.959964;
// For normal samples: the standard deviation over the median absolute deviation, and the standard error of
// the median over that of the mean.
constexpr double kDeviationsPerMad = 1.482602;
constexpr double kMedianInefficiency = 1.253314;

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

}  // namespace

double median(std::span<const double> values) {
  if (values.empty()) return std::numeric_limits<double>::quiet_NaN();
  std::vector<double> copy(values.begin(), values.end());
  const auto upper = copy.begin() + std::ssize(copy) / 2;
  std::ranges::nth_element(copy, upper);
  return copy.size() % 2 == 1 ? *upper : std::midpoint(*std::max_element(copy.begin(), upper), *upper);
}

double quantile(std::span<const double> values, double share) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  const double place = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], place - std::floor(place));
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

double student_quantile(double confidence, int freedom) {
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int step = 0; step < 40; ++step) {
    const double middle = std::midpoint(low, high);
    (student_mass(middle, freedom) < confidence ? low : high) = middle;
  }
  return std::sqrt(freedom) * std::tan(high);
}

}  // namespace fairspeed
