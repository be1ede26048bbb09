// Every way to cut the three axes is priced by a rough count of cycles, and the cheapest wins. So a small
// product stays on one thread, a skinny one is cut along its long side, and a small C with a long k along k.
#include "cpu/gemm/plan.hpp"

#include <cmath>

#include "cpu/runtime/cache_line.hpp"

namespace fairspeed::gemm {
namespace {

/// What one core draws from memory.
constexpr double kBytesPerCycle = 4;
/// Each run of consecutive bytes costs this many more, before the prefetcher follows it.
constexpr double kBytesPerRun = 256;
constexpr double kCyclesPerTask = 200;
/// To set other threads to work and wait for them, from cold caches.
constexpr double kCyclesPerFork = 12000;
constexpr double kCyclesPerRootOfThreads = 4000;
/// The last thread ends about this share of a task after the others.
constexpr double kStraggle = 0.2;
constexpr Index kMostTasksPerThread = 4;
/// A thread takes at least this much work at a time, if there is enough for all.
constexpr double kCyclesPerGrain = 100000;
constexpr double kCyclesOfTinyProduct = 1500;
constexpr Index kFewRows = 48;
constexpr Index kMebibyte = 1 << 20;

class Planner {
 public:
  Planner(const Sizes& sizes, const Geometry& geometry, const Workplace& workplace)
      : sizes_(sizes), engine_(geometry), place_(workplace) {}

  Plan plan() const {
    Plan best = cut({1, 1, 1});
    double least = static_cast<double>(sizes_.batch) * cycles_of(best.task);
    best.grain = sizes_.batch;
    const Index most = place_.threads > 1 ? ceil_div(kMostTasksPerThread * place_.threads, sizes_.batch) : 0;
    for (Index down = 1; down <= most; ++down) {
      for (Index across = 1; down * across <= most; ++across) {
        for (Index along = 1; down * across * along <= most; ++along) {
          const Plan plan = cut({down, across, along});
          if (const double cycles = cycles_of(plan); cycles < least) {
            best = plan;
            least = cycles;
          }
        }
      }
    }
    size_blocks(best);
    best.in_runs = count(best) == sizes_.batch && best.block_depth >= sizes_.k &&
                   best.block_width >= sizes_.n && cycles_of(best.task) < kCyclesOfTinyProduct;
    return shared_plan(best);
  }

 private:
  Index count(const Plan& plan) const {
    return sizes_.batch * plan.tasks.rows * plan.tasks.columns * plan.tasks.depth;
  }

  Plan cut(const Extent& parts) const {
    const auto piece = [](Index length, Index pieces, Index multiple) {
      return std::min(length, round_up(ceil_div(length, pieces), multiple));
    };
    Plan plan{.task = {piece(sizes_.m, parts.rows, engine_.strip_rows),
                       piece(sizes_.n, parts.columns, engine_.panel_columns),
                       piece(sizes_.k, parts.depth, engine_.depth_multiple)}};
    plan.tasks = {ceil_div(sizes_.m, plan.task.rows), ceil_div(sizes_.n, plan.task.columns),
                  ceil_div(sizes_.k, plan.task.depth)};
    const auto enough = static_cast<Index>(kCyclesPerGrain / cycles_of(plan.task));
    const Index fair_share = count(plan) / (kMostTasksPerThread * place_.threads);
    // A thread fetches a task while it works on the one before, which the first of a grain lacks.
    plan.grain = std::max<Index>(1, std::min(std::max(enough, fair_share / 8), fair_share));
    return plan;
  }

  static double reading(Index rows, Index columns, Index whole_row, Index element_bytes) {
    const double run =
        static_cast<double>(columns * element_bytes) + (columns < whole_row ? kBytesPerRun : 0);
    return static_cast<double>(rows) * run / kBytesPerCycle;
  }

  double cycles_of(const Extent& task) const {
    const auto entries = static_cast<double>(round_up(task.rows, engine_.row_multiple) *
                                             round_up(task.columns, engine_.column_multiple));
    // A is read again for each block across B.
    Plan blocks{.task = task};
    size_blocks(blocks);
    const auto passes = static_cast<double>(ceil_div(task.columns, blocks.block_width));
    return kCyclesPerTask + entries * static_cast<double>(task.depth) / engine_.rate +
           passes * reading(task.rows, task.depth, sizes_.k, place_.factor_bytes) +
           reading(task.depth, task.columns, sizes_.n, place_.factor_bytes) +
           reading(task.rows, task.columns, sizes_.n, place_.sum_bytes);
  }

