// The volume as both tuned casters keep it: small bricks, of which only the visible ones are stored, and a
// map that tells a ray in an empty one how far it may jump (Deakin and Knackstedt's Chebyshev distance map).
#pragma once

#include <cstdint>
#include <span>

#include "workloads/raycast/kernels/ray.hpp"

namespace fairspeed::raycast {

/// A voxel, and the step to the next along x. A GPU keeps these in place of voxels, which halves its loads.
struct alignas(8) Edge {
  float start;
  float rise;
};

struct Bricks {
  /// Cells along a brick's side. Smaller bricks would hug the visible parts, but repeat more voxels.
  static constexpr int kShift = 3;
  static constexpr int kCells = 1 << kShift;
  /// A brick repeats its neighbours' first voxels, so a cell's corners are at fixed offsets from one address.
  static constexpr int kRow = kCells + 1;
  static constexpr int kPlane = kRow * kRow;
  static constexpr int kVoxels = kPlane * kRow;
  static constexpr int kEdges = kPlane * kCells;
  /// Added to every coordinate, and left spare at the far side, so that all of a `Ray` is inside the grid.
  static constexpr int kMargin = 4;

  explicit Bricks(const Cell& size) : count{along(size[0]), along(size[1]), along(size[2])} {}

  FAIRSPEED_HOST_DEVICE int total() const { return count[0] * count[1] * count[2]; }

  FAIRSPEED_HOST_DEVICE bool is_visible(const Scene& scene, int brick) const {
    float most = 0;
    visit(scene, brick, [&](int /*place*/, float value) { most = value > most ? value : most; });
    return most * (kKnots - 1) > scene.last_clear_knot();
  }

  /// Turns `entries` from 1 for each visible brick and 0 for the others into `map`, and returns the size of
  /// `voxels` or `edges`, given that of a brick.
  Index plan(std::span<std::int32_t> entries, int each) const;

  /// Needs `map`. Doing this for every brick fills `voxels`.
  FAIRSPEED_HOST_DEVICE void store(const Scene& scene, int brick, float* into) const {
    if (brick == 0) {
      for (int place = 0; place < kVoxels; ++place) into[place] = 0;
    }
    if (map[brick] < 0) return;
    float* own = into + map[brick];
    visit(scene, brick, [&](int place, float value) { own[place] = value; });
  }

  /// The same for `edges`.
  FAIRSPEED_HOST_DEVICE void store(const Scene& scene, int brick, Edge* into) const {
    if (brick == 0) {
      for (int place = 0; place < kEdges; ++place) into[place] = {};
    }
    if (map[brick] < 0) return;
    Edge* next = into + map[brick];
    float last = 0;
    visit(scene, brick, [&](int place, float value) {
      if (place % kRow > 0) *next++ = {last, value - last};
      last = value;
    });
  }

  Cell count;
  /// For each brick, x fastest: its offset in `voxels` or `edges`, or, if it is empty, minus the distance in
  /// bricks to the nearest visible one.
  const std::int32_t* map = nullptr;
  /// Either starts with a brick of zeros, which a lane with nothing to sample can read.
  const float* voxels = nullptr;
  const Edge* edges = nullptr;

 private:
  static int along(int side) { return (side + 2 * kMargin - 1) / kCells + 1; }

  template <class Visitor>
  FAIRSPEED_HOST_DEVICE void visit(const Scene& scene, int brick, Visitor visitor) const {
    const int x0 = brick % count[0] * kCells - kMargin;
    const int y0 = brick / count[0] % count[1] * kCells - kMargin;
    const int z0 = brick / count[0] / count[1] * kCells - kMargin;
    for (int row = 0; row < kPlane; ++row) {
      for (int x = 0; x < kRow; ++x)
        visitor(row * kRow + x, scene.voxel(x0 + x, y0 + row % kRow, z0 + row / kRow));
    }
  }
};

}  // namespace fairspeed::raycast
