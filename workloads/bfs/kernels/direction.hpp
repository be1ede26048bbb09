// What the tuned contenders share of a direction-optimising search (Beamer, Asanovic and Patterson, 2012). A
// level is found top-down, from the edges of the last one, while those are few. Otherwise it is found
// bottom-up: each vertex that is left looks for a visited neighbour, and stops at the first.
#pragma once

#include <cstdint>

#include "workloads/bfs/bfs.hpp"

namespace fairspeed::bfs {

/// `entries` leave the last level. An edge costs several times as much top-down, where it is a scattered
/// write.
FAIRSPEED_HOST_DEVICE inline bool goes_bottom_up(const Adjacency& graph, Index entries) {
  constexpr Index kEntriesOneIn = 32;
  constexpr Index kVerticesOneIn = 8;
  return entries > graph.entries / kEntriesOneIn && entries > graph.vertices / kVerticesOneIn;
}

/// `found` vertices are in the level that was just found bottom-up.
FAIRSPEED_HOST_DEVICE inline bool stays_bottom_up(const Adjacency& graph, Index found) {
  constexpr Index kVerticesOneIn = 64;
  return found > graph.vertices / kVerticesOneIn;
}

/// A run of one vertex's neighbours. A top-down level is a list of them, none so long that it holds up the
/// others.
struct alignas(8) Run {
  std::uint32_t begin;
  std::uint32_t end;
};

/// Each vertex's two neighbours of highest degree, which are the likeliest to be visited early. They lie in
/// the order of the vertices, so most of a bottom-up level reads them as a stream, and never touches the
/// adjacency.
struct Hubs {
  /// Set in `second` if the vertex has more than two neighbours. One that has fewer is its own hub.
  static constexpr Vertex kHasOthers = Vertex{1} << 31;
  /// Only a vertex's first neighbours are considered. One with more is soon found whichever is tried.
  static constexpr std::uint32_t kConsidered = 32;

  Adjacency graph;
  Vertex* first;
  Vertex* second;

  FAIRSPEED_HOST_DEVICE void choose(Vertex vertex) const {
    Vertex best[2] = {vertex, vertex};
    std::uint32_t degrees[2] = {};
    const std::uint32_t count = graph.degree(vertex);
    for (std::uint32_t i = 0; i < count && i < kConsidered; ++i) {
      const Vertex neighbour = graph.neighbours[graph.starts[vertex] + i];
      const std::uint32_t degree = graph.degree(neighbour);
      if (neighbour == vertex || neighbour == best[0] || degree <= degrees[1]) continue;
      const bool leads = degree > degrees[0];
      best[1] = leads ? best[0] : neighbour;
      degrees[1] = leads ? degrees[0] : degree;
      best[0] = leads ? neighbour : best[0];
      degrees[0] = leads ? degree : degrees[0];
    }
    first[vertex] = best[0];
    second[vertex] = best[1] | (count > 2 ? kHasOthers : 0);
  }
};

}  // namespace fairspeed::bfs
