#include "workloads/scan/scan.hpp"

#include <fmt/format.h>

#include <vector>

#include "workloads/reduce/series_case.hpp"

namespace fairspeed::scan {
namespace {

using reduce::kPiece;

/// Counts the wrong sums, and describes the first.
template <class T>
Check check_sums(const Scan& problem, std::span<const T> x, std::span<const T> sums) {
  const auto before = reduce::sums_before_pieces(x);
  std::vector<Check> pieces(ceil_div(problem.n, kPiece));
  parallel_for(problem.n, kPiece, [&](Index begin, Index end) {
    Check& check = pieces[begin / kPiece];
    reduce::TrueSum<T> sum = before[begin / kPiece];
    const double share = reduce::allowed_share<T>(problem, end);
    for (Index i = begin; i < end; ++i) {
      sum.add(x[i]);
      if (sum.distance(sums[i]) <= share * sum.magnitude() || check.error++ > 0) continue;
      check.detail = fmt::format("sums[{}] is {}, not {}", i, sums[i], sum.value());
    }
  });

  Check all;
  for (const Check& piece : pieces) {
    if (all.passed()) all.detail = piece.detail;
    all.error += piece.error;
  }
  return all;
}

}  // namespace

void Scan::load(const CaseRequest& request) { load_series(*this, request); }

void Scan::generate(const Buffers& buffers, const Random& random) const {
  fill_series(*this, buffers.x, random);
}

Work Scan::work() const { return series_work(*this, 2 * n); }

Check Scan::verify(const Buffers& before, const Buffers& after) const {
  return Elements::with(element(), [&]<class T>(T) {
    return check_sums<T>(*this, before.x.as<T>().span(), after.sums.as<T>().span());
  });
}

FAIRSPEED_WORKLOAD(Scan);

}  // namespace fairspeed::scan
