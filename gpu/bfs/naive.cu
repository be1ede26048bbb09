// The textbook search: a launch for each level, with a thread for each vertex of the last one. The host reads
// how many vertices each launch found.
#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "workloads/bfs/bfs.hpp"

namespace fairspeed::bfs {
namespace {

constexpr int kThreads = 256;

struct Frontiers {
  Vertex* vertices;
  std::uint32_t* tail;
};

__global__ void start(Index vertices, const Vertex* source, Depth* depth, Frontiers queue) {
  const Index vertex = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (vertex < vertices) depth[vertex] = vertex == *source ? 0 : kUnreached;
  if (vertex > 0) return;
  queue.vertices[0] = *source;
  *queue.tail = 1;
}

__global__ void visit(Adjacency graph, Frontiers queue, Index begin, Index end, Depth level, Depth* depth) {
  const Index i = begin + Index{blockIdx.x} * kThreads + threadIdx.x;
  if (i >= end) return;
  const Vertex vertex = queue.vertices[i];
  for (std::uint32_t entry = graph.starts[vertex], last = graph.starts[vertex + 1]; entry < last; ++entry) {
    const Vertex neighbour = graph.neighbours[entry];
    if (depth[neighbour] == kUnreached && atomicCAS(&depth[neighbour], kUnreached, level) == kUnreached) {
      queue.vertices[atomicAdd(queue.tail, 1)] = neighbour;
    }
  }
}

class Naive {
 public:
  Naive(const Bfs& problem, const Bfs::Buffers& /*constants*/, Context& context)
      : memory_(context.allocate<Vertex>(problem.vertices + 1)) {}

  void run(const Bfs& problem, const Bfs::Buffers& buffers, Context& context) const {
    const cudaStream_t stream = cuda::stream(context);
    const Frontiers queue{memory_.data(), memory_.data() + problem.vertices};
    start<<<ceil_div(problem.vertices, kThreads), kThreads, 0, stream>>>(
        problem.vertices, buffers.source.data(), buffers.depth.data(), queue);
    Depth level = 1;
    for (std::uint32_t head = 0, tail = 1; head < tail; ++level) {
      visit<<<ceil_div(tail - head, kThreads), kThreads, 0, stream>>>(buffers.adjacency(), queue, head, tail,
                                                                      level, buffers.depth.data());
      head = tail;
      cuda::check(cudaMemcpyAsync(&tail, queue.tail, sizeof tail, cudaMemcpyDeviceToHost, stream),
                  "cudaMemcpyAsync");
      cuda::check(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
    }
  }

 private:
  Scratch<Vertex> memory_;
};

FAIRSPEED_CONTENDER(Bfs, "cuda/naive", Tier::naive, with_setup<Naive>);

}  // namespace
}  // namespace fairspeed::bfs
