// A step is limited by memory bandwidth, so each value should cross the bus once each way, in long runs.
//
// The steps work in place in the output, where a store finds its line already in cache. Streaming along y
// and z moves no data: a row of one direction is kept where it will have arrived after the last step, and
// each step looks for it there. A row's 19 directions are copied into a small stage, which streams them
// along x and keeps strides that are powers of two from aliasing in L1. They collide there in whole vectors,
// and are copied back. The next row is prefetched through all three parts, so that memory is never idle.
#include <algorithm>

#include "common/core/typed_contender.hpp"
#include "cpu/runtime/cache_line.hpp"
#include "workloads/lbm/lbm.hpp"

// foreach_target.h includes this file again for each SIMD target, and must come before highway.h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/lbm/tuned.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fairspeed::lbm::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;

constexpr Index kLanes = hn::MaxLanes(Tag());

/// Adds `sign` times `value`, where the sign is known at compile time once loops are unrolled.
HWY_INLINE void add_signed(Vector& sum, int sign, Vector value) {
  if (sign > 0) sum = hn::Add(sum, value);
  if (sign < 0) sum = hn::Sub(sum, value);
}

/// Collides a vector of cells. Opposite directions share their terms.
HWY_INLINE void collide(Vector (&f)[kDirections], float omega) {
  const Tag d;
  const Vector nothing = hn::Set(d, -0.0f);  // Adding to it, unlike to +0, folds away.
  Vector density = f[0], jx = nothing, jy = nothing, jz = nothing;
#pragma GCC unroll 9
  for (int q = 1; q < kDirections; q += 2) {
    density = hn::Add(density, hn::Add(f[q], f[q + 1]));
    const Vector net = hn::Sub(f[q], f[q + 1]);
    add_signed(jx, direction(q).x, net);
    add_signed(jy, direction(q).y, net);
    add_signed(jz, direction(q).z, net);
  }
  const Vector spread = hn::Div(hn::Set(d, 1.5f), density);
  const Vector squared = hn::MulAdd(jx, jx, hn::MulAdd(jy, jy, hn::Mul(jz, jz)));
  const Vector base = hn::NegMulAdd(spread, squared, density);
  const Vector curve = hn::Mul(hn::Set(d, 3), spread);
  const Vector keep = hn::Set(d, 1 - omega);
  f[0] = hn::MulAdd(keep, f[0], hn::Mul(hn::Set(d, omega * weight<float>(0)), base));
#pragma GCC unroll 9
  for (int q = 1; q < kDirections; q += 2) {
    Vector along = nothing;
    add_signed(along, direction(q).x, jx);
    add_signed(along, direction(q).y, jy);
    add_signed(along, direction(q).z, jz);
    const float share = omega * weight<float>(q);
    const Vector even = hn::Mul(hn::Set(d, share), hn::MulAdd(hn::Mul(curve, along), along, base));
    const Vector slope = hn::Set(d, 3 * share);
    f[q] = hn::MulAdd(keep, f[q], hn::MulAdd(slope, along, even));
    f[q + 1] = hn::MulAdd(keep, f[q + 1], hn::NegMulAdd(slope, along, even));
  }
}

/// The same in a stage, whose directions are `stride` apart.
HWY_NOINLINE void collide_staged(float* cells, Index stride, float omega) {
  const Tag d;
  Vector f[kDirections];
#pragma GCC unroll kDirections
  for (int q = 0; q < kDirections; ++q) f[q] = hn::Load(d, cells + q * stride);
  collide(f, omega);
#pragma GCC unroll kDirections
  for (int q = 0; q < kDirections; ++q) hn::Store(f[q], d, cells + q * stride);
}

/// Walks along y through the rows that lie `shift` cells along each direction from those of the cells.
class RowCursor {
 public:
  RowCursor(Index n, Index shift, Index y, Index z) : n_(n) {
    for (int q = 0; q < kDirections; ++q) {
      plane_[q] = (q * n + wrap(z + shift * direction(q).z, n)) * n * n;
      row_[q] = wrap(y + shift * direction(q).y, n) * n;
    }
  }

  Index operator[](int q) const { return plane_[q] + row_[q]; }
  void advance() {
    for (Index& row : row_) row = row + n_ == n_ * n_ ? 0 : row + n_;
  }

 private:
  Index n_;
  Index plane_[kDirections];
  Index row_[kDirections];
};

