// The k nearest neighbours of each query, found exactly, by comparing it with every point.
#pragma once

#include <cstdint>
#include <filesystem>

#include "common/core/typed_workload.hpp"

namespace fairspeed::knn {

struct Knn {
  static constexpr About about{
      .name = "knn",
      .summary = "Exact k nearest neighbours by Euclidean distance",
      .unit = "distances/s",
      .input_help = "a 2-D .npy of points, one a row, and optionally one of queries"};

  static constexpr Index kMostNeighbours = 1024;

  Index n = Index{1} << 20;
  Index dim = 128;
  Index queries = 1024;
  Index k = 16;
  std::filesystem::path points_file;   ///< Empty when the points are generated.
  std::filesystem::path queries_file;  ///< Empty when the queries are generated.

  static constexpr auto sliced_by = &Knn::queries;
  static constexpr auto split_by = &Knn::queries;

  /// No squared distance comes near overflow.
  struct Buffers {
    Constant<float> points;
    Input<float> queries;
    Output<float> distances;           ///< Squared, and ascending for each query.
    Output<std::uint32_t> neighbours;  ///< The rows of `points` that those distances belong to.
  };

  Buffers buffers(Layout& layout) const {
    return {.points = layout.constant<float>("points", {n, dim}),
            .queries = layout.input<float>("queries", {queries, dim}),
            .distances = layout.output<float>("distances", {queries, k}),
            .neighbours = layout.output<std::uint32_t>("neighbours", {queries, k})};
  }

  static Presets presets();
  void parameters(Parameters& parameters);
  void load(const CaseRequest& request);
  void complete();
  void generate(const Buffers& buffers, const Random& random) const;
  void vary(const Buffers& buffers, const Random& random) const;
  Work work() const;
  Check verify(const Buffers& before, const Buffers& after) const;
};

}  // namespace fairspeed::knn
