// A direction-optimising search (direction.hpp) in one cooperative launch, so that a level costs a barrier
// across the grid and no trip to the host.
//
// Top-down, a warp takes a few runs of neighbours and deals their entries evenly to its lanes, whatever the
// degrees. Bottom-up, a warp takes the 32 vertices of a word of the visited bitmap. Each tries its hubs and
// then a few neighbours; the whole warp reads any list that is longer.
#include <cooperative_groups.h>

#include <algorithm>

#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "workloads/bfs/kernels/direction.hpp"

namespace fairspeed::bfs {
namespace {

constexpr int kWarp = 32;
constexpr unsigned kAllLanes = 0xffffffff;
/// Large blocks make the grid's barrier short.
constexpr int kThreads = 1024;
/// A graph gets a block for each this many entries, until the card is full.
constexpr Index kBlockEntries = 1 << 14;
constexpr std::uint32_t kLongestRun = 2 * kWarp;
/// Neighbours that a lane reads by itself, all at once.
constexpr int kLaneNeighbours = 8;

/// What a step found: runs or vertices in the low half, and the runs' entries in the high half.
using Tally = unsigned long long;
/// A step adds to one tally and clears the next, while slow threads may still be reading the last.
constexpr int kTallies = 3;

struct Search {
  Hubs hubs;
  const Vertex* source;
  Depth* depth;
  Run* runs;  ///< Two lists of `most_runs`, for the last level and the next in turn.
  Index most_runs;
  std::uint32_t* visited;  ///< Two bitmaps of `words`, likewise.
  Index words;
  Tally* tallies;
};

__device__ int lane() { return threadIdx.x % kWarp; }
__device__ std::uint32_t warp_count() { return gridDim.x * (kThreads / kWarp); }
/// Consecutive warps are in different blocks, so that a little work still spreads over the card.
__device__ std::uint32_t warp_index() { return threadIdx.x / kWarp * gridDim.x + blockIdx.x; }

/// The items of all lanes, each of which has `count`, dealt to the lanes 32 at a time.
class Deal {
 public:
  __device__ explicit Deal(std::uint32_t count) : start_(count) {
    for (int step = 1; step < kWarp; step *= 2) {
      const std::uint32_t below = __shfl_up_sync(kAllLanes, start_, step);
      if (lane() >= step) start_ += below;
    }
    total_ = __shfl_sync(kAllLanes, start_, kWarp - 1);
    start_ -= count;
  }

  __device__ std::uint32_t total() const { return total_; }

  /// All lanes call `use(item, owner, index)` together: item `item` of all is number `index` of lane `owner`.
  /// In the last round, some lanes have an item from `total()` on, which they must leave alone.
  template <class Use>
  __device__ void for_each(Use use) const {
    for (std::uint32_t first = 0; first < total_; first += kWarp) {
      const std::uint32_t item = first + lane();
      int owner = 0;
      for (int step = kWarp / 2; step > 0; step /= 2)
        owner += __shfl_sync(kAllLanes, start_, owner + step) <= item ? step : 0;
      use(item, owner, item - __shfl_sync(kAllLanes, start_, owner));
    }
  }

