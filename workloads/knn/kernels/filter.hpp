// What the tuned contenders share. A squared distance is |p|^2 - 2 p.q + |q|^2, so all of them together are
// a matrix product, at one multiply-add a coordinate. That form cancels, so it serves only as a filter: with
// the lengths shrunk by a margin, it is a lower bound. Points that pass have their differences squared.
#pragma once

#include <cstdint>
#include <numeric>

#include "workloads/knn/knn.hpp"

namespace fairspeed::knn {

/// The points in a shuffled order. Among the first m of a random order, a query meets about k ln(m / k) that
/// are among the k nearest so far. In a sorted file it might meet m.
struct Points {
  Points(const Knn& problem, const Knn::Buffers& buffers)
      : rows(buffers.points.data()), n(problem.n), dim(problem.dim), stride(golden_stride(n)) {}

  FAIRSPEED_HOST_DEVICE std::uint32_t id_at(Index position) const { return position * stride % n; }
  FAIRSPEED_HOST_DEVICE const float* row(std::uint32_t id) const { return rows + id * dim; }

  /// A coordinate of the origin that lengths are taken from. Near the mean, they cancel least.
  FAIRSPEED_HOST_DEVICE float centre(Index d) const {
    const Index samples = n < 512 ? n : 512;
    double sum = 0;
    for (Index position = 0; position < samples; ++position) sum += row(id_at(position))[d];
    return static_cast<float>(sum / static_cast<double>(samples));
  }

  /// The most that rounding moves the product's result, over |p|^2 + |q|^2.
  FAIRSPEED_HOST_DEVICE float margin() const { return static_cast<float>(3 * dim + 16) * 0x1p-24f; }

  const float* rows;
  Index n;
  Index dim;
  Index stride;

 private:
  static Index golden_stride(Index n) {
    auto stride = static_cast<Index>(0.6180339887 * static_cast<double>(n));
    while (std::gcd(stride, n) != 1) ++stride;
    return stride;
  }
};

}  // namespace fairspeed::knn
