#pragma once

#include <algorithm>
#include <cstdint>

#include "workloads/raycast/kernels/bricks.hpp"

namespace fairspeed::raycast {

/// Which eighths of the bricks are visible. A brick's word also has those of its next neighbours along x and
/// y, so that two words cover any box that is no wider than a brick: bit x + 4 y + 16 z is for the block that
/// many blocks from the brick's first.
struct Occupancy {
  static constexpr int kShift = Bricks::kShift - 1;
  static constexpr int kCells = 1 << kShift;

  /// A layer of empty words follows the last brick's.
  static Index size(const Bricks& bricks) { return bricks.total() + bricks.count[0] * bricks.count[1]; }

  /// The bits of a brick's own blocks. Needs `map` and `voxels`.
  static std::int32_t own_bits(const Scene& scene, const Bricks& bricks, int brick) {
    if (bricks.map[brick] < 0) return 0;
    std::int32_t bits = 0;
    for (int block = 0; block < 8; ++block) {
      const int x = block & 1;
      const int y = block >> 1 & 1;
      const int z = block >> 2;
      const float* first =
          bricks.voxels + bricks.map[brick] + kCells * (x + y * Bricks::kRow + z * Bricks::kPlane);
      if (greatest_in_block(first) * (kKnots - 1) > scene.last_clear_knot())
        bits |= 1 << (x + 4 * y + 16 * z);
    }
    return bits;
  }

  /// Turns each brick's own bits into its word.
  static void add_neighbours(const Bricks& bricks, std::int32_t* words) {
    const int row = bricks.count[0];
    for (int brick = 0; brick < bricks.total(); ++brick) {
      if (brick % row + 1 < row) words[brick] |= words[brick + 1] << 2;
    }
    for (int brick = 0; brick < bricks.total(); ++brick) {
      if (brick / row % bricks.count[1] + 1 < bricks.count[1]) words[brick] |= words[brick + row] << 8;
    }
  }

 private:
  static float greatest_in_block(const float* first) {
    float most = 0;
    for (int z = 0; z <= kCells; ++z) {
      for (int y = 0; y <= kCells; ++y) {
        for (int x = 0; x <= kCells; ++x)
          most = std::max(most, first[x + y * Bricks::kRow + z * Bricks::kPlane]);
      }
    }
    return most;
  }
};

}  // namespace fairspeed::raycast
