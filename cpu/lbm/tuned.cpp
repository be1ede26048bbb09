// A step alone is limited by memory bandwidth, so a thread takes a diamond of rows through several steps
// while they are in its cache. It sweeps the diamond along z, each step two planes behind the one before, and
// a few planes of each step wait in a ring for the next. Only the diamond's edges meet memory.
//
// There the steps work in place in the output. Streaming along y and z moves no data: a row of one direction
// is kept where it will have arrived after the last step, and each step looks for it there. Such rows are
// copied through a small stage, which keeps strides that are powers of two from aliasing in L1.
#include <algorithm>
#include <array>
#include <vector>

#include "common/core/typed_contender.hpp"
#include "cpu/lbm/diamonds.hpp"
#include "cpu/runtime/cache_line.hpp"
#include "cpu/runtime/prefetch.hpp"
#include "workloads/lbm/lbm.hpp"

// foreach_target.h includes this file again for each SIMD target, and must come before highway.h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/lbm/tuned.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/lbm/collide-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::lbm::HWY_NAMESPACE {
namespace {

HWY_INLINE void copy(const float* from, Index count, float* to) {
  const Tag d;
  if (count < kLanes) return void(std::copy_n(from, count, to));
  for (Index x = 0; x < count - kLanes; x += kLanes) hn::StoreU(hn::LoadU(d, from + x), d, to + x);
  hn::StoreU(hn::LoadU(d, from + count - kLanes), d, to + count - kLanes);
}

/// Copies a row past the caches, without reading its destination. Whole lines are written so; ends are not.
HWY_INLINE void write_through(const float* from, Index n, float* row_zero, Index start) {
  const Tag d;
  float* to = row_zero + start;
  const Index head = std::min(round_up(start, kLineFloats) - start, n);
  const Index tail = head + (n - head) / kLineFloats * kLineFloats;
  std::copy(from, from + head, to);
  for (Index x = head; x < tail; x += kLanes) hn::Stream(hn::LoadU(d, from + x), d, to + x);
  std::copy(from + tail, from + n, to + tail);
}

/// Rows that will be read from memory soon, which are fetched a few lines at a time.
class Prefetcher {
 public:
  explicit Prefetcher(Index n) : n_(n) {}

  void clear() {
    rows_.clear();
    row_ = 0;
    x_ = 0;
  }
  void add(const float* row) { rows_.push_back(row); }
  /// They should all have come after that many calls of `fetch`.
  void spread_over(Index calls) { lines_ = ceil_div(std::ssize(rows_) * ceil_div(n_, kLineFloats), calls); }

  HWY_INLINE void fetch() {
    for (Index k = 0; k < lines_ && row_ < std::ssize(rows_); ++k) {
      prefetch_to_l2(rows_[row_] + x_);
      x_ += kLineFloats;
      if (x_ < n_) continue;
      x_ = 0;
      ++row_;
    }
  }

 private:
  Index n_;
  std::vector<const float*> rows_;
  Index row_ = 0, x_ = 0, lines_ = 0;
};

/// One diamond's way along z.
class Sweep {
 public:
  Sweep(const Plan& plan, const Lbm::Buffers& buffers, Index phase, Index diamond, float* memory)
      : plan_(plan), n_(plan.diamonds.n), buffers_(buffers), stage_(memory), prefetcher_(n_) {
    memory += 2 * kDirections * plan.stride;
    for (Index step = plan.diamonds.first_step(phase); step < plan.diamonds.end_step(phase); ++step) {
      Level& level =
          levels_.emplace_back(Level{.step = step, .run = plan.diamonds.run(phase, diamond, step)});
      for (int q = 0; q < kDirections; ++q) {
        level.ring[q] = memory;
        memory += ring_planes(q) * level.run.size() * plan.stride;
      }
    }
  }

  void run() {
    for (Index front = 0; front < n_ + 2 * (std::ssize(levels_) - 1); ++front) {
      prefetcher_.clear();
      Index rows = 1;
      for_each_plane(front, [&](Index level, Index /*plane*/) { rows += levels_[level].run.size(); });
      for_each_plane(front + 1, [&](Index level, Index plane) { note_sources(level, plane); });
      prefetcher_.spread_over(rows * ceil_div(n_, kLanes));
      for_each_plane(front, [&](Index level, Index plane) { update(level, plane); });
    }
    hwy::FlushStream();
  }

