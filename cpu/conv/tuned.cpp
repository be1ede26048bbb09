// A small filter is limited by memory bandwidth, but only if its arithmetic is nearly as efficient and the
// two overlap.
//
// A task walks along a band of rows in short patches. Each patch is first copied into L1, which takes care of
// the edges and of row lengths that would map every row to one cache set. The sums of all the band's rows
// stay in registers, so one load feeds a whole column of weights. Between two columns of vectors, one
// row of a later patch is prefetched and one row of the last patch leaves, so that memory is never idle.
// Results leave by streaming stores of whole cache lines, wherever a row starts.
#include <algorithm>
#include <utility>

#include "common/core/typed_contender.hpp"
#include "cpu/conv/clamped_row.hpp"
#include "cpu/runtime/cache_line.hpp"
#include "cpu/runtime/prefetch.hpp"
#include "workloads/conv/conv.hpp"

// foreach_target.h includes this file again for each SIMD target, and must come before highway.h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/conv/tuned.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fairspeed::conv::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kFloats;
using Vector = hn::Vec<decltype(kFloats)>;
constexpr Index kLanes = hn::MaxLanes(kFloats);

/// Rows summed together: with five weights and a pixel they fit in AVX2's 16 registers.
constexpr int kBand = 8;
/// As many lines as the band has rows.
constexpr Index kPatchWidth = kBand * kLineFloats;
/// A line on either side holds the widest window, and keeps the copy aligned.
constexpr Index kPitch = kPatchWidth + 2 * kLineFloats;
static_assert(Conv::kLargestRadius <= kLineFloats);
/// Pixels by which the prefetch leads: two patches' arithmetic outlasts a miss.
constexpr Index kAhead = 2 * kPatchWidth;
/// Rows in a task: enough that few are read twice, as the halo of a neighbouring task.
constexpr Index kTallestTask = 64;
constexpr Index kTasksPerThread = 4;

/// Adds `kTaps` rows of the window to the band's sums. `pixels` is under the first weight.
template <int kTaps>
HWY_INLINE void add_taps(const float* pixels, const float* weights, Index side, Vector* sums) {
  for (Index dx = 0; dx < side; ++dx) {
    Vector column[kTaps];
    for (int tap = 0; tap < kTaps; ++tap) column[tap] = hn::Set(kFloats, weights[tap * side + dx]);
#pragma GCC unroll 16
    for (int row = 0; row < kBand + kTaps - 1; ++row) {
      Vector value = hn::LoadU(kFloats, pixels + row * kPitch + dx);
#if HWY_ARCH_X86
      asm("" : "+v"(value.raw));  // Or GCC repeats the load, which spans two cache lines, in each multiply.
#endif
      for (int tap = 0; tap < kTaps; ++tap) {
        if (row >= tap && row - tap < kBand)
          sums[row - tap] = hn::MulAdd(column[tap], value, sums[row - tap]);
      }
    }
  }
}

HWY_INLINE void filter_vector(const float* pixels, const float* weights, Index side, float* results) {
  Vector sums[kBand];
  for (Vector& sum : sums) sum = hn::Zero(kFloats);
  Index taps = side;
  for (; taps > 5; taps -= 4, pixels += 4 * kPitch, weights += 4 * side)
    add_taps<4>(pixels, weights, side, sums);
  if (taps == 5) {
    add_taps<5>(pixels, weights, side, sums);
  } else if (taps == 3) {
    add_taps<3>(pixels, weights, side, sums);
  } else {
    add_taps<1>(pixels, weights, side, sums);
  }
  for (int row = 0; row < kBand; ++row) hn::Store(sums[row], kFloats, results + row * kPitch);
}

HWY_INLINE void copy_patch(const Conv& problem, const float* image, Index x, Index y, float* patch) {
  const bool inside = x >= kLineFloats && x - kLineFloats + kPitch <= problem.width;
  for (Index row = y - problem.radius; row < y + kBand + problem.radius; ++row, patch += kPitch) {
    if (!inside) {
      copy_clamped(problem, image, x - kLineFloats, row, kPitch, patch);
      continue;
    }
    const float* from = image + clamp_to(row, problem.height) * problem.width + x - kLineFloats;
    for (Index i = 0; i < kPitch; i += kLanes) hn::Store(hn::LoadU(kFloats, from + i), kFloats, patch + i);
  }
}

