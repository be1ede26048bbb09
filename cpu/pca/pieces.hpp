#pragma once

#include <numeric>
#include <vector>

#include "common/core/parallel.hpp"

namespace fairspeed::pca {

/// The sum of `error(begin, end)` over pieces of [0, n), in an order that does not depend on the threads.
template <class Error>
double sum_pieces(Index n, Index grain, const Error& error) {
  std::vector<double> pieces(ceil_div(n, grain));
  parallel_for(n, grain, [&](Index begin, Index end) { pieces[begin / grain] = error(begin, end); });
  return std::reduce(pieces.begin(), pieces.end());
}

}  // namespace fairspeed::pca
