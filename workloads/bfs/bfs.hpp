// Breadth-first search: how many edges from a source is each vertex of an undirected graph? The graph is
// constant, and the source changes, as in the Graph500 benchmark.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <string>

#include "common/core/typed_workload.hpp"

namespace fairspeed {
struct EdgeList;
}

namespace fairspeed::bfs {

using Vertex = std::uint32_t;
using Depth = std::int32_t;

/// The depth of a vertex that has no path to the source.
constexpr Depth kUnreached = std::numeric_limits<Depth>::max();

/// The neighbours of v are `neighbours[starts[v]]` to `neighbours[starts[v + 1] - 1]`, in no promised order.
/// Each edge is listed at both its ends. Edges may repeat, and may join a vertex to itself.
struct Adjacency {
  Index vertices;
  Index entries;  ///< Twice the edges.
  const std::uint32_t* starts;
  const Vertex* neighbours;

  FAIRSPEED_HOST_DEVICE std::uint32_t degree(Index vertex) const {
    return starts[vertex + 1] - starts[vertex];
  }
  /// For host memory only.
  std::span<const Vertex> around(Index vertex) const { return {neighbours + starts[vertex], degree(vertex)}; }
};

struct Bfs {
  static constexpr About about{.name = "bfs",
                               .summary = "Breadth-first search of an undirected graph",
                               .unit = "edges/s",
                               .arithmetic = "u32",
                               .input_help = "a Matrix Market file, or a list of edges"};

  std::string graph = "kronecker";
  Index scale = 22;
  std::shared_ptr<const EdgeList> loaded;  ///< Null when the graph is generated.

  // Set by `complete`.
  Index vertices = 0;  ///< From 2 to 2^31-1.
  Index entries = 0;   ///< From 2 to 2^31.

  struct Buffers {
    Constant<std::uint32_t> starts;  ///< See `Adjacency`.
    Constant<Vertex> neighbours;
    Input<Vertex> source;
    Output<Depth> depth;

    Adjacency adjacency() const {
      return {starts.size() - 1, neighbours.size(), starts.data(), neighbours.data()};
    }
  };

  Buffers buffers(Layout& layout) const {
    return {.starts = layout.constant<std::uint32_t>("starts", {vertices + 1}),
            .neighbours = layout.constant<Vertex>("neighbours", {entries}),
            .source = layout.input<Vertex>("source", {1}),
            .depth = layout.output<Depth>("depth", {vertices})};
  }

  static Presets presets();
  void parameters(Parameters& parameters);
  void load(const CaseRequest& request);
  void complete();
  void generate(const Buffers& buffers, const Random& random) const;
  void vary(const Buffers& buffers, const Random& random) const;
  Work work(const Buffers& buffers) const;
  Check verify(const Buffers& before, const Buffers& after) const;
};

}  // namespace fairspeed::bfs