/// A patch's results, which wait to be written while the next patch is summed.
struct Results {
  /// A row starts with a line that holds the end of the patch to its left.
  HWY_ALIGN_MAX float values[kBand * kPitch] = {};
  float* output = nullptr;  ///< The band's first row.
  Index x = 0;
  Index rows = 0;

  float* row(Index index) { return values + index * kPitch + kLineFloats; }
};

/// Writes the cache lines of an output row that the patch completes, and hands the rest on to `next`.
HWY_INLINE void write_row(Results& done, Index index, Index width, Results& next) {
  if (index >= done.rows) return;
  const float* results = done.row(index);
  float* row = done.output + index * width;
  const Index x = done.x;
  const auto lag = static_cast<Index>(reinterpret_cast<std::uintptr_t>(row) / sizeof(float) % kLineFloats);
  const auto stream = [&](Index first, Index count) HWY_ATTR {
    for (Index i = 0; i < count; i += kLanes)
      hn::Stream(hn::LoadU(kFloats, results + first + i), kFloats, row + x + first + i);
  };
  const Index end = x + kPatchWidth < width ? kPatchWidth - lag : width - x;
  if (x >= lag && end + lag == kPatchWidth) {
    stream(-lag, kPatchWidth);
  } else {
    for (Index line = -lag; line < end; line += kLineFloats) {
      if (x + line >= 0 && line + kLineFloats <= end) {
        stream(line, kLineFloats);
      } else {
        for (Index i = std::max(line, -x); i < std::min(line + kLineFloats, end); ++i)
          row[x + i] = results[i];
      }
    }
  }
  for (Index i = -kLineFloats; i < 0; i += kLanes)
    hn::Store(hn::Load(kFloats, results + kPatchWidth + i), kFloats, next.row(index) + i);
}

/// `kSide` is the window's, or 0 for any.
template <int kSide>
void filter_rows(const Conv& problem, const Conv::Buffers& buffers, Index begin, Index end) {
  HWY_ALIGN_MAX float patch[(kBand + Conv::kLongestSide - 1) * kPitch];
  Results both[2];
  Results* done = &both[0];
  Results* next = &both[1];
  const float* image = buffers.image.data();
  const Index width = problem.width;
  const Index side = kSide > 0 ? kSide : problem.side();
  for (Index y = begin; y < end; y += kBand) {
    for (Index x = 0; x < width; x += kPatchWidth) {
      copy_patch(problem, image, x, y, patch);
      // The rows that no earlier band has read; past their end, those of the next band.
      const Index lead = x + kAhead < width ? kAhead : kAhead + (kBand - 1) * width;
      const float* ahead = image + std::min((y + problem.radius) * width + x + lead, buffers.image.size());
      for (Index turn = 0; turn < kBand; ++turn) {
        prefetch_to_l2(ahead + turn * width, kPatchWidth);
        write_row(*done, turn, width, *next);
        for (Index i = turn * kLineFloats; i < std::min((turn + 1) * kLineFloats, width - x); i += kLanes) {
          filter_vector(patch + kLineFloats - side / 2 + i, buffers.weights.data(), side, next->row(0) + i);
        }
      }
      next->output = &buffers.filtered[y * width];
      next->x = x;
      next->rows = std::min<Index>(kBand, end - y);
      std::swap(done, next);
    }
  }
  for (Index row = 0; row < kBand; ++row) write_row(*done, row, width, *next);
  hwy::FlushStream();
}

void filter_all(const Conv& problem, const Conv::Buffers& buffers, Index threads) {
  const Index share = round_up(ceil_div(problem.height, kTasksPerThread * threads), kBand);
  // A small window's loops are so short that counting them is a large share of the work.
  const auto filter = problem.side() == 3   ? filter_rows<3>
                      : problem.side() == 5 ? filter_rows<5>
                                            : filter_rows<0>;
  parallel_for(problem.height, std::min(share, kTallestTask),
               [&](Index begin, Index end) { filter(problem, buffers, begin, end); });
}

}  // namespace
}  // namespace fairspeed::conv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairspeed::conv {
namespace {

HWY_EXPORT(filter_all);

void run(const Conv& problem, const Conv::Buffers& buffers, Context& context) {
  HWY_DYNAMIC_DISPATCH(filter_all)(problem, buffers, context.threads());
}

FAIRSPEED_CONTENDER(Conv, "cpu/tuned", Tier::tuned, run);

}  // namespace
}  // namespace fairspeed::conv
#endif  // HWY_ONCE
