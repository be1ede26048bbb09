// How the tuned contender cuts a case into passes and tiles.
#pragma once

#include "workloads/stencil/stencil.hpp"

namespace fairspeed::stencil {

/// The most steps in a pass. A tile's halo in x is a cache line, so it must not pass the cells in one.
inline constexpr Index kMostLevels = 8;

struct Tile {
  int z, y, x;
  int depth, height, width;
};

struct Tiling {
  Tiling(const Stencil& problem, int threads);

  Index tiles() const;
  Tile tile(Index index) const;
  int steps_in(Index pass) const { return static_cast<int>((steps + pass) / passes); }

  Grid grid;
  Index steps;
  Index passes;
  Index levels;  ///< The steps of the longest pass.
  Grid size;     ///< Of a whole tile, without its halo. The width is in whole cache lines.
  Index pitch;   ///< Cells in a row of a tile with its halo.
  /// Cells that a thread keeps: two planes of a tile for each level, and a margin.
  Index state;
};

}  // namespace fairspeed::stencil
