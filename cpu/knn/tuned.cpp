// With many queries the search is limited by the FMA units: it is the matrix product of filter.hpp, whose
// results are compared with each query's limit while they are in registers, and nearly all end there.
//
// Set-up lays the points out in panels. A thread holds a group of queries in its L2 cache, and takes panels
// past it. Each thread that works on a group must find its own limits, so threads start on different groups,
// and share one only when there are too few to go round.
#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <memory>
#include <mutex>
#include <vector>

#include "common/core/typed_contender.hpp"
#include "cpu/knn/shortlist.hpp"
#include "cpu/runtime/cache_line.hpp"
#include "workloads/knn/kernels/filter.hpp"

#ifndef FAIRSPEED_CPU_KNN_SEARCH
#define FAIRSPEED_CPU_KNN_SEARCH
namespace fairspeed::knn {

/// The layout depends on the SIMD target, so each has its own.
struct Search {
  virtual ~Search() = default;
  virtual void run(const Knn::Buffers& buffers) = 0;
};

}  // namespace fairspeed::knn
#endif

// foreach_target.h includes this file again for each SIMD target, and must come before highway.h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/knn/tuned.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/knn/panel-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::knn::HWY_NAMESPACE {
namespace {

/// A group's coordinates take about this much of L2.
constexpr Index kGroupBytes = 3 << 17;
constexpr Index kLargestGroup = 512;
/// With fewer queries than this, a group would wait for points that come from memory.
constexpr Index kStreamingGroup = 128;
constexpr Index kCachedBytes = 1 << 20;
/// Threads take panels in runs of this size.
constexpr Index kRunBytes = 1 << 19;

/// Writes a row's coordinates from the centre, times `scale` and `step` apart. Returns its squared length.
float spread(const float* row, const std::vector<float>& centre, float scale, float* to, Index step) {
  for (Index d = 0; d < std::ssize(centre); ++d) to[d * step] = scale * (row[d] - centre[d]);
  return measure(row, centre.data(), std::ssize(centre));
}

struct Panels {
  Panels(const Knn& problem, const Knn::Buffers& constants, Context& context)
      : points(problem, constants),
        centre(problem.dim),
        count(ceil_div(problem.n, kPanel)),
        floats((problem.dim + 1) * kPanel),
        memory(context.allocate<float>(count * floats)) {
    parallel_for(problem.dim, kLineFloats, [&](Index begin, Index end) {
      for (Index d = begin; d < end; ++d) centre[d] = points.centre(d);
    });
    parallel_for(count, run_length(), [&](Index begin, Index end) {
      for (Index panel = begin; panel < end; ++panel) pack(panel);
    });
  }

  float* at(Index panel) const { return memory.data() + panel * floats; }
  Index bytes() const { return floats * Index{sizeof(float)}; }
  Index run_length() const { return ceil_div(kRunBytes, bytes()); }

  /// Places past the last point are infinitely far away.
  void pack(Index panel) const {
    for (Index i = 0; i < kPanel; ++i) {
      const Index position = panel * kPanel + i;
      const float length =
          spread(points.row(points.id_at(position)), centre, 1, at(panel) + kPanel + i, kPanel);
      at(panel)[i] = position < points.n ? (1 - points.margin()) * length : INFINITY;
    }
  }

  Points points;
  std::vector<float> centre;
  Index count;
  Index floats;  ///< In each.
  Scratch<float> memory;
};

/// One thread's search for a group of queries.
class Sweep {
 public:
  Sweep(const Panels& panels, Index group, Index k)
      : panels_(panels),
        dim_(panels.points.dim),
        strips_(group * dim_),
        lengths_(group),
        limits_(group),
        lists_(group, Shortlist(panels.points, k, measure)) {}

  void start(const float* queries, Index count) {
    count_ = count;
    for (Index i = 0; i < count; ++i) {
      float* const column = &strips_[i / kStrip * kStrip * dim_ + i % kStrip];
      lengths_[i] =
          (1 - panels_.points.margin()) * spread(queries + i * dim_, panels_.centre, -2, column, kStrip);
      lists_[i].start(queries + i * dim_);
    }
    std::fill(std::fill_n(limits_.begin(), count, INFINITY), limits_.end(), -INFINITY);
  }

  void take(Index first_panel, Index end_panel) {
    // The next panel is fetched evenly during this one.
    const Index pace = std::min(kLineBytes, panels_.bytes() / (ceil_div(count_, kStrip) * dim_));
    const Index share = panels_.bytes() / ceil_div(count_, kStrip);
    Scores scores;
    for (Index panel = first_panel; panel < end_panel; ++panel) {
      const auto* later = reinterpret_cast<const char*>(panels_.at(std::min(panel + 1, end_panel - 1)));
      for (Index first = 0; first < count_; first += kStrip, later += share) {
        unsigned passed =
            score_tile(&strips_[first * dim_], panels_.at(panel), dim_, &limits_[first], later, pace, scores);
        for (; passed != 0; passed &= passed - 1) {
          const int r = std::countr_zero(passed);
          admit(first + r, panel, scores.of[r]);
        }
      }
    }
  }

  void finish(float* distances, std::uint32_t* neighbours, Index k, std::mutex& outputs) {
    for (Index i = 0; i < count_; ++i) lists_[i].settle();
    const std::scoped_lock lock(outputs);
    for (Index i = 0; i < count_; ++i) lists_[i].merge_into(distances + i * k, neighbours + i * k);
  }

