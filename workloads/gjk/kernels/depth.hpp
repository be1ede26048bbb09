// The depth of one overlapping pair at a time, on the CPU, in a CUDA thread or in a warp.
#pragma once

#include <algorithm>

#include "workloads/gjk/kernels/scalar.hpp"

namespace fairspeed::gjk {

/// A batch with the outputs of query=penetration. They follow its distances, which say which pairs overlap.
struct Depths : Batch {
  Depths(const Gjk& problem, const Gjk::Buffers& buffers)
      : Batch(problem, buffers), depth(buffers.depth.data()), direction(buffers.direction.data()) {}

  float* depth;
  float* direction;
};

/// The most corners that a polytope is given. Only a difference that is nearly a ball around the origin needs
/// many: a few for each vertex, and no more than describe a ball to within the gap.
inline int most_corners(Index vertices) {
  return static_cast<int>(std::min({vertices * vertices + 4, 16 * vertices + 256, Index{1} << 21}));
}

/// The numbers of a face's corners, anticlockwise from outside.
struct Triangle {
  int a, b, c;

  FAIRSPEED_GJK_INLINE Triangle turned(int steps) const {
    return steps == 0 ? *this : steps == 1 ? Triangle{b, c, a} : Triangle{c, a, b};
  }
  FAIRSPEED_GJK_INLINE bool has_edge(int from, int to) const {
    return (a == from && b == to) || (b == from && c == to) || (c == from && a == to);
  }
};

/// The faces of a tetrahedron: its base, and three around corner 3.
FAIRSPEED_GJK_INLINE Triangle first_triangle(int face) {
  return face == 3 ? Triangle{0, 1, 2} : Triangle{(face + 1) % 3, face, 3};
}

/// A team of one lane.
struct Alone {
  static constexpr int kSize = 1;

  FAIRSPEED_GJK_INLINE static int lane() { return 0; }
  /// Lets every lane see what the others wrote.
  FAIRSPEED_GJK_INLINE static void sync() {}
  /// Numbers the lanes that are `chosen` from `count` on, and adds them to it.
  FAIRSPEED_GJK_INLINE static int count_up(bool chosen, int& count) { return chosen ? count++ : count; }
  /// The `number` of a lane that has the least `value`.
  template <class Real>
  FAIRSPEED_GJK_INLINE static int of_least(Real /*value*/, int number) {
    return number;
  }
};

namespace wide {
/// A point that is no further in front of a face than this does not see it.
inline constexpr double kFlush = 0x1p-48;
/// Exact, since corners lie on a grid.
FAIRSPEED_GJK_INLINE Vec face_normal(const Vec& first, const Vec& second) { return cross(first, second); }
#include "workloads/gjk/kernels/expansion-inl.hpp"
}  // namespace wide

namespace scalar {
inline constexpr float kFlush = kGap / 8;
FAIRSPEED_GJK_INLINE Vec face_normal(const Vec& first, const Vec& second) { return normal_of(first, second); }
#include "workloads/gjk/kernels/expansion-inl.hpp"  // NOLINT(readability-duplicate-include)

FAIRSPEED_GJK_INLINE void store(const Vec& v, float* xyz) { xyz[0] = v.x, xyz[1] = v.y, xyz[2] = v.z; }

FAIRSPEED_GJK_INLINE void store_apart(const Depths& batch, Index pair) {
  batch.depth[pair] = 0;
  store(Vec{}, batch.direction + 3 * pair);
}

/// Hulls that only touch keep the common point that the distance gave them.
FAIRSPEED_GJK_INLINE void store(const Overlap& overlap, const Depths& batch, Index pair, const Frame& frame,
                                const Basis& first_basis) {
  batch.depth[pair] = overlap.depth * frame.extent;
  store(overlap.direction, batch.direction + 3 * pair);
  if (overlap.depth == 0) return;
  const Vec on_first = apply(first_basis, overlap.on_first);
  store(frame.place + on_first * frame.extent, batch.witness + 6 * pair);
  store(frame.place + (on_first - overlap.direction * overlap.depth) * frame.extent,
        batch.witness + 6 * pair + 3);
}

/// The same vertices, on a grid of 2^-23 extents.
template <class Hulls>
struct SnappedHulls {
  const Hulls& hulls;

  FAIRSPEED_GJK_INLINE wide::Corner lowest(const wide::Vec& direction, bool active) const {
    const Corner corner = hulls.lowest(narrow(direction), active);
    const Vec cells = corner.point * 0x1p23f;
    return {widen({rintf(cells.x), rintf(cells.y), rintf(cells.z)}) * 0x1p-23, corner.vertex};
  }
  FAIRSPEED_GJK_INLINE wide::Vec vertex(double number) const {
    return widen(hulls.vertex(static_cast<float>(number)));
  }
};

/// For the rare pair whose overlap is doubtful, or needs more corners. The vertices are the same, but the
/// faces are in f64. `memory` holds a wide::Polytope of `corners`.
template <class Team, class Hulls>
FAIRSPEED_GJK_INLINE Overlap expand_again(const Hulls& hulls, const Frame& frame, void* memory, int corners) {
  wide::Polytope<Team> polytope(memory, corners);
  const wide::Overlap overlap = expand(SnappedHulls<Hulls>{hulls}, polytope, widen(frame.offset));
  return {narrow(overlap.direction), static_cast<float>(overlap.depth), narrow(overlap.on_first)};
}

}  // namespace scalar
}  // namespace fairspeed::gjk
