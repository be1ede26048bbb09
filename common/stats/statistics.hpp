// Summaries of one series.
#pragma once

#include <span>

namespace fairspeed {

/// NaN for no values.
double median(std::span<const double> values);

/// NaN for no values.
double geometric_mean(std::span<const double> values);

/// An estimate of the standard deviation over the median that ignores outliers; 0 for fewer than two values.
double relative_spread(std::span<const double> values);

/// The rounds after which a median's 95% interval is about ±`relative_half_width` (0.02 for 2%). At least 1.
int rounds_needed(std::span<const double> pilot, double relative_half_width);

/// The value that `share` of some values lie under, with `share` from 0 to 1.
double quantile(std::span<const double> values, double share);

/// The x for which Student's t lies within ±x with probability `confidence`.
double student_quantile(double confidence, int freedom);

}  // namespace fairspeed
