#include "workloads/knn/knn.hpp"

#include <fmt/format.h>

#include "workloads/readers/table.hpp"

namespace fairspeed::knn {
namespace {

/// Queries like a user's points, whatever their distribution: each is one of them, moved a little way
/// towards another.
void draw_near_points(const Knn& problem, const Knn::Buffers& buffers, const Random& random) {
  constexpr Index kGrain = 256;
  const std::span<float> queries = writable(buffers.queries);
  parallel_for(problem.queries, kGrain, [&](Index begin, Index end) {
    for (Index query = begin; query < end; ++query) {
      const float* from = &buffers.points[random.below(3 * query, problem.n) * problem.dim];
      const float* to = &buffers.points[random.below(3 * query + 1, problem.n) * problem.dim];
      const auto share = static_cast<float>(random.uniform(3 * query + 2, 0.05, 0.25));
      for (Index d = 0; d < problem.dim; ++d) {
        queries[query * problem.dim + d] = from[d] + share * (to[d] - from[d]);
      }
    }
  });
}

}  // namespace

Presets Knn::presets() {
  return {.quick = {"n=2^15 dim=128 queries=256 k=16"}, .standard = {"n=2^20 dim=128 queries=1024 k=16"}};
}

void Knn::parameters(Parameters& parameters) {
  parameters.integer("n", n, 1, Index{1} << 31, "number of points");
  parameters.integer("dim", dim, 1, Index{1} << 16, "coordinates of a point");
  parameters.integer("queries", queries, 1, Index{1} << 30, "number of queries");
  parameters.integer("k", k, 1, kMostNeighbours, "neighbours of each query; at most n");
}

void Knn::load(const CaseRequest& request) {
  if (request.files.size() > 2) {
    throw InputError(fmt::format("knn takes a file of points and optionally one of queries, not {} files",
                                 request.files.size()));
  }
  const TableFile points(request.files[0], "points");
  points_file = points.path;
  n = points.rows;
  dim = points.columns;
  if (request.files.size() == 1) return;
  const TableFile given(request.files[1], "queries");
  if (given.columns != dim) {
    throw InputError(fmt::format("the points of {} have {} coordinates, but the queries of {} have {}",
                                 points_file.string(), dim, given.path.string(), given.columns));
  }
  queries_file = given.path;
  queries = given.rows;
}

void Knn::complete() {
  if (k > n) throw InputError(fmt::format("k={0} is more than the n={1} points; use --set k={1}", k, n));
}

void Knn::generate(const Buffers& buffers, const Random& random) const {
  if (points_file.empty()) {
    random.stream(0).fill_uniform(writable(buffers.points), -1, 1);
  } else {
    TableFile(points_file, "points").read(writable(buffers.points));
  }
  vary(buffers, random);
}

void Knn::vary(const Buffers& buffers, const Random& random) const {
  if (!queries_file.empty()) {
    TableFile(queries_file, "queries").read(writable(buffers.queries));
  } else if (!points_file.empty()) {
    draw_near_points(*this, buffers, random.stream(1));
  } else {
    random.stream(1).fill_uniform(writable(buffers.queries), -1, 1);
  }
}

Work Knn::work() const {
  const double pairs = static_cast<double>(n) * static_cast<double>(queries);
  // As a matrix product, a distance takes one multiply-add for each coordinate.
  return {.items = pairs,
          .flops = 2 * pairs * static_cast<double>(dim),
          .bytes = static_cast<double>((n + queries) * dim + 2 * queries * k) * sizeof(float)};
}

FAIRSPEED_WORKLOAD(Knn);

}  // namespace fairspeed::knn
