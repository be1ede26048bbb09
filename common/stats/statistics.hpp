// Medians, and intervals for their ratios. Samples are positive; a seed gives the same result everywhere.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace fairspeed {

/// With fewer rounds than this there is no interval.
inline constexpr int kMinIntervalSamples = 8;

/// Of every speedup's interval.
inline constexpr double kConfidence = 0.95;

/// NaN for no values.
double median(std::span<const double> values);

/// NaN for no values.
double geometric_mean(std::span<const double> values);

/// An estimate of the standard deviation over the median that ignores outliers; 0 for fewer than two values.
double relative_spread(std::span<const double> values);

/// The rounds after which a median's 95% interval is about ±`relative_half_width` (0.02 for 2%). At least 1.
int rounds_needed(std::span<const double> pilot, double relative_half_width);

/// One row's samples, in the order of their rounds.
struct Samples {
  std::span<const double> seconds;
  /// How many of them each process took. Unless these add up to all of them, they count as one process.
  std::span<const int> process_samples;
};

struct Interval {
  double low = 0;
  double high = 0;
};

struct Ratio {
  double value = 0;                  ///< Of the medians of all samples.
  std::optional<Interval> interval;  ///< Contains `value`; empty with too few samples.
  int processes = 1;                 ///< With more than one, the interval covers the spread between them.
};

/// For rows that took turns: a 95% bootstrap interval over the rounds that both have in each process.
Ratio paired_ratio(Samples numerator, Samples denominator, std::uint64_t seed);

/// For rows from separate runs. `confidence` is in (0, 1); `processes` is the fewer of the two sides'.
Ratio unpaired_ratio(Samples numerator, Samples denominator, double confidence, std::uint64_t seed);

}  // namespace fairspeed