  static double forking(Index threads) {
    return kCyclesPerFork + kCyclesPerRootOfThreads * std::sqrt(threads);
  }

  double cycles_of(const Plan& plan) const {
    const auto waves = static_cast<double>(ceil_div(count(plan), place_.threads));
    const double multiplying =
        forking(std::min(count(plan), place_.threads)) + (waves + kStraggle) * cycles_of(plan.task);
    if (plan.tasks.depth == 1) return multiplying;
    // Each copy of C is written back, and then read by another core.
    const double adding =
        2 * reading(sizes_.batch * plan.tasks.depth, sizes_.m * sizes_.n, 0, place_.sum_bytes);
    return multiplying +
           std::min(adding, forking(place_.threads) + adding / static_cast<double>(place_.threads));
  }

  void size_blocks(Plan& plan) const {
    const auto [rows, columns, depth] = plan.task;
    plan.block_depth = depth;
    plan.block_width = columns;
    if (engine_.packed_bytes == 0) return;
    // For a block of B. Two threads may share L2, and A and C pass through it.
    Index bytes = std::clamp(place_.l2_bytes, kMebibyte / 2, 2 * kMebibyte) * 3 / 8;
    Index deepest = place_.l2_bytes >= 2 * kMebibyte ? engine_.good_depth : engine_.good_depth / 2;
    // Two strips of C, the next of which is being fetched, must leave room for the block.
    Index widest = bytes / (4 * std::min(rows, engine_.strip_rows) * place_.sum_bytes);
    if (rows <= kFewRows) {
      // Reading B is most of the work, so its rows are read in long runs, one small block ahead.
      // The more rows C has, the more depth it takes to repay adding to them.
      const Index steps = ceil_div(round_up(rows, engine_.row_multiple), kFewRows / 8);
      const Index least_depth = engine_.depth_multiple * std::min<Index>(steps, 4);
      bytes = std::clamp(least_depth * kPageBytes, bytes / 4, bytes / 2);
      widest = std::min(widest, bytes / (least_depth * engine_.packed_bytes));
      const Index width = even_piece(columns, widest, engine_.panel_columns);
      deepest = std::min(deepest, bytes / (width * engine_.packed_bytes));
    }
    // With a single panel, reading A is most of the work, so it gets the long runs.
    if (columns <= engine_.panel_columns)
      deepest = bytes / (2 * engine_.panel_columns * engine_.packed_bytes);
    plan.block_depth = even_piece(depth, deepest, engine_.depth_multiple);
    widest = std::min(widest, bytes / (plan.block_depth * engine_.packed_bytes));
    plan.block_width = even_piece(columns, widest, engine_.panel_columns);
  }

  /// Large products are shared by the strip, so that a slow core delays nobody.
  Plan shared_plan(const Plan& otherwise) const {
    if (place_.threads == 1 || sizes_.batch > place_.threads) return otherwise;
    Plan plan = cut({1, 1, 1});
    // Each thread packs its own columns of B and rows of A, which is least work if its share of C is square.
    const double share = static_cast<double>(sizes_.m * sizes_.n) / static_cast<double>(place_.threads);
    size_blocks(plan);
    const Index square = round_up(static_cast<Index>(std::ceil(std::sqrt(share))), engine_.panel_columns);
    plan.block_width = even_piece(sizes_.n, std::min(plan.block_width, square), engine_.panel_columns);
    // Packing a block takes about as long as multiplying this many rows by it.
    const auto packing_rows =
        static_cast<Index>(engine_.rate * static_cast<double>(place_.factor_bytes) / kBytesPerCycle);
    plan.rows_worth_joining = std::max(packing_rows * 3 / 4, engine_.strip_rows);
    const double cycles_per_entry = static_cast<double>(plan.block_depth) / engine_.rate;
    const double strip_cycles = static_cast<double>(engine_.strip_rows * plan.block_width) * cycles_per_entry;
    const bool large = sizes_.m >= 16 * plan.rows_worth_joining && sizes_.n > engine_.panel_columns &&
                       strip_cycles >= kCyclesPerFork / 2 &&
                       share * cycles_per_entry >= 12 * forking(place_.threads);
    return large ? plan : otherwise;
  }

  Sizes sizes_;
  Geometry engine_;
  Workplace place_;
};

}  // namespace

Plan make_plan(const Sizes& sizes, const Geometry& geometry, const Workplace& workplace) {
  return Planner(sizes, geometry, workplace).plan();
}

}  // namespace fairspeed::gemm
