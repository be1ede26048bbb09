// Top-down levels, which are limited by the latency of scattered reads: of a vertex's run of neighbours, of
// their depths, and of where their own runs start. Each of the three is done for a batch at a time, so that
// the misses overlap.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <span>
#include <utility>
#include <vector>

#include "cpu/bfs/crew.hpp"
#include "cpu/runtime/prefetch.hpp"
#include "workloads/bfs/kernels/direction.hpp"

namespace fairspeed::bfs {

/// The runs of neighbours that one member has found for the next level.
struct alignas(2 * kLineBytes) Finds {
  static constexpr std::uint32_t kLongestRun = 256;

  std::vector<Run> runs;  ///< Only grows; the first `count` are in use.
  Index count = 0;
  Index entries = 0;

  void add(const Adjacency& graph, std::span<const Vertex> vertices) {
    make_room(std::ssize(vertices));
    Run* const added = runs.data() + count;
    Index sum = 0;
    std::uint32_t longest = 0;
    for (Index i = 0; i < std::ssize(vertices); ++i) {
      const Run run{graph.starts[vertices[i]], graph.starts[vertices[i] + 1]};
      added[i] = run;
      // Into L2, where a small level's neighbours stay until their turn.
      prefetch_to_l2(graph.neighbours + run.begin);
      sum += run.end - run.begin;
      longest = std::max(longest, run.end - run.begin);
    }
    entries += sum;
    const Index first = std::exchange(count, count + std::ssize(vertices));
    if (longest <= kLongestRun) return;
    make_room(sum / kLongestRun);
    for (Run& run : std::span(runs).subspan(first, vertices.size())) {
      for (; run.end - run.begin > kLongestRun; run.end -= kLongestRun)
        runs[count++] = {run.end - kLongestRun, run.end};
    }
  }

 private:
  void make_room(Index more) {
    if (count + more > std::ssize(runs)) runs.resize(2 * (count + more));
  }
};

class TopDown {
 public:
  TopDown(const Adjacency& graph, int members)
      : graph_(graph), is_local_(is_local(graph)), last_(members), next_(members), firsts_(members + 1) {}

  /// Of the level that was found last.
  Index entries() const { return entries_; }

  /// Starts again from the vertices that `find` adds to `finds(member)`.
  template <class Find>
  void restart(Find find) {
    for (Finds& finds : next_) clear(finds);
    find([&](int member) -> Finds& { return next_[member]; });
    advance(std::ssize(next_));
  }

  /// Gives `level` to the unreached neighbours of the last level.
  void step(Crew& crew, Depth* depth, Depth level) {
    const Index runs = firsts_[finders_];
    const auto members = static_cast<int>(std::clamp<Index>(entries_ / kLeastShare, 1, crew.size()));
    std::atomic<Index> taken = 0;
    crew.share(members, [&](int member) {
      clear(next_[member]);
      // An even share of a small level is mostly what the member found itself, and has in its cache.
      if (entries_ < kMostEvenShare * members)
        return visit(runs * member / members, runs * (member + 1) / members, depth, level, next_[member]);
      const Index grain = std::max<Index>(runs * kPieceEntries / entries_, 1);
      for (Index begin = taken.fetch_add(grain); begin < runs; begin = taken.fetch_add(grain)) {
        visit(begin, std::min(begin + grain, runs), depth, level, next_[member]);
      }
    });
    advance(members);
  }

 private:
  /// These three count entries: the fewest that repay a member's joining in, the most that are shared out
  /// evenly, and those in a piece of a larger level.
  static constexpr Index kLeastShare = 512;
  static constexpr Index kMostEvenShare = 4096;
  static constexpr Index kPieceEntries = 2048;
  static constexpr Index kBatch = 256;
  static constexpr Index kRunsAhead = 32;

  /// Whether most vertices have a neighbour in their own line of depths, as in a mesh. Then the last level
  /// has left those lines in cache, and prefetching them would only cost time.
  static bool is_local(const Adjacency& graph) {
    constexpr Index kSamples = 256;
    constexpr Index kLineDepths = kLineBytes / sizeof(Depth);
    Index local = 0;
    for (Index i = 0; i < kSamples; ++i) {
      const Index vertex = Random(0).below(i, graph.vertices);
      local += std::ranges::any_of(graph.around(vertex),
                                   [&](Index other) { return std::abs(other - vertex) < kLineDepths; });
    }
    return 2 * local > kSamples;
  }

  static void clear(Finds& finds) {
    finds.count = 0;
    finds.entries = 0;
  }

  void advance(Index finders) {
    last_.swap(next_);
    finders_ = finders;
    entries_ = 0;
    for (Index member = 0; member < finders; ++member) {
      firsts_[member + 1] = firsts_[member] + last_[member].count;
      entries_ += last_[member].entries;
    }
  }

  /// Visits the runs [begin, end) of the last level, counted through all its finders.
  void visit(Index begin, Index end, Depth* depth, Depth level, Finds& finds) const {
    is_local_ ? visit<true>(begin, end, depth, level, finds) : visit<false>(begin, end, depth, level, finds);
  }

  template <bool kLocal>
  void visit(Index begin, Index end, Depth* depth, Depth level, Finds& finds) const {
    const Adjacency graph = graph_;
    std::array<Vertex, kBatch + Finds::kLongestRun> waiting;
    std::array<Vertex, kBatch + Finds::kLongestRun> claimed;
    Index waits = 0;
    Index claims = 0;
    // Two members may both claim a vertex. It is then visited twice, which costs less than a locked exchange
    // for each.
    const auto claim = [&](Vertex vertex) {
      const std::atomic_ref its_depth(depth[vertex]);
      if (its_depth.load(std::memory_order_relaxed) != kUnreached) return;
      its_depth.store(level, std::memory_order_relaxed);
      prefetch_to_l1(graph.starts + (claimed[claims++] = vertex));
    };
    const auto finish_batch = [&] {
      for (const Vertex vertex : std::span(waiting).first(std::exchange(waits, 0))) claim(vertex);
      finds.add(graph, std::span(claimed).first(std::exchange(claims, 0)));
    };
    Index finder = std::upper_bound(firsts_.begin(), firsts_.begin() + finders_, begin) - firsts_.begin() - 1;
    for (; begin < end; begin = firsts_[++finder]) {
      const Run* const runs = last_[finder].runs.data() + (begin - firsts_[finder]);
      const Index count = std::min(end, firsts_[finder + 1]) - begin;
      for (Index i = 0; i < std::min(count, kRunsAhead); ++i)
        prefetch_to_l1(graph.neighbours + runs[i].begin);
      for (Index i = 0; i < count; ++i) {
        if (i + kRunsAhead < count) prefetch_to_l1(graph.neighbours + runs[i + kRunsAhead].begin);
        for (const Vertex vertex :
             std::span(graph.neighbours + runs[i].begin, graph.neighbours + runs[i].end)) {
          kLocal ? claim(vertex) : prefetch_to_l1(depth + (waiting[waits++] = vertex));
        }
        if ((kLocal ? claims : waits) >= kBatch) finish_batch();
      }
    }
    finish_batch();
  }

  Adjacency graph_;
  bool is_local_;
  std::vector<Finds> last_;
  std::vector<Finds> next_;
  std::vector<Index> firsts_;  ///< How many runs the finders before each have.
  Index finders_ = 0;
  Index entries_ = 0;
};

}  // namespace fairspeed::bfs