HWY_INLINE void copy(const float* from, Index count, float* to) {
  const Tag d;
  if (count < kLanes) return void(std::copy_n(from, count, to));
  for (Index x = 0; x < count - kLanes; x += kLanes) hn::StoreU(hn::LoadU(d, from + x), d, to + x);
  hn::StoreU(hn::LoadU(d, from + count - kLanes), d, to + count - kLanes);
}

/// Copies a periodic row so that it moves by `shift`, which is -1, 0 or 1. `to` has a spare float each side.
HWY_INLINE void stream_row(const float* from, Index n, int shift, float* to) {
  copy(from, n, to + shift);
  if (shift > 0) to[0] = from[n - 1];
  if (shift < 0) to[n - 1] = from[0];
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

HWY_INLINE void prefetch(const float* row, Index begin, Index end) {
  for (Index x = begin; x < end; x += kLineFloats) __builtin_prefetch(row + x, 0, 2);
}

/// Collides a staged row, and meanwhile prefetches the middle half of `next`, a direction at a time.
HWY_INLINE void collide_row(float* stage, Index stride, Index n, float omega, const float* from,
                            const RowCursor& next) {
  constexpr int kPrefetchesPerLine = ceil_div(kDirections, 2);
  int q = 0;
  Index ahead = n / 4;
  for (Index x = 0; x < n; x += kLanes) {
    for (int k = 0; x % kLineFloats == 0 && k < kPrefetchesPerLine && q < kDirections; ++k) {
      __builtin_prefetch(from + next[q] + ahead, 0, 2);
      ahead += kLineFloats;
      if (ahead < n * 3 / 4) continue;
      ahead = n / 4;
      ++q;
    }
    collide_staged(stage + x, stride, omega);
  }
}

/// Step `step`, counted from 1, of rows [begin, end) of plane `z`.
void update_rows(const Lbm& problem, const Lbm::Buffers& buffers, Index step, Index z, Index begin, Index end,
                 float* stage, Index stride) {
  const Index n = problem.n;
  const auto omega = static_cast<float>(problem.omega());
  const bool first = step == 1;
  const float* from = first ? buffers.initial.data() : buffers.evolved.data();
  float* to = buffers.evolved.data();
  RowCursor source(n, first ? -1 : problem.steps - step, begin, z);
  RowCursor target(n, problem.steps - step, begin, z);
  for (Index y = begin; y < end; ++y) {
    RowCursor next = source;
    next.advance();
    for (int q = 0; q < kDirections; ++q) {
      prefetch(from + next[q], 0, n / 4);
      stream_row(from + source[q], n, direction(q).x, stage + q * stride);
    }
    collide_row(stage, stride, n, omega, from, next);
    for (int q = 0; q < kDirections; ++q) {
      prefetch(from + next[q], n * 3 / 4, n);
      if (first) {
        write_through(stage + q * stride, n, to, target[q]);
      } else {
        copy(stage + q * stride, n, to + target[q]);
      }
    }
    source = next;
    target.advance();
  }
  if (first) hwy::FlushStream();
}

}  // namespace
}  // namespace fairspeed::lbm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairspeed::lbm {
namespace {

HWY_EXPORT(update_rows);

/// Cells in a task: enough to hide its first row, which is not prefetched, and few enough to balance.
constexpr Index kTaskCells = 1 << 14;

class Tuned {
 public:
  Tuned(const Lbm& problem, const Lbm::Buffers& /*constants*/, Context& context)
      : stride_(round_up(problem.n + 2, kLineFloats)),
        stages_(context.allocate<float>(context.threads() * stage_size())) {
    std::fill_n(stages_.data(), stages_.size(), 1.0f);  // Lanes past a row's end collide too.
  }

  void run(const Lbm& problem, const Lbm::Buffers& buffers, Context& /*context*/) const {
    const Index n = problem.n;
    const Index strips = ceil_div(n * n, kTaskCells);
    for (Index step = 1; step <= problem.steps; ++step) {
      parallel_for(n * strips, [&](Index task) {
        const Index strip = task % strips;
        float* stage = stages_.data() + thread_slot() * stage_size() + kLineFloats;
        HWY_DYNAMIC_DISPATCH(update_rows)
        (problem, buffers, step, task / strips, strip * n / strips, (strip + 1) * n / strips, stage, stride_);
      });
    }
  }

 private:
  /// Whole pages, so that one core's prefetcher never takes another's lines.
  Index stage_size() const { return round_up(kLineFloats + kDirections * stride_, 1024) + 1024; }

  Index stride_;
  Scratch<float> stages_;
};

FAIRSPEED_CONTENDER(Lbm, "cpu/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::lbm
#endif  // HWY_ONCE
