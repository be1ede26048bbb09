#pragma once

#include "workloads/scan/scan.hpp"

namespace fairspeed::scan {

/// The textbook loop over [begin, end), starting from `total`. Returns the last sum.
template <class T>
Total<T> running_sum(const T* x, T* sums, Index begin, Index end, Total<T> total) {
  for (Index i = begin; i < end; ++i) {
    total += x[i];
    sums[i] = static_cast<T>(total);
  }
  return total;
}

}  // namespace fairspeed::scan