 private:
  std::uint32_t start_;
  std::uint32_t total_;
};

/// The warp appends the runs of its lanes' vertices that were `found`, with one atomic addition.
__device__ void append(const Adjacency& graph, bool found, Vertex vertex, Run* runs, Tally* tally) {
  if (!__any_sync(kAllLanes, found)) return;
  const std::uint32_t begin = found ? __ldg(graph.starts + vertex) : 0;
  const std::uint32_t end = found ? __ldg(graph.starts + vertex + 1) : 0;
  std::uint32_t entries = end - begin;
  const Deal deal((entries + kLongestRun - 1) / kLongestRun);
  for (int step = 1; step < kWarp; step *= 2) entries += __shfl_xor_sync(kAllLanes, entries, step);
  std::uint32_t first = 0;
  if (lane() == 0) first = static_cast<std::uint32_t>(atomicAdd(tally, Tally{entries} << 32 | deal.total()));
  runs += __shfl_sync(kAllLanes, first, 0);
  deal.for_each([&](std::uint32_t item, int owner, std::uint32_t index) {
    const std::uint32_t start = __shfl_sync(kAllLanes, begin, owner) + index * kLongestRun;
    const std::uint32_t last = __shfl_sync(kAllLanes, end, owner);
    if (item < deal.total()) runs[item] = {start, std::min(start + kLongestRun, last)};
  });
}

__device__ void step_top_down(const Search& search, const Run* last, Tally listed, Depth level, Run* next,
                              Tally* tally) {
  const Adjacency& graph = search.hubs.graph;
  const auto count = static_cast<std::uint32_t>(listed);
  // As few runs as give a warp about one round of entries, unless there are more than that for every warp.
  const auto filling = static_cast<std::uint32_t>(
      __fdividef(kWarp * static_cast<float>(count), static_cast<float>(listed >> 32)));
  const std::uint32_t taken = std::min(std::max({filling, count / warp_count(), 1u}), std::uint32_t{kWarp});
  for (std::uint32_t first = warp_index() * taken; first < count; first += warp_count() * taken) {
    const Run run = lane() < taken && first + lane() < count ? last[first + lane()] : Run{};
    const Deal deal(run.end - run.begin);
    deal.for_each([&](std::uint32_t item, int owner, std::uint32_t index) {
      const std::uint32_t entry = __shfl_sync(kAllLanes, run.begin, owner) + index;
      const Vertex vertex = item < deal.total() ? __ldg(graph.neighbours + entry) : 0;
      const bool found = item < deal.total() && atomicMin(search.depth + vertex, level) == kUnreached;
      append(graph, found, vertex, next, tally);
    });
  }
}

/// Vertices without an edge, and the padding, count as visited.
__device__ void mark_visited(const Search& search, std::uint32_t* visited) {
#pragma unroll 4
  for (std::uint32_t word = warp_index(); word < search.words; word += warp_count()) {
    const Vertex vertex = std::min<Index>(word * kWarp + lane(), search.hubs.graph.vertices - 1);
    const bool done = (vertex != word * kWarp + lane()) | (search.depth[vertex] != kUnreached) |
                      (search.hubs.graph.degree(vertex) == 0);
    const unsigned bits = __ballot_sync(kAllLanes, done);
    if (lane() == 0) visited[word] = bits;
  }
}

/// A vertex that is left has no neighbour before the last level, so any visited neighbour will do.
__device__ void step_bottom_up(const Search& search, const std::uint32_t* before, Depth level,
                               std::uint32_t* after, Tally* tally) {
  const Adjacency& graph = search.hubs.graph;
  const auto is_visited = [=](Vertex vertex) { return (before[vertex / kWarp] >> vertex % kWarp & 1) != 0; };
  std::uint32_t count = 0;
  for (std::uint32_t word = warp_index(); word < search.words; word += warp_count()) {
    const Vertex vertex = word * kWarp + lane();
    const std::uint32_t known = before[word];
    bool found = false;
    Run rest{};
    if ((known >> lane() & 1) == 0) {
      const Vertex second = __ldg(search.hubs.second + vertex);
      found = is_visited(__ldg(search.hubs.first + vertex)) | is_visited(second & ~Hubs::kHasOthers);
      if (!found && (second & Hubs::kHasOthers) != 0) {
        rest = {__ldg(graph.starts + vertex), __ldg(graph.starts + vertex + 1)};
#pragma unroll
        for (int i = 0; i < kLaneNeighbours; ++i)
          found |= is_visited(__ldg(graph.neighbours + std::min(rest.begin + i, rest.end - 1)));
        rest.begin += kLaneNeighbours;
      }
    }
    for (unsigned open = __ballot_sync(kAllLanes, !found && rest.begin < rest.end); open != 0;
         open &= open - 1) {
      const int owner = __ffs(open) - 1;
      const std::uint32_t end = __shfl_sync(kAllLanes, rest.end, owner);
      bool seen = false;
      for (std::uint32_t first = __shfl_sync(kAllLanes, rest.begin, owner); first < end && !seen;
           first += kWarp) {
        seen = __any_sync(kAllLanes, is_visited(__ldg(graph.neighbours + std::min(first + lane(), end - 1))));
      }
      found |= seen && lane() == owner;
    }
    if (found) search.depth[vertex] = level;
    const unsigned bits = __ballot_sync(kAllLanes, found);
    if (lane() == 0) after[word] = known | bits;
    count += __popc(bits);
  }
  if (lane() == 0 && count > 0) atomicAdd(tally, Tally{count});
}

/// Lists the level that the last bottom-up step found. A warp reads 32 words at once, since most have none of
/// it.
__device__ void list_level(const Search& search, const std::uint32_t* before, const std::uint32_t* after,
                           Run* runs, Tally* tally) {
  for (std::uint32_t first = warp_index() * kWarp; first < search.words; first += warp_count() * kWarp) {
    const std::uint32_t word = first + lane();
    for (std::uint32_t bits = word < search.words ? after[word] & ~before[word] : 0;
         __any_sync(kAllLanes, bits != 0); bits &= bits - 1) {
      append(search.hubs.graph, bits != 0, word * kWarp + __ffs(bits) - 1, runs, tally);
    }
  }
}

/// Every thread takes the same turns, since all read the same tallies.
__global__ void __launch_bounds__(kThreads, 1) search_levels(const __grid_constant__ Search search) {
  const Adjacency& graph = search.hubs.graph;
  const Index thread = Index{blockIdx.x} * kThreads + threadIdx.x;
  int turn = 0;
  const auto step = [&](auto work) {
    Tally* const tally = search.tallies + turn;
    turn = (turn + 1) % kTallies;
    if (thread == 0) search.tallies[turn] = 0;
    work(tally);
    cooperative_groups::this_grid().sync();
    return *tally;
  };
  const auto runs = [&](Depth level) { return search.runs + level % 2 * search.most_runs; };
  const auto visited = [&](Depth level) { return search.visited + level % 2 * search.words; };

  Tally listed = step([&](Tally* tally) {
    const Vertex source = *search.source;
    for (Index vertex = thread; vertex < graph.vertices; vertex += Index{gridDim.x} * kThreads) {
      search.depth[vertex] = vertex == source ? 0 : kUnreached;
    }
    if (thread >= kWarp) return;
    if (thread == 0) *tally = 0;
    append(graph, thread == 0, source, runs(0), tally);
  });
  for (Depth level = 0; listed != 0;) {
    if (!goes_bottom_up(graph, static_cast<Index>(listed >> 32))) {
      ++level;
      listed = step(
          [&](Tally* tally) { step_top_down(search, runs(level - 1), listed, level, runs(level), tally); });
      continue;
    }
    step([&](Tally*) { mark_visited(search, visited(level)); });
    do {
      ++level;
      listed = step(
          [&](Tally* tally) { step_bottom_up(search, visited(level - 1), level, visited(level), tally); });
    } while (stays_bottom_up(graph, static_cast<Index>(listed)));
    if (listed == 0) return;
    listed = step(
        [&](Tally* tally) { list_level(search, visited(level - 1), visited(level), runs(level), tally); });
  }
}

__global__ void __launch_bounds__(kThreads) choose_hubs(Hubs hubs) {
  const Index vertex = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (vertex < hubs.graph.vertices) hubs.choose(static_cast<Vertex>(vertex));
}

class Tuned {
 public:
  Tuned(const Bfs& problem, const Bfs::Buffers& constants, Context& context)
      : hubs_(context.allocate<Vertex>(2 * problem.vertices)),
        runs_(context.allocate<Run>(2 * (problem.vertices + problem.entries / kLongestRun))),
        visited_(context.allocate<std::uint32_t>(2 * ceil_div(problem.vertices, kWarp))),
        tallies_(context.allocate<Tally>(kTallies)),
        search_{.hubs = {constants.adjacency(), hubs_.data(), hubs_.data() + problem.vertices},
                .runs = runs_.data(),
                .most_runs = runs_.size() / 2,
                .visited = visited_.data(),
                .words = visited_.size() / 2,
                .tallies = tallies_.data()} {
    int resident = 0;
    cuda::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, search_levels, kThreads, 0),
                "cudaOccupancyMaxActiveBlocksPerMultiprocessor");
    blocks_ = std::min<Index>(ceil_div(problem.entries + problem.vertices, kBlockEntries),
                              resident * cuda::attribute(cudaDevAttrMultiProcessorCount));
    choose_hubs<<<ceil_div(problem.vertices, kThreads), kThreads, 0, cuda::stream(context)>>>(search_.hubs);
    cuda::check(cudaGetLastError(), "choosing hubs");
  }

  void run(const Bfs& /*problem*/, const Bfs::Buffers& buffers, Context& context) {
    search_.source = buffers.source.data();
    search_.depth = buffers.depth.data();
    void* arguments[] = {&search_};
    cuda::check(cudaLaunchCooperativeKernel(reinterpret_cast<const void*>(search_levels), blocks_, kThreads,
                                            arguments, 0, cuda::stream(context)),
                "cudaLaunchCooperativeKernel");
  }

 private:
  Scratch<Vertex> hubs_;
  Scratch<Run> runs_;
  Scratch<std::uint32_t> visited_;
  Scratch<Tally> tallies_;
  Search search_;
  unsigned blocks_ = 0;
};

FAIRSPEED_CONTENDER(Bfs, "cuda/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::bfs
