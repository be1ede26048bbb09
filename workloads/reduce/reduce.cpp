#include "workloads/reduce/reduce.hpp"

#include <fmt/format.h>

#include "workloads/reduce/series_case.hpp"

namespace fairspeed::reduce {

void Reduce::load(const CaseRequest& request) { load_series(*this, request); }

void Reduce::generate(const Buffers& buffers, const Random& random) const {
  fill_series(*this, buffers.x, random);
}

Work Reduce::work() const { return series_work(*this, n + 1); }

Check Reduce::verify(const Buffers& before, const Buffers& after) const {
  return Elements::with(element(), [&]<class T>(T) {
    const TrueSum<T> sum = sums_before_pieces(before.x.as<T>().span()).back();
    const T answer = after.sum.as<T>()[0];
    return Check{.error = sum.distance(answer),
                 .tolerance = allowed_share<T>(*this, n) * sum.magnitude(),
                 .detail = fmt::format("the sum is {}, not {}", answer, sum.value())};
  });
}

FAIRSPEED_WORKLOAD(Reduce);

}  // namespace fairspeed::reduce
