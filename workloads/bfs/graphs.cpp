#include "workloads/bfs/graphs.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace fairspeed::bfs {
namespace {

constexpr Index kGrain = 1 << 14;

/// Calls `visit(end, other)` for both ends of each edge, in order, and `expect(end)` a little earlier. Each
/// thread reads all the edges and takes the ends in a range of its own, so the order is the same with any
/// number of threads.
template <class Expect, class Visit>
void for_each_end(const Edges& edges, Index vertices, Expect expect, Visit visit) {
  // More would only queue for memory.
  constexpr Index kMostThreads = 16;
  constexpr Index kBatch = 64;
  parallel_for(vertices, ceil_div(vertices, std::min<Index>(thread_count(), kMostThreads)),
               [&](Index begin, Index end) {
                 std::array<EdgeList::Edge, 2 * kBatch> own;
                 for (Index first = 0; first < std::ssize(edges); first += kBatch) {
                   Index count = 0;
                   for (const auto [from, to] :
                        std::span(edges).subspan(first, std::min(kBatch, std::ssize(edges) - first))) {
                     for (const EdgeList::Edge edge : {EdgeList::Edge{from, to}, {to, from}}) {
                       own[count] = edge;
                       count += static_cast<std::uint64_t>(edge.from - begin) <
                                        static_cast<std::uint64_t>(end - begin)
                                    ? 1
                                    : 0;
                     }
                   }
                   for (Index i = 0; i < count; ++i) expect(own[i].from);
                   for (Index i = 0; i < count; ++i) visit(own[i].from, own[i].to);
                 }
               });
}

/// Sets of vertices that can be joined. Each is named by its lowest vertex.
class Forest {
 public:
  explicit Forest(Index vertices) : parents_(vertices) { std::iota(parents_.begin(), parents_.end(), 0); }

  Vertex root(Vertex vertex) {
    while (parents_[vertex] != vertex) vertex = parents_[vertex] = parents_[parents_[vertex]];
    return vertex;
  }

  void join(Vertex a, Vertex b) {
    const auto [low, high] = std::minmax({root(a), root(b)});
    parents_[high] = low;
  }

  Vertex largest() {
    std::vector<Vertex> sizes(parents_.size());
    for (Vertex vertex = 0; vertex < sizes.size(); ++vertex) ++sizes[root(vertex)];
    return static_cast<Vertex>(std::ranges::max_element(sizes) - sizes.begin());
  }

 private:
  std::vector<Vertex> parents_;
};

}  // namespace

Edges kronecker_edges(Index scale, const Random& random) {
  // The chances of the four quadrants are 0.57, 0.19, 0.19 and 0.05. These are their running sums, of 2^16.
  constexpr std::array<std::uint16_t, 3> kEnds{37356, 49807, 62259};
  constexpr Index kLevelsInDraw = 4;
  const std::uint64_t all = (std::uint64_t{1} << scale) - 1;
  const auto scrambled = [&, key = random.stream(0).bits(0)](std::uint64_t vertex) {
    for (const std::uint64_t odd : {key | 1, key >> 32 | 1}) {
      vertex = (vertex * odd + (odd >> 1)) & all;
      vertex ^= vertex >> (scale / 2 + 1);
    }
    return static_cast<Vertex>(vertex);
  };
  const Index draws = ceil_div(scale, kLevelsInDraw);
  Edges edges(kronecker_edge_count(scale));
  parallel_for(std::ssize(edges), kGrain, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      std::uint64_t row = 0;
      std::uint64_t column = 0;
      for (Index draw = 0; draw < draws; ++draw) {
        const std::uint64_t bits = random.bits(i * draws + draw);
        for (Index level = 0; level < kLevelsInDraw; ++level) {
          const auto chance = static_cast<std::uint16_t>(bits >> 16 * level);
          row = 2 * row + (chance >= kEnds[1]);
          column = 2 * column + ((chance >= kEnds[0]) ^ (chance >= kEnds[1]) ^ (chance >= kEnds[2]));
        }
      }
      edges[i] = {scrambled(row & all), scrambled(column & all)};
    }
  });
  return edges;
}

Edges Grid::edges() const {
  Edges all;
  all.reserve(edge_count());
  for (Vertex vertex = 0; vertex < height * width; ++vertex) {
    if ((vertex + 1) % width != 0) all.push_back({vertex, vertex + 1});
    if (vertex + width < height * width) all.push_back({vertex, static_cast<Vertex>(vertex + width)});
  }
  return all;
}

void list_neighbours(const Edges& edges, std::span<std::uint32_t> starts, std::span<Vertex> neighbours) {
  // Each vertex's degree, then its next free entry, and so at last the start of the vertex after it.
  const std::span<std::uint32_t> next = starts.subspan(1);
  std::ranges::fill(starts, 0);
  for_each_end(edges, std::ssize(next), [](Vertex) {}, [&](Vertex end, Vertex) { ++next[end]; });
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0u);
  for_each_end(
      edges, std::ssize(next), [&](Vertex end) { __builtin_prefetch(&neighbours[next[end]]); },
      [&](Vertex end, Vertex other) { neighbours[next[end]++] = other; });
}

// Two edges of each vertex join most of a giant component, whose other edges then need not be read: any that
// leaves it is also listed at its other end (Sutton, Ben-Nun and Barak, 2018).
std::vector<Vertex> largest_component(const Adjacency& graph) {
  constexpr Index kAhead = 32;
  Forest forest(graph.vertices);
  for (Vertex vertex = 0; vertex < graph.vertices; ++vertex) {
    __builtin_prefetch(graph.neighbours + graph.starts[std::min(vertex + kAhead, graph.vertices)]);
    if (graph.degree(vertex) > 0) forest.join(vertex, graph.around(vertex).front());
    if (graph.degree(vertex) > 1) forest.join(vertex, graph.around(vertex)[1]);
  }
  const Vertex giant = forest.largest();
  for (Vertex vertex = 0; vertex < graph.vertices; ++vertex) {
    if (graph.degree(vertex) <= 2 || forest.root(vertex) == forest.root(giant)) continue;
    for (const Vertex neighbour : graph.around(vertex)) forest.join(vertex, neighbour);
  }
  std::vector<Vertex> members;
  for (Vertex vertex = 0, largest = forest.largest(); vertex < graph.vertices; ++vertex) {
    if (forest.root(vertex) == largest) members.push_back(vertex);
  }
  return members;
}

}  // namespace fairspeed::bfs
