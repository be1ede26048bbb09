#pragma once

#include "workloads/attention/kernels/parts.hpp"

namespace fairspeed::attention {

/// One entry of the answer, from its sums over `count` parts of the keys, which lie `stride` apart.
__device__ inline BFloat16 merge_column(const Weighing* weighings, const float* sums, int count,
                                        Index stride) {
  float top = kNoScore;
#pragma unroll 8
  for (int part = 0; part < count; ++part) top = max(top, weighings[part].top);
  float total = 0;
  float sum = 0;
#pragma unroll 8
  for (int part = 0; part < count; ++part) {
    const float weight = exp2f(weighings[part].top - top);
    total += weight * weighings[part].total;
    sum += weight * sums[part * stride];
  }
  return narrow(sum / total);
}

}  // namespace fairspeed::attention
