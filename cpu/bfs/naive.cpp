// The textbook search from a queue, and the same with each level shared among the cores.
#include <algorithm>
#include <atomic>
#include <vector>

#include "common/core/typed_contender.hpp"
#include "workloads/bfs/bfs.hpp"

namespace fairspeed::bfs {
namespace {

class Naive {
 public:
  Naive(const Bfs& problem, const Bfs::Buffers& /*constants*/, Context& context)
      : queue_(context.allocate<Vertex>(problem.vertices)) {}

  void run(const Bfs& /*problem*/, const Bfs::Buffers& buffers, Context& /*context*/) const {
    const Adjacency graph = buffers.adjacency();
    Depth* const depth = buffers.depth.data();
    std::ranges::fill(buffers.depth, kUnreached);
    Vertex* tail = queue_.data();
    depth[*tail++ = buffers.source[0]] = 0;
    for (const Vertex* head = queue_.data(); head < tail; ++head) {
      const Depth next = depth[*head] + 1;
      for (const Vertex neighbour : graph.around(*head)) {
        if (depth[neighbour] != kUnreached) continue;
        depth[neighbour] = next;
        *tail++ = neighbour;
      }
    }
  }

 private:
  Scratch<Vertex> queue_;
};

class Threaded {
 public:
  Threaded(const Bfs& problem, const Bfs::Buffers& /*constants*/, Context& context)
      : queue_(context.allocate<Vertex>(problem.vertices)), found_(context.threads()) {}

  void run(const Bfs& problem, const Bfs::Buffers& buffers, Context& /*context*/) {
    constexpr Index kFillGrain = 1 << 16;
    constexpr Index kGrain = 64;
    const Adjacency graph = buffers.adjacency();
    Depth* const depth = buffers.depth.data();
    Vertex* const queue = queue_.data();
    parallel_for(problem.vertices, kFillGrain,
                 [&](Index begin, Index end) { std::fill(depth + begin, depth + end, kUnreached); });
    depth[queue[0] = buffers.source[0]] = 0;
    std::atomic<Index> tail = 1;
    for (Index head = 0, level = 1; head < tail; ++level) {
      const std::span<const Vertex> frontier(queue + head, queue + tail);
      head = tail;
      parallel_for(std::ssize(frontier), kGrain, [&](Index begin, Index end) {
        std::vector<Vertex>& found = found_[thread_slot()].vertices;
        found.clear();
        for (const Vertex vertex : frontier.subspan(begin, end - begin)) {
          for (const Vertex neighbour : graph.around(vertex)) {
            const std::atomic_ref its_depth(depth[neighbour]);
            if (its_depth.load(std::memory_order_relaxed) != kUnreached) continue;
            if (its_depth.exchange(level, std::memory_order_relaxed) == kUnreached)
              found.push_back(neighbour);
          }
        }
        std::ranges::copy(found, queue + tail.fetch_add(std::ssize(found)));
      });
    }
  }

 private:
  struct alignas(64) Found {
    std::vector<Vertex> vertices;
  };

  Scratch<Vertex> queue_;
  std::vector<Found> found_;  ///< By each thread.
};

FAIRSPEED_CONTENDER(Bfs, "cpu/naive", Tier::naive, with_setup<Naive>);
FAIRSPEED_CONTENDER(Bfs, "cpu/threaded", Tier::threaded, with_setup<Threaded>);

}  // namespace
}  // namespace fairspeed::bfs
