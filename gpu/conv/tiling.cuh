// How conv's and bilateral's kernels share out an image among blocks.
#pragma once

#include "workloads/conv/window_filter.hpp"

namespace fairspeed::conv {

/// An image cut into tiles, a block for each. The grid has one axis, since the others are short.
struct Tiling {
  Tiling(const WindowFilter& filter, int tile_width, int tile_height)
      : width(filter.width),
        height(filter.height),
        tile_width(tile_width),
        tile_height(tile_height),
        across(ceil_div(width, tile_width)) {}

  Index blocks() const { return across * ceil_div(height, tile_height); }
  __device__ int left() const { return blockIdx.x % across * tile_width; }
  __device__ int top() const { return blockIdx.x / across * tile_height; }

  /// The row and column nearest to these that are in the image. A side fits in an int; an offset does not.
  __device__ int row(int y) const { return min(max(y, 0), height - 1); }
  __device__ Index row_start(int y) const { return Index{row(y)} * width; }
  __device__ int column(int x) const { return min(max(x, 0), width - 1); }

  int width;
  int height;
  int tile_width;
  int tile_height;
  unsigned across;
};

}  // namespace fairspeed::conv
