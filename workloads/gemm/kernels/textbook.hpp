#pragma once

#include "workloads/gemm/kernels/widen.hpp"
#include "workloads/gemm/product.hpp"

namespace fairspeed::gemm {

/// One entry of C by its definition: a row of A times a column of B.
template <class T>
FAIRSPEED_HOST_DEVICE void compute_entry(const Product<T>& p, Index row, Index column) {
  Sum<T> sum = 0;
  for (Index l = 0; l < p.k; ++l) sum += widen(p.a[row * p.k + l]) * widen(p.b[l * p.n + column]);
  p.c[row * p.n + column] = sum;
}

/// One row of C, as a sum of rows of B. A lone thread must read B in this order: down a column, a stride that
/// is a power of two would keep to one set of each cache.
template <class T>
void compute_row(const Product<T>& p, Index row) {
  Sum<T>* const sums = p.c + row * p.n;
  for (Index column = 0; column < p.n; ++column) sums[column] = 0;
  for (Index l = 0; l < p.k; ++l) {
    const auto factor = widen(p.a[row * p.k + l]);
    for (Index column = 0; column < p.n; ++column) sums[column] += factor * widen(p.b[l * p.n + column]);
  }
}

}  // namespace fairspeed::gemm
