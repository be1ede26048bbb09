#pragma once

#include "workloads/gemm/product.hpp"

namespace fairspeed::gemm {

/// One entry of C by its definition: a row of A times a column of B.
template <class T>
FAIRSPEED_HOST_DEVICE void compute_entry(const Product<T>& p, Index row, Index column) {
  T sum = 0;
  for (Index l = 0; l < p.k; ++l) sum += p.a[row * p.k + l] * p.b[l * p.n + column];
  p.c[row * p.n + column] = sum;
}

}  // namespace fairspeed::gemm
