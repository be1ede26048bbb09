// The GJK iteration for one pair at a time, on the CPU or in a CUDA thread.
#pragma once

#include <cmath>

#include "workloads/gjk/gjk.hpp"

namespace fairspeed::gjk {

/// A case's buffers as plain pointers. A `slot` is 2 * pair for a pair's first hull, and 1 more for its
/// second.
struct Batch {
  Batch(const Gjk& problem, const Gjk::Buffers& buffers)
      : pairs(problem.pairs),
        vertices(static_cast<int>(problem.vertices)),
        points(buffers.points.data()),
        radius(buffers.radius.data()),
        hull(buffers.hull.data()),
        pose(buffers.pose.data()),
        distance(buffers.distance.data()),
        witness(buffers.witness.data()) {}

  FAIRSPEED_HOST_DEVICE const float* points_of(Index slot) const {
    return points + Index{hull[slot]} * vertices * 3;
  }

  Index pairs;
  int vertices;
  const float* points;
  const float* radius;
  const std::uint32_t* hull;
  const float* pose;
  float* distance;
  float* witness;
};

#define FAIRSPEED_GJK_INLINE [[gnu::always_inline]] FAIRSPEED_HOST_DEVICE inline

namespace wide {
using Real = double;
#include "workloads/gjk/kernels/scalar-inl.hpp"
}  // namespace wide

namespace scalar {
using Real = float;
#include "workloads/gjk/kernels/scalar-inl.hpp"  // NOLINT(readability-duplicate-include)

FAIRSPEED_GJK_INLINE Vec load(const float* xyz) { return {xyz[0], xyz[1], xyz[2]}; }

FAIRSPEED_GJK_INLINE void store(const Answer& answer, const Batch& batch, Index pair) {
  batch.distance[pair] = answer.distance;
  float* to = batch.witness + 6 * pair;
  to[0] = answer.on_first.x, to[1] = answer.on_first.y, to[2] = answer.on_first.z;
  to[3] = answer.on_second.x, to[4] = answer.on_second.y, to[5] = answer.on_second.z;
}

/// Where a pair stands, and the unit that it is measured in.
struct Frame {
  Vec place;   ///< Of the first hull.
  Vec offset;  ///< Of the first hull from the second, in units of the extent.
  float extent;
  float scale;
};

FAIRSPEED_GJK_INLINE Frame frame_of(const Batch& batch, Index pair) {
  const float* pose = batch.pose + 2 * kPoseFloats * pair;
  const Vec place = load(pose + kTranslation);
  const Vec offset = place - load(pose + kPoseFloats + kTranslation);
  const float radii = batch.radius[batch.hull[2 * pair]] + batch.radius[batch.hull[2 * pair + 1]];
  const float extent = extent_of(radii, offset);
  return {place, offset * (1 / extent), extent, 1 / extent};
}

FAIRSPEED_GJK_INLINE Basis basis_of(const Batch& batch, Index slot, float scale) {
  const float* pose = batch.pose + kPoseFloats * slot;
  return basis_of(load(pose), pose[3], scale);
}

/// The textbook's support map: a loop over each hull's points, as the buffer holds them.
struct ScannedHulls {
  const float* first;
  const float* second;
  int vertices;
  Basis first_basis, second_basis;
  Vec offset;

  FAIRSPEED_GJK_INLINE int highest(const float* points, const Vec& direction) const {
    int best = 0;
    float most = dot(load(points), direction);
    for (int i = 1; i < vertices; ++i) {
      const float height = dot(load(points + 3 * i), direction);
      if (height > most) most = height, best = i;
    }
    return best;
  }

  FAIRSPEED_GJK_INLINE Corner lowest(const Vec& direction, bool /*active*/) const {
    const int a = highest(first, apply_transposed(first_basis, direction * -1));
    return corner(a, highest(second, apply_transposed(second_basis, direction)));
  }

  FAIRSPEED_GJK_INLINE Corner corner(int a, int b) const {
    return {apply(first_basis, load(first + 3 * a)) - apply(second_basis, load(second + 3 * b)) + offset,
            static_cast<float>(a)};
  }

  FAIRSPEED_GJK_INLINE Vec vertex(float number) const { return load(first + 3 * static_cast<int>(number)); }
  FAIRSPEED_GJK_INLINE static bool any(bool active) { return active; }
};

FAIRSPEED_GJK_INLINE ScannedHulls scanned_hulls(const Batch& batch, Index pair, const Frame& frame) {
  return {batch.points_of(2 * pair),
          batch.points_of(2 * pair + 1),
          batch.vertices,
          basis_of(batch, 2 * pair, frame.scale),
          basis_of(batch, 2 * pair + 1, frame.scale),
          frame.offset};
}

FAIRSPEED_GJK_INLINE wide::Vec widen(const Vec& v) { return {v.x, v.y, v.z}; }
FAIRSPEED_GJK_INLINE Vec narrow(const wide::Vec& v) {
  return {static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z)};
}

struct WidenedHulls {
  ScannedHulls hulls;

  FAIRSPEED_GJK_INLINE wide::Corner lowest(const wide::Vec& direction, bool active) const {
    const Corner corner = hulls.lowest(narrow(direction), active);
    return {widen(corner.point), corner.vertex};
  }
  FAIRSPEED_GJK_INLINE wide::Vec vertex(double number) const {
    return widen(hulls.vertex(static_cast<float>(number)));
  }
  FAIRSPEED_GJK_INLINE static bool any(bool active) { return active; }
};

/// For the rare pair whose answer is doubtful: faces that are parallel to within a few roundings make
/// simplices too flat for f32. The vertices are the same, but the simplex steps are taken in f64.
[[gnu::noinline]] FAIRSPEED_HOST_DEVICE inline void solve_again(const Batch batch, Index pair) {
  const Frame frame = frame_of(batch, pair);
  const WidenedHulls widened{scanned_hulls(batch, pair, frame)};
  const Basis& basis = widened.hulls.first_basis;
  const wide::Answer answer =
      answer_of(descend(widened, widen(frame.offset)), widened,
                {widen(basis.x), widen(basis.y), widen(basis.z)}, widen(frame.place), frame.extent);
  store({static_cast<float>(answer.distance), narrow(answer.on_first), narrow(answer.on_second)}, batch,
        pair);
}

FAIRSPEED_GJK_INLINE void finish(const Answer& answer, const Batch& batch, Index pair) {
  if (answer.doubtful) {
    solve_again(batch, pair);
  } else {
    store(answer, batch, pair);
  }
}

FAIRSPEED_GJK_INLINE void solve_by_scanning(const Batch& batch, Index pair) {
  const Frame frame = frame_of(batch, pair);
  const ScannedHulls hulls = scanned_hulls(batch, pair, frame);
  finish(answer_of(descend(hulls, frame.offset), hulls, hulls.first_basis, frame.place, frame.extent), batch,
         pair);
}

}  // namespace scalar
}  // namespace fairspeed::gjk
