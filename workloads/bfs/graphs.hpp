// The generated graphs, and what the workload needs to know of any graph.
#pragma once

#include <span>
#include <vector>

#include "workloads/bfs/bfs.hpp"
#include "workloads/readers/graph.hpp"

namespace fairspeed::bfs {

using Edges = std::vector<EdgeList::Edge>;

/// Graph500's generator, with its repeats and loops, over 2^scale vertices whose numbers are scrambled.
constexpr Index kronecker_edge_count(Index scale) { return Index{16} << scale; }
Edges kronecker_edges(Index scale, const Random& random);

/// 2^scale vertices, row by row, each joined to the four beside it. It is square, or twice as wide as it is
/// high.
struct Grid {
  explicit Grid(Index scale) : height(Index{1} << scale / 2), width(height << scale % 2) {}

  Index edge_count() const { return 2 * height * width - height - width; }
  Edges edges() const;

  Index height;
  Index width;
};

/// Fills the arrays of an `Adjacency`. Each vertex has its neighbours in the order of `edges`.
void list_neighbours(const Edges& edges, std::span<std::uint32_t> starts, std::span<Vertex> neighbours);

/// The vertices of the connected component that has the most.
std::vector<Vertex> largest_component(const Adjacency& graph);

}  // namespace fairspeed::bfs