 private:
  HWY_NOINLINE void admit(Index query, Index panel, const float* scores) {
    Shortlist& list = lists_[query];
    const float length = lengths_[query];
    const float width = 3 * panels_.points.margin();
    for (std::uint64_t bits = below(scores, limits_[query]); bits != 0; bits &= bits - 1) {
      const int i = std::countr_zero(bits);
      const float lower = scores[i] + length;
      const float limit = list.limit();
      list.add({.lower = lower,
                .upper = lower + width * (panels_.at(panel)[i] + length),
                .position = static_cast<std::uint32_t>(panel * kPanel + i)});
      if (list.limit() == limit) continue;
      limits_[query] = list.limit() - length;
      bits &= below(scores, limits_[query]) | std::uint64_t{1} << i;
    }
  }

  const Panels& panels_;
  Index dim_;
  Index count_ = 0;
  std::vector<float> strips_;
  std::vector<float> lengths_;  ///< Squared, and shrunk by the margin.
  std::vector<float> limits_;   ///< For scores.
  std::vector<Shortlist> lists_;
};

class PanelSearch final : public Search {
 public:
  PanelSearch(const Knn& problem, const Knn::Buffers& constants, Context& context)
      : problem_(problem),
        panels_(problem, constants, context),
        group_size_(group_size(context.threads())),
        groups_(ceil_div(problem.queries, group_size_)),
        sweeps_(std::min<Index>(context.threads(),
                                std::ssize(groups_) * ceil_div(panels_.count, panels_.run_length())),
                Sweep(panels_, group_size_, problem.k)) {}

  void run(const Knn::Buffers& buffers) override {
    const Index groups = std::ssize(groups_);
    parallel_for(buffers.distances.size(), 1 << 16, [&](Index begin, Index end) {
      std::fill(&buffers.distances[begin], buffers.distances.data() + end, INFINITY);
    });
    for (Group& group : groups_) group.next_panel = 0;
    std::atomic<Index> next_group = 0;
    parallel_for(std::ssize(sweeps_), [&](Index worker) {
      for (Index group = next_group++; group < groups; group = next_group++) {
        work_on(group, sweeps_[worker], buffers);
      }
      for (Index group = neediest(); group >= 0; group = neediest()) work_on(group, sweeps_[worker], buffers);
    });
  }

 private:
  struct alignas(kLineBytes) Group {
    std::atomic<Index> next_panel;
    std::atomic<int> workers;
    std::mutex outputs;
  };

  Index group_size(int threads) const {
    const Index largest =
        std::clamp(kGroupBytes / (problem_.dim * Index{sizeof(float)}), Index{48}, kLargestGroup);
    const Index smallest = panels_.count * panels_.bytes() > kCachedBytes ? kStreamingGroup : kStrip;
    const Index for_all_threads = round_up(ceil_div(problem_.queries, largest), threads);
    const Index groups = std::min(for_all_threads, ceil_div(problem_.queries, std::min(smallest, largest)));
    return round_up(ceil_div(problem_.queries, groups), kStrip);
  }

  /// The group with the most panels left for each thread, if one more joined it; -1 if none has any.
  Index neediest() const {
    Index found = -1;
    Index most = 0;
    for (Index group = 0; group < std::ssize(groups_); ++group) {
      const Index left = panels_.count - groups_[group].next_panel;
      const Index each = left > 0 ? ceil_div(left, groups_[group].workers + 1) : 0;
      if (each <= most) continue;
      most = each;
      found = group;
    }
    return found;
  }

  void work_on(Index index, Sweep& sweep, const Knn::Buffers& buffers) {
    Group& group = groups_[index];
    const Index run = panels_.run_length();
    Index panel = group.next_panel.fetch_add(run);
    if (panel >= panels_.count) return;
    ++group.workers;
    const Index first = index * group_size_;
    sweep.start(&buffers.queries[first * problem_.dim], std::min(group_size_, problem_.queries - first));
    for (; panel < panels_.count; panel = group.next_panel.fetch_add(run)) {
      sweep.take(panel, std::min(panel + run, panels_.count));
    }
    --group.workers;
    sweep.finish(&buffers.distances[first * problem_.k], &buffers.neighbours[first * problem_.k], problem_.k,
                 group.outputs);
  }

  const Knn& problem_;
  Panels panels_;
  Index group_size_;
  std::vector<Group> groups_;
  std::vector<Sweep> sweeps_;
};

Search* make_search(const Knn& problem, const Knn::Buffers& constants, Context& context) {
  return new PanelSearch(problem, constants, context);
}

}  // namespace
}  // namespace fairspeed::knn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairspeed::knn {
namespace {

HWY_EXPORT(make_search);

class Tuned {
 public:
  Tuned(const Knn& problem, const Knn::Buffers& constants, Context& context)
      : search_(HWY_DYNAMIC_DISPATCH(make_search)(problem, constants, context)) {}

  void run(const Knn& /*problem*/, const Knn::Buffers& buffers, Context& /*context*/) {
    search_->run(buffers);
  }

 private:
  std::unique_ptr<Search> search_;
};

FAIRSPEED_CONTENDER(Knn, "cpu/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::knn
#endif  // HWY_ONCE
