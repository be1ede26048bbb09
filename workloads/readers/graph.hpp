#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "common/core/numbers.hpp"

namespace fairspeed {

/// An undirected graph.
struct EdgeList {
  struct Edge {
    std::uint32_t from;
    std::uint32_t to;
    auto operator<=>(const Edge&) const = default;
  };

  Index vertices = 0;  ///< Under 2^31.
  std::vector<Edge> edges;
};

/// Reads a square Matrix Market matrix or SciPy .npz, whose nonzero entries are the edges, or a text file
/// with an edge on each line. The vertices of such a list are the numbers that it holds, in ascending order.
/// Directions, loops and repeats are dropped: the edges ascend, and each has `from` below `to`. Throws
/// InputError, naming the file and cause.
EdgeList read_graph(const std::filesystem::path& path);

}  // namespace fairspeed