 private:
  /// One step of the diamond. Its plane i lies at z = i + its own index, so that the planes which it needs of
  /// the level before are i to i + 2. The last of those wrap around, and come through memory.
  struct Level {
    Index step;
    Run run;
    std::array<float*, kDirections> ring;
  };

  /// Where one direction of one plane is, for each y of a run: in a ring for `near`, and else in memory.
  struct Rows {
    Run near;
    float* ring;  ///< That of y = 0.
    Index plane, shift;

    Index in_memory(Index y, Index n) const {
      Index row = y + shift;
      while (row < 0) row += n;
      while (row >= n) row -= n;
      return plane + row * n;
    }
  };

  template <class Visit>
  void for_each_plane(Index front, Visit visit) {
    for (Index level = 0; level < std::ssize(levels_); ++level) {
      const Index plane = front - 2 * level;
      if (0 <= plane && plane < n_ && levels_[level].run.size() > 0) visit(level, plane);
    }
  }

  /// In memory, a row lies `ahead` cells along its direction from its cells.
  Rows in_memory(int q, Index z, Index ahead) const {
    return {.plane = (q * n_ + wrap(z + ahead * direction(q).z, n_)) * n_ * n_,
            .shift = wrap(ahead * direction(q).y, n_)};
  }

  float* ring_row(const Level& level, int q, Index plane, Index y) const {
    return level.ring[q] + (plane % ring_planes(q) * level.run.size() + y - level.run.begin) * plan_.stride;
  }

  Rows source(Index level, Index plane, int q) const {
    const Index step = levels_[level].step;
    Rows rows = in_memory(q, plane + level, step == 0 ? -1 : plan_.diamonds.steps - 1 - step);
    const Index earlier = plane + 1 - direction(q).z;
    if (level == 0 || earlier >= n_) return rows;
    const Level& before = levels_[level - 1];
    rows.near = {before.run.begin + direction(q).y, before.run.end + direction(q).y};
    rows.ring = ring_row(before, q, earlier, -direction(q).y);
    return rows;
  }

  Rows target(Index level, Index plane, int q) const {
    Rows rows = in_memory(q, plane + level, plan_.diamonds.steps - 1 - levels_[level].step);
    if (level + 1 == std::ssize(levels_) || plane - 1 + direction(q).z < 0) return rows;
    const Run next = levels_[level + 1].run;
    rows.near = {next.begin - direction(q).y, next.end - direction(q).y};
    rows.ring = ring_row(levels_[level], q, plane, 0);
    return rows;
  }

  const float* lattice_before(const Level& level) const {
    return level.step == 0 ? buffers_.initial.data() : buffers_.evolved.data();
  }

  void note_sources(Index level, Index plane) {
    std::array<Rows, kDirections> sources;
#pragma GCC unroll kDirections
    for (int q = 0; q < kDirections; ++q) sources[q] = source(level, plane, q);
    for (Index y = levels_[level].run.begin; y < levels_[level].run.end; ++y) {
      for (const Rows& rows : sources) {
        if (!rows.near.holds(y)) prefetcher_.add(lattice_before(levels_[level]) + rows.in_memory(y, n_));
      }
    }
  }

  void update(Index level, Index plane) {
    std::array<Rows, kDirections> sources, targets;
#pragma GCC unroll kDirections
    for (int q = 0; q < kDirections; ++q) {
      sources[q] = source(level, plane, q);
      targets[q] = target(level, plane, q);
    }
    const Index stride = plan_.stride;
    for (Index y = levels_[level].run.begin; y < levels_[level].run.end; ++y) {
      std::array<float*, kDirections> from, to;
      for (int q = 0; q < kDirections; ++q) {
        const bool near = sources[q].near.holds(y);
        from[q] = near ? sources[q].ring + y * stride : stage_ + q * stride;
        to[q] = targets[q].near.holds(y) ? targets[q].ring + y * stride : stage_ + (kDirections + q) * stride;
        if (!near) copy(lattice_before(levels_[level]) + sources[q].in_memory(y, n_), n_, from[q]);
      }
      collide_row(from, to);
      for (int q = 0; q < kDirections; ++q) {
        if (targets[q].near.holds(y)) continue;
        const Index start = targets[q].in_memory(y, n_);
        if (plan_.cached) {
          copy(to[q], n_, buffers_.evolved.data() + start);
        } else {
          write_through(to[q], n_, buffers_.evolved.data(), start);
        }
      }
    }
  }

