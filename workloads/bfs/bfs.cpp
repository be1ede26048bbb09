#include "workloads/bfs/bfs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <vector>

#include "workloads/bfs/graphs.hpp"

namespace fairspeed::bfs {
namespace {

/// A Kronecker graph then has kMostEntries.
constexpr Index kMostScale = 26;
constexpr Index kMostEntries = Index{1} << 31;

/// Why a vertex's depth cannot be right, or empty. If none is at fault, each depth is the length of a path,
/// by way of ever shallower neighbours, and no path is shorter, since no edge skips a level.
std::string fault_at(const Adjacency& graph, const Depth* depth, Vertex source, Vertex vertex) {
  const auto wrong = [&](std::string_view why) {
    return fmt::format("depth[{}] is {}, but {}", vertex, depth[vertex], why);
  };
  if (vertex == source) return depth[vertex] == 0 ? "" : wrong("it is the source");
  Index least = kUnreached;
  for (const Vertex neighbour : graph.around(vertex)) least = std::min<Index>(least, depth[neighbour]);
  if (least == kUnreached)
    return depth[vertex] == kUnreached
               ? ""
               : wrong(fmt::format("no neighbour was reached, so it must be {}", kUnreached));
  return least >= 0 && depth[vertex] == least + 1
             ? ""
             : wrong(fmt::format("its nearest neighbour has depth {}", least));
}

}  // namespace

Presets Bfs::presets() {
  return {.quick = {"graph=kronecker scale=18"}, .standard = {"graph=kronecker scale=22"}};
}

void Bfs::parameters(Parameters& parameters) {
  parameters.choice("graph", graph, {"kronecker", "grid"},
                    "Graph500's scale-free graph, or a two-dimensional grid");
  parameters.integer("scale", scale, 1, std::bit_width(std::uint64_t{kMostEntries}) - 1,
                     "log2 of the number of vertices");
}

void Bfs::load(const CaseRequest& request) {
  if (request.files.size() != 1) {
    throw InputError(fmt::format("bfs takes one graph, not {} files", request.files.size()));
  }
  loaded = std::make_shared<EdgeList>(read_graph(request.files[0]));
  if (2 * std::ssize(loaded->edges) > kMostEntries) {
    throw InputError(fmt::format("{}: has {} edges, and the limit is 2^30", request.files[0].string(),
                                 loaded->edges.size()));
  }
  graph = "file";
  scale = static_cast<Index>(std::bit_width(static_cast<std::uint64_t>(loaded->vertices - 1)));
}

void Bfs::complete() {
  if (loaded) {
    vertices = loaded->vertices;
    entries = 2 * std::ssize(loaded->edges);
    return;
  }
  if (scale > kMostScale) {
    throw InputError(
        fmt::format("scale must be at most {} for a generated graph, not {}", kMostScale, scale));
  }
  vertices = Index{1} << scale;
  entries = 2 * (graph == "grid" ? Grid(scale).edge_count() : kronecker_edge_count(scale));
}

void Bfs::generate(const Buffers& buffers, const Random& random) const {
  Edges made;
  if (!loaded) made = graph == "grid" ? Grid(scale).edges() : kronecker_edges(scale, random.stream(0));
  list_neighbours(loaded ? loaded->edges : made, writable(buffers.starts), writable(buffers.neighbours));
  vary(buffers, random);
}

void Bfs::vary(const Buffers& buffers, const Random& random) const {
  // Every source then reaches the same edges, so each call is the same work.
  const std::vector<Vertex> members = largest_component(buffers.adjacency());
  writable(buffers.source)[0] = members[random.stream(1).below(0, std::ssize(members))];
}

Work Bfs::work(const Buffers& buffers) const {
  const Adjacency adjacency = buffers.adjacency();
  const std::vector<Vertex> members = largest_component(adjacency);
  double ends = 0;
  for (const Vertex vertex : members) ends += adjacency.degree(vertex);
  // Every depth is written, but a vertex may be reached by reading only one of its edges.
  Work work{.items = ends / 2, .bytes = static_cast<double>((vertices + members.size()) * sizeof(Vertex))};
  // A search from the middle has the fewest levels.
  if (graph == "grid") work.barriers = static_cast<double>(Grid(scale).height + Grid(scale).width) / 2;
  return work;
}

Check Bfs::verify(const Buffers& before, const Buffers& after) const {
  constexpr Index kGrain = 1 << 12;
  std::vector<Check> pieces(ceil_div(vertices, kGrain));
  parallel_for(vertices, kGrain, [&, adjacency = before.adjacency()](Index begin, Index end) {
    Check& piece = pieces[begin / kGrain];
    for (Index vertex = begin; vertex < end; ++vertex) {
      std::string fault = fault_at(adjacency, after.depth.data(), before.source[0], vertex);
      if (!fault.empty() && piece.error++ == 0) piece.detail = std::move(fault);
    }
  });
  Check check;
  for (const Check& piece : pieces) {
    if (check.passed()) check.detail = piece.detail;
    check.error += piece.error;
  }
  return check;
}

FAIRSPEED_WORKLOAD(Bfs);

}  // namespace fairspeed::bfs
