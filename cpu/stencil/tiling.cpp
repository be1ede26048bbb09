#include "cpu/stencil/tiling.hpp"

#include <algorithm>
#include <cmath>

#include "cpu/runtime/cache_line.hpp"

namespace fairspeed::stencil {
namespace {

/// Five rows of each level should stay in L1.
constexpr Index kWidestTileBytes = 1024;

/// What a tile's planes may take of L2. The rest is for the rows that pass through, and for a second thread
/// on the core.
Index state_budget() { return std::min<Index>(level2_bytes(), 1 << 21) * 3 / 8; }

/// The side of the fewest equal tiles, of at most `most`, that cover `length`.
Index even_side(Index length, Index most) { return ceil_div(length, ceil_div(length, most)); }

}  // namespace

Tiling::Tiling(const Stencil& problem, int threads) : grid(problem.grid()), steps(problem.steps) {
  const auto bytes = static_cast<Index>(size_of(problem.element()));
  const Index line = kLineBytes / bytes;
  const Index budget = state_budget() / bytes;
  size = {.width = round_up(even_side(grid.width, kWidestTileBytes / bytes), line)};
  // An odd number of lines spreads the rows over the cache's sets.
  pitch = ((size.width / line + 2) | 1) * line;

  // More levels make fewer passes, but lower tiles with more halo. Its rows take half the steps on average.
  const Index rows = budget / pitch;
  const auto affordable = static_cast<Index>(std::sqrt(static_cast<double>(rows) / 16));
  passes = ceil_div(steps, std::clamp<Index>(affordable, 2, kMostLevels));
  levels = ceil_div(steps, passes);

  // Of the tiles that fit, those with which the busiest thread is done soonest.
  const Index highest = std::clamp<Index>(rows / (2 * levels) - 2 * levels, 1, grid.height);
  const Index across = ceil_div(grid.width, size.width);
  Index least = 0;
  for (Index height = highest; height >= std::max<Index>(highest / 4, 1); --height) {
    for (Index cuts = 1; cuts <= std::min(grid.depth, Index{4} * threads); ++cuts) {
      const Index depth = ceil_div(grid.depth, cuts);
      const Index count = across * ceil_div(grid.height, height) * ceil_div(grid.depth, depth);
      // Half a tile more stands for a thread that is held up.
      const Index cost =
          (2 * ceil_div(count, threads) + (threads > 1 ? 1 : 0)) * (height + levels) * (depth + levels);
      if (least > 0 && cost >= least) continue;
      least = cost;
      size.height = height;
      size.depth = depth;
    }
  }
  state = (2 * levels * (size.height + 2 * levels) + 1) * pitch;
}

Index Tiling::tiles() const {
  return ceil_div(grid.depth, size.depth) * ceil_div(grid.height, size.height) *
         ceil_div(grid.width, size.width);
}

Tile Tiling::tile(Index index) const {
  const Index across = ceil_div(grid.width, size.width);
  const Index down = ceil_div(grid.height, size.height);
  const Index z = index / across / down * size.depth;
  const Index y = index / across % down * size.height;
  const Index x = index % across * size.width;
  const auto narrow = [](Index value) { return static_cast<int>(value); };
  return {.z = narrow(z),
          .y = narrow(y),
          .x = narrow(x),
          .depth = narrow(std::min(size.depth, grid.depth - z)),
          .height = narrow(std::min(size.height, grid.height - y)),
          .width = narrow(std::min(size.width, grid.width - x))};
}

}  // namespace fairspeed::stencil