  /// Streams along x by reading each row one cell aside. The spare cell at its end gets the periodic
  /// neighbour.
  HWY_NOINLINE void collide_row(const std::array<float*, kDirections>& from,
                                const std::array<float*, kDirections>& to) {
    const Tag d;
    const Index n = n_;
    const float omega = plan_.omega;
#pragma GCC unroll kDirections
    for (int q = 0; q < kDirections; ++q) {
      if (direction(q).x > 0) from[q][-1] = from[q][n - 1];
      if (direction(q).x < 0) from[q][n] = from[q][0];
    }
    for (Index x = 0; x < n; x += kLanes) {
      prefetcher_.fetch();
      Vector f[kDirections];
#pragma GCC unroll kDirections
      for (int q = 0; q < kDirections; ++q) f[q] = hn::LoadU(d, from[q] + x - direction(q).x);
      collide(f, omega);
#pragma GCC unroll kDirections
      for (int q = 0; q < kDirections; ++q) hn::Store(f[q], d, to[q] + x);
    }
  }

  const Plan& plan_;
  Index n_;
  const Lbm::Buffers& buffers_;
  float* stage_;
  std::vector<Level> levels_;
  Prefetcher prefetcher_;
};

void sweep(const Plan& plan, const Lbm::Buffers& buffers, Index phase, Index diamond, float* memory) {
  Sweep(plan, buffers, phase, diamond, memory).run();
}

}  // namespace
}  // namespace fairspeed::lbm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairspeed::lbm {
namespace {

HWY_EXPORT(sweep);

Plan plan_for(const Lbm& problem, Index threads) {
  // An odd number of lines, so that rows spread over the sets of a cache.
  const Index stride = (ceil_div(problem.n + 2, kLineFloats) | 1) * kLineFloats;
  const Index row_bytes = kDirections * stride * Index{sizeof(float)};
  // A ring holds two planes on average. Rings that spill a little from L2 cost less than more trips to
  // memory.
  const Index rows = level2_bytes() * 9 / 8 / (2 * row_bytes);
  return {.diamonds = Diamonds::fitting(problem.n, problem.steps, rows, threads),
          .stride = stride,
          .omega = static_cast<float>(problem.omega()),
          .cached = problem.n * problem.n * row_bytes <= threads * level2_bytes()};
}

class Tuned {
 public:
  Tuned(const Lbm& problem, const Lbm::Buffers& /*constants*/, Context& context)
      : plan_(plan_for(problem, context.threads())),
        memory_(context.allocate<float>(context.threads() * thread_floats())) {
    std::fill_n(memory_.data(), memory_.size(), 1.0f);  // Lanes past a row's end collide too.
  }

  void run(const Lbm& /*problem*/, const Lbm::Buffers& buffers, Context& /*context*/) const {
    for (Index phase = 0; phase < plan_.diamonds.phases(); ++phase) {
      parallel_for(plan_.diamonds.count, [&](Index diamond) {
        float* memory = memory_.data() + thread_slot() * thread_floats() + kLineFloats;
        HWY_DYNAMIC_DISPATCH(sweep)(plan_, buffers, phase, diamond, memory);
      });
    }
  }

 private:
  /// The stage and the rings, in whole pages, so that one core's prefetcher never takes another's lines.
  Index thread_floats() const {
    const Index rows = 2 * kDirections * (1 + 2 * plan_.diamonds.height * plan_.diamonds.widest());
    return round_up(kLineFloats + rows * plan_.stride, 1024) + 1024;
  }

  Plan plan_;
  Scratch<float> memory_;
};

FAIRSPEED_CONTENDER(Lbm, "cpu/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::lbm
#endif  // HWY_ONCE
