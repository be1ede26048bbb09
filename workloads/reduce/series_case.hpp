// The inputs of reduce and scan, and the sums that their verifiers compare with.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "workloads/readers/kept_type.hpp"
#include "workloads/reduce/series.hpp"

namespace fairspeed::reduce {

inline constexpr Index kPiece = 1 << 16;

/// A sum that is exact for integers, and for floats is compensated to twice the digits of float64.
template <class T>
class TrueSum {
 public:
  void add(T value) {
    accumulate(value);
    magnitude_ += std::abs(static_cast<double>(value));
  }
  void add(const TrueSum& other) {
    accumulate(other.high_);
    low_ += other.low_;
    magnitude_ += other.magnitude_;
  }

  Total<T> value() const { return high_ + low_; }
  /// The sum of the terms' absolute values.
  double magnitude() const { return magnitude_; }
  double distance(T answer) const {
    if constexpr (std::is_integral_v<T>) {
      const auto [least, most] = std::minmax(answer, high_);
      return static_cast<double>(static_cast<std::uint64_t>(most) - static_cast<std::uint64_t>(least));
    } else {
      return std::abs(answer - high_ - low_);
    }
  }

 private:
  /// Knuth's TwoSum.
  void accumulate(Total<T> term) {
    const Total<T> sum = high_ + term;
    const Total<T> taken = sum - high_;
    low_ += (high_ - (sum - taken)) + (term - taken);
    high_ = sum;
  }

  Total<T> high_ = 0;
  Total<T> low_ = 0;
  double magnitude_ = 0;
};

/// The sums of all that comes before each piece of `kPiece` values, and last the sum of all.
template <class T>
std::vector<TrueSum<T>> sums_before_pieces(std::span<const T> values) {
  std::vector<TrueSum<T>> sums(ceil_div(std::ssize(values), kPiece) + 1);
  parallel_for(std::ssize(values), kPiece, [&](Index begin, Index end) {
    TrueSum<T> sum;
    for (Index i = begin; i < end; ++i) sum.add(values[i]);
    sums[begin / kPiece + 1] = sum;
  });
  for (std::size_t piece = 1; piece < sums.size(); ++piece) sums[piece].add(sums[piece - 1]);
  return sums;
}

/// How far a sum of up to `count` of the case's numbers may be off, over the sum of their absolute values.
/// Generated numbers add up exactly. A file's get a rounding for each addition that a term passes through.
/// In f64 that may be all of them. In f32 such a bound would admit anything, so it is that of a sum in two
/// levels, or in blocks of 1024.
template <class T>
double allowed_share(const Series& series, Index count) {
  if (series.file.empty() || std::is_integral_v<T>) return 0;
  const auto terms = static_cast<double>(count);
  const double additions = std::is_same_v<T, float> ? std::min(terms, 1024 + 2 * std::sqrt(terms)) : terms;
  return additions * std::numeric_limits<T>::epsilon() / 2;
}

/// Odd multiples of a power of two, of either sign. They have as many bits as leave room for a sum of eight
/// standard deviations, so no sum is rounded, in whatever order, and any term that is missed shows.
template <class T>
void draw_exactly_summable(std::span<T> values, const Random& random) {
  const double reach = 8 * std::sqrt(static_cast<double>(values.size()) / 3);
  const int bits = std::numeric_limits<T>::digits - static_cast<int>(std::ceil(std::log2(reach)));
  const T step = std::is_integral_v<T> ? 1 : static_cast<T>(std::ldexp(1.0, -bits));
  parallel_for(std::ssize(values), kPiece, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      values[i] = static_cast<T>(static_cast<std::int64_t>(random.bits(i)) >> (63 - bits) | 1) * step;
    }
  });
}

inline void load_series(Series& series, const CaseRequest& request) {
  if (request.files.size() > 1) {
    throw InputError(fmt::format("one file of numbers is added up, not {} files", request.files.size()));
  }
  series.file = request.files[0];
  const NpyFile file(series.file);
  series.n = file.elements();
  if (series.n == 0) throw InputError(fmt::format("{}: holds an empty array", series.file.string()));
  series.rounds_file = find(request.settings, "dtype") != nullptr;
  if (!series.rounds_file) series.dtype = to_string(kept_type(file, Series::Elements::all(), DType::i64));
}

inline void fill_series(const Series& series, const Input<void>& x, const Random& random) {
  Series::Elements::with(series.element(), [&]<class T>(T) {
    const std::span<T> values = writable(x.as<T>());
    if (series.file.empty()) return draw_exactly_summable(values, random);
    NpyFile(series.file).read(values, series.rounds_file ? Rounding::allowed : Rounding::exact);
    double magnitude = 0;
    for (const T value : values) magnitude += std::abs(static_cast<double>(value));
    // The margin covers the roundings of this sum and of a contender's.
    if (magnitude < 0.99 * static_cast<double>(std::numeric_limits<T>::max())) return;
    throw InputError(fmt::format("{}: its sum may overflow {}; scale it down{}", series.file.string(),
                                 series.dtype, std::is_same_v<T, double> ? "" : " or use --set dtype=f64"));
  });
}

/// `elements_moved` counts reads and writes. Integer additions are no FLOPs, and have no roof.
inline Work series_work(const Series& series, Index elements_moved) {
  const auto n = static_cast<double>(series.n);
  return {.items = n,
          .flops = series.element() == DType::i64 ? 0 : n - 1,
          .bytes = static_cast<double>(elements_moved) * static_cast<double>(size_of(series.element()))};
}

}  // namespace fairspeed::reduce
