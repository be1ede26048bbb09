#pragma once

#include <cstdint>

#include "common/core/numbers.hpp"

namespace fairspeed::knn {

FAIRSPEED_HOST_DEVICE inline float squared_distance(const float* p, const float* q, Index dim) {
  float sum = 0;
  for (Index d = 0; d < dim; ++d) sum += (p[d] - q[d]) * (p[d] - q[d]);
  return sum;
}

/// Puts a point into a query's ascending lists of `k`, if it is nearer than the last.
FAIRSPEED_HOST_DEVICE inline void insert(float distance, Index id, float* distances,
                                         std::uint32_t* neighbours, Index k) {
  Index place = k - 1;
  if (distance >= distances[place]) return;
  for (; place > 0 && distance < distances[place - 1]; --place) {
    distances[place] = distances[place - 1];
    neighbours[place] = neighbours[place - 1];
  }
  distances[place] = distance;
  neighbours[place] = static_cast<std::uint32_t>(id);
}

}  // namespace fairspeed::knn
