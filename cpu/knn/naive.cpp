// The textbook search, which keeps a sorted list for each query, on one core and on all of them.
#include <algorithm>
#include <cmath>

#include "common/core/typed_contender.hpp"
#include "workloads/knn/kernels/textbook.hpp"
#include "workloads/knn/knn.hpp"

namespace fairspeed::knn {
namespace {

void search(const Knn& problem, const Knn::Buffers& buffers, Index query) {
  const float* coordinates = &buffers.queries[query * problem.dim];
  float* distances = &buffers.distances[query * problem.k];
  std::uint32_t* neighbours = &buffers.neighbours[query * problem.k];
  std::fill_n(distances, problem.k, INFINITY);
  for (Index id = 0; id < problem.n; ++id) {
    const float distance = squared_distance(&buffers.points[id * problem.dim], coordinates, problem.dim);
    insert(distance, id, distances, neighbours, problem.k);
  }
}

void naive(const Knn& problem, const Knn::Buffers& buffers, Context& /*context*/) {
  for (Index query = 0; query < problem.queries; ++query) search(problem, buffers, query);
}

void threaded(const Knn& problem, const Knn::Buffers& buffers, Context& /*context*/) {
  parallel_for(problem.queries, [&](Index query) { search(problem, buffers, query); });
}

FAIRSPEED_CONTENDER(Knn, "cpu/naive", Tier::naive, naive);
FAIRSPEED_CONTENDER(Knn, "cpu/threaded", Tier::threaded, threaded);

}  // namespace
}  // namespace fairspeed::knn
