// Estimates of how long a way of cutting takes, in cycles of a multiprocessor.
#include <cmath>

#include "gpu/gemm/tasks.cuh"
#include "gpu/runtime/mma.cuh"

namespace fairspeed::gemm {
namespace {

/// From the start of a block to its first product, and from its last product to its end.
constexpr double kRampCycles = 2800;
/// A further kernel, most of which is the host's time to launch it.
constexpr double kLaunchCycles = 9000;
/// That a multiprocessor writes to L2, or reads back or from memory.
constexpr double kBytesPerCycle = 18;
/// The tiles in flight span about this many rows.
constexpr int kBandRows = 2048;

int multiprocessors() { return cuda::attribute(cudaDevAttrMultiProcessorCount); }

double moving_cycles(Index bytes) { return bytes / kBytesPerCycle / multiprocessors(); }

}  // namespace

PricedCuts cut(const Sizes& sizes, const Costs& costs, int factor_bytes) {
  const auto [m, n, k, batch] = sizes;
  const int sum_bytes = std::max(factor_bytes, 4);
  const Index places = std::max(multiprocessors() / costs.cluster, 1);
  Cuts cuts{.sizes = sizes,
            .tile_rows = costs.tile_rows,
            .tile_columns = costs.tile_columns,
            .down = static_cast<unsigned>(ceil_div(m, costs.tile_rows)),
            .across = static_cast<unsigned>(ceil_div(n, costs.tile_columns))};
  cuts.band = std::min<Index>(cuts.down, ceil_div(kBandRows, costs.tile_rows));
  const Index tiles = batch * cuts.down * cuts.across;
  const Index all_steps = ceil_div(k, costs.step_depth);
  const double writing = 1.0 * std::min<Index>(m, costs.tile_rows) * std::min<Index>(n, costs.tile_columns) *
                         sum_bytes / kBytesPerCycle / costs.cluster;
  const double memory = moving_cycles(batch * ((m + n) * k * factor_bytes + m * n * sum_bytes));
  const Index most_parts = std::min(all_steps, ceil_div(2 * places * costs.resident, tiles));
  PricedCuts best{cuts, INFINITY};
  for (Index wanted = 1; wanted <= most_parts; ++wanted) {
    const Index steps = ceil_div(all_steps, wanted);
    cuts.part_depth = steps * costs.step_depth;
    cuts.parts = ceil_div(all_steps, steps);
    const double busy = ceil_div(cuts.tasks(), places) * (steps * costs.step.busy + writing);
    const double waiting =
        ceil_div(cuts.tasks(), places * costs.resident) * (steps * costs.step.lone + kRampCycles);
    const double adding = kLaunchCycles + cuts.tasks() * writing / places;
    // The three overlap, though not wholly.
    const double cycles = std::hypot(busy, waiting, memory) + (cuts.parts > 1 ? adding : 0);
    if (cycles < best.cycles) best = {cuts, cycles};
  }
  return best;
}

double copying_cycles(Index bytes) { return kLaunchCycles + moving_cycles(2 * bytes); }

double padding_cycles(const Sizes& sizes, int factor_bytes) {
  const auto padding = [&](Index rows, Index columns) {
    const Index row_bytes = columns * factor_bytes;
    return row_bytes % cuda::kChunkBytes == 0 ? 0 : copying_cycles(sizes.batch * rows * row_bytes);
  };
  return padding(sizes.m, sizes.k) + padding(sizes.k, sizes.n);
}

}  // namespace fairspeed::gemm
