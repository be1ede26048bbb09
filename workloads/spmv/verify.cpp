// Recomputes every row in wider arithmetic, and holds each to a bound of its own.
//
// The signs of x are random whatever the matrix is, so the partial sums of a row's k terms stay within a few
// times the terms' 2-norm, in any order, and their rounding errors add up like a random walk. The bound is
// 16 sqrt(k) u times that norm. Up to k = 16 it covers the worst case; for a long row, the worst case would
// let whole runs of terms go missing.
#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <type_traits>
#include <vector>

#include "workloads/spmv/spmv.hpp"

namespace fairspeed::spmv {
namespace {

constexpr Index kGrain = 1024;
constexpr double kMargin = 16;

struct Row {
  Index index = 0;
  double expected = 0;
  double error = 0;  ///< As a share of the row's bound.

  bool is_worse_than(const Row& other) const { return !std::isnan(other.error) && !(error <= other.error); }
};

template <class T>
Row check_row(const Spmv::Buffers& given, const T* values, const T* x, const T* y, Index row) {
  // Wide enough in range to square any term.
  using Wide = std::conditional_t<std::is_same_v<T, float>, double, long double>;
  Wide sum = 0;
  Wide squares = 0;
  for (Index k = given.starts[row]; k < given.starts[row + 1]; ++k) {
    const Wide term = Wide{values[k]} * x[given.indices[k]];
    sum += term;
    squares += term * term;
  }
  const Wide terms = given.starts[row + 1] - given.starts[row];
  const Wide rounding = kMargin * std::sqrt(terms * squares) * std::numeric_limits<T>::epsilon() / 2;
  // A GPU's atomic additions flush subnormal numbers to zero.
  const Wide underflow = (terms + 1) * std::numeric_limits<T>::min();
  return {row, static_cast<double>(sum),
          static_cast<double>(std::abs(y[row] - sum) / (rounding + underflow))};
}

template <class T>
Check check_rows(const Spmv::Buffers& given, const Array<T>& y) {
  const T* values = given.values.as<T>().data();
  const T* x = given.x.as<T>().data();
  std::vector<Row> pieces(ceil_div(y.size(), kGrain));
  parallel_for(y.size(), kGrain, [&](Index begin, Index end) {
    Row worst;
    for (Index row = begin; row < end; ++row) {
      const Row checked = check_row(given, values, x, y.data(), row);
      if (checked.is_worse_than(worst)) worst = checked;
    }
    pieces[begin / kGrain] = worst;
  });
  Row worst;
  for (const Row& piece : pieces) {
    if (piece.is_worse_than(worst)) worst = piece;
  }
  return {worst.error, 1, fmt::format("y[{}] is {}, not {}", worst.index, y[worst.index], worst.expected)};
}

}  // namespace

Check Spmv::verify(const Buffers& before, const Buffers& after) const {
  return Elements::with(element(), [&]<class T>(T) { return check_rows(before, after.y.as<T>()); });
}

}  // namespace fairspeed::spmv
