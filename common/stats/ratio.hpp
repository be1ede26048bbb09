// The ratio of two rows' medians, and its interval. Samples are positive.
#pragma once

#include <optional>
#include <span>

namespace fairspeed {

/// With fewer samples than this on a side there is no interval.
inline constexpr int kMinIntervalSamples = 8;

/// Of every speedup's interval.
inline constexpr double kConfidence = 0.95;

/// One row's samples, in the order in which they were taken.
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
  int processes = 1;                 ///< The fewer of the two sides'.

  /// True if the interval leaves out 1.
  bool separates() const { return interval && (interval->low > 1 || interval->high < 1); }
};

/// How many neighbouring samples are worth one independent sample. At least 1.
double correlation_time(std::span<const double> seconds);

/// The two sides are taken to vary apart, since a GPU does not drift with the CPU. `confidence` is in (0, 1).
/// With several processes, the interval also covers the spread between them.
Ratio ratio_of(Samples numerator, Samples denominator, double confidence = kConfidence);

/// The same with a wider interval, which leaves room for an immediate rerun: for its own noise, and for the
/// drift of a host that made a fixed loop `slowdown` times as slow as its quickest.
Ratio repeatable_ratio(Samples numerator, Samples denominator, double slowdown = 1);

}  // namespace fairspeed
