// The tuned kernels of one precision, as the host sees them.
#pragma once

#include <vector>

#include "common/core/numbers.hpp"

namespace fairspeed::fft {

/// The bits of a length are shared out among its passes, from the lowest bits of the frequency up.
struct Pass {
  int done_bits;       ///< Those of earlier passes.
  int left_bits;       ///< Those of later passes.
  int next_bits;       ///< Those of the next pass alone.
  Index batch;         ///< Rows or columns in the whole launch.
  Index width;         ///< From one point of an axis to the next.
  unsigned ahead;      ///< Which later tile a block brings into L2.
  unsigned lead;       ///< Tiles by which the first of two passes in one launch leads the second.
  unsigned* arrivals;  ///< For those two passes, a count for each row. It is 0 between launches.
};

struct Kernel {
  const void* function;  ///< Takes its input, its output and a Pass.
  int bits;              ///< Of the rows or columns that it transforms.
  int count;             ///< Of those in a block.
  int threads;
  int shared_bytes;
};

/// Of two kernels of one length, the better comes first.
using Kernels = std::vector<Kernel>;

struct KernelSet {
  Kernels rows;
  Kernels real_rows;
  Kernels planes;
  Kernels real_planes;
  Kernels first_passes;  ///< Of a long row.
  Kernels later_passes;
  Kernels both_passes;  ///< Its `count` is of half a tile's points, since each pass has a block for a tile.
  Kernels axes;
  Kernel untangle;  ///< Its `count` is of pairs of points.
};

KernelSet kernels_f32();
KernelSet kernels_f64();

}  // namespace fairspeed::fft
