// A sparse product is limited by the bytes of the matrix, and by cache misses on x where columns are
// scattered. Set-up converts the matrix to one of the forms in formats.hpp.
//
// Diagonals need almost no indices and no gathers, so that kernel streams values at the speed of memory.
// Slabs turn scattered reads of x into one ordered sweep, and keep the scattered sums in the L2 cache. That
// kernel is scalar: it makes one random access an entry, and a vector scatter makes those no faster.
#include <algorithm>
#include <numeric>
#include <vector>

#include "common/core/typed_contender.hpp"
#include "cpu/runtime/cache_line.hpp"
#include "cpu/runtime/prefetch.hpp"
#include "workloads/spmv/kernels/formats.hpp"
#include "workloads/spmv/kernels/on_csr.hpp"
#include "workloads/spmv/spmv.hpp"

// foreach_target.h includes this file again for each SIMD target, and must come before highway.h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/spmv/tuned.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fairspeed::spmv::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// How far ahead the matrix is prefetched. The hardware stops at the end of each page.
constexpr Index kAheadBytes = 4096;
/// Strips in a task: about a megabyte of a 3-D grid's values.
constexpr Index kStripGrain = 256;
/// A slab reads only some of each line of x, too unevenly for the hardware to follow. So x is prefetched for
/// every few entries of a later group.
constexpr Index kGroupsAhead = 3;
constexpr Index kEntriesPerPrefetch = 4;
constexpr Index kLongRowGrain = 256;

/// Prefetches `kCount` items from some way past `at`.
template <Index kCount, class T>
HWY_INLINE void prefetch_ahead(std::span<const T> items, Index at) {
  const Index ahead = std::min<Index>(at + kAheadBytes / sizeof(T), std::ssize(items) - kCount);
  prefetch_to_l2(&items[ahead], kCount);
}

template <class T>
void multiply_inner_strip(const Diagonals<T>& a, Index strip, const T* x, T* y) {
  constexpr Index kRows = Diagonals<T>::kStripRows;
  constexpr hn::CappedTag<T, kRows> d;
  constexpr Index kLanes = hn::MaxLanes(d);
  constexpr Index kVectors = kRows / kLanes;
  hn::Vec<decltype(d)> sums[kVectors];
  for (auto& sum : sums) sum = hn::Zero(d);
  for (Index k = a.starts[strip]; k < a.starts[strip + 1]; ++k) {
    prefetch_ahead<kRows>(a.values, k * kRows);
    const T* values = &a.values[k * kRows];
    const T* xs = x + (strip * kRows + a.offsets[k]);
    for (Index v = 0; v < kVectors; ++v) {
      sums[v] = hn::MulAdd(hn::Load(d, values + v * kLanes), hn::LoadU(d, xs + v * kLanes), sums[v]);
    }
  }
  for (Index v = 0; v < kVectors; ++v) hn::Store(sums[v], d, y + strip * kRows + v * kLanes);
}

/// For a strip whose padding reaches outside the matrix.
template <class T>
void multiply_edge_strip(const Diagonals<T>& a, Index strip, const T* x, T* y) {
  constexpr Index kRows = Diagonals<T>::kStripRows;
  for (Index row = strip * kRows; row < std::min(a.rows, (strip + 1) * kRows); ++row) {
    T sum = 0;
    for (Index k = a.starts[strip]; k < a.starts[strip + 1]; ++k) {
      sum += a.values[k * kRows + row % kRows] * x[std::clamp<Index>(row + a.offsets[k], 0, a.columns - 1)];
    }
    y[row] = sum;
  }
}

template <class T>
void multiply_diagonals(const Diagonals<T>& a, const T* x, T* y) {
  constexpr Index kRows = Diagonals<T>::kStripRows;
  parallel_for(ceil_div(a.rows, kRows), kStripGrain, [&](Index begin, Index end) {
    for (Index strip = begin; strip < end; ++strip) {
      const auto offsets = a.offsets.subspan(a.starts[strip], a.starts[strip + 1] - a.starts[strip]);
      const Index row = strip * kRows;
      if (!offsets.empty() && row + kRows <= a.rows && row + offsets.front() >= 0 &&
          row + kRows + offsets.back() <= a.columns) {
        multiply_inner_strip(a, strip, x, y);
      } else {
        multiply_edge_strip(a, strip, x, y);
      }
    }
  });
}

template <class T>
void add_slab(const Slabs<T>& a, const Slab& slab, const T* x, T* HWY_RESTRICT sums) {
  constexpr Index kGroup = Slabs<T>::kGroup;
  // A line of places at a time, so that prefetches are spread out.
  constexpr Index kRun = kLineBytes / sizeof(std::uint32_t);
  const int bits = a.column_bits;
  const Index end = slab.first_group + slab.groups;
  for (Index group = slab.first_group; group < end; ++group) {
    const T* band = x + a.bands[group];
    const Index later = std::min(group + kGroupsAhead, end - 1);
    const T* later_band = x + a.bands[later];
    const std::uint32_t* later_places = a.places.data() + (later - group) * kGroup;
    for (Index run = group * kGroup; run < (group + 1) * kGroup; run += kRun) {
      prefetch_ahead<kRun>(a.places, run);
      prefetch_ahead<kRun>(a.values, run);
      for (Index i = 0; i < kRun; i += kEntriesPerPrefetch)
        prefetch_to_l2(later_band + Slabs<T>::column(later_places[run + i], bits));
      for (Index i = 0; i < kRun; ++i) {
        const std::uint32_t place = a.places[run + i];
        sums[Slabs<T>::slot(place, bits)] += a.values[run + i] * band[Slabs<T>::column(place, bits)];
      }
    }
  }
}

/// `scratch` holds the sum of each piece, and then the slots of each thread.
template <class T>
void multiply_slabs(const Slabs<T>& a, const T* x, T* y, T* scratch) {
  parallel_for(std::ssize(a.slabs), [&](Index s) {
    const Slab& slab = a.slabs[s];
    T* sums = scratch + a.pieces + thread_slot() * a.slots;
    std::fill_n(sums, slab.rows + slab.pieces, T{0});
    add_slab(a, slab, x, sums);
    std::copy_n(sums, slab.rows, y + slab.first_row);
    std::copy_n(sums + slab.rows, slab.pieces, scratch + slab.first_piece);
  });
  parallel_for(std::ssize(a.long_rows), kLongRowGrain, [&](Index begin, Index end) {
    for (const LongRow& row : a.long_rows.subspan(begin, end - begin)) {
      y[row.row] = std::accumulate(scratch + row.first_piece, scratch + row.first_piece + row.pieces, T{0});
    }
  });
}

// Highway 1.0 dispatches only to plain functions.
void diagonals_f32(const Diagonals<float>& a, const float* x, float* y) { multiply_diagonals(a, x, y); }
void diagonals_f64(const Diagonals<double>& a, const double* x, double* y) { multiply_diagonals(a, x, y); }
void slabs_f32(const Slabs<float>& a, const float* x, float* y, float* scratch) {
  multiply_slabs(a, x, y, scratch);
}
void slabs_f64(const Slabs<double>& a, const double* x, double* y, double* scratch) {
  multiply_slabs(a, x, y, scratch);
}

}  // namespace
}  // namespace fairspeed::spmv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairspeed::spmv {
namespace {

HWY_EXPORT(diagonals_f32);
HWY_EXPORT(diagonals_f64);
HWY_EXPORT(slabs_f32);
HWY_EXPORT(slabs_f64);

/// Each slab sweeps all of x, so slabs are as high as they can be. The sums of two threads must fit in a
/// core's L2 cache, beside the streams passing through.
template <class T>
Index slab_slots() {
  return std::min(level2_bytes() / 4 / Index{sizeof(T)}, Slabs<T>::kMostSlots);
}

template <class T>
class Tuned {
 public:
  Tuned(const Csr<T>& a, Context& context) {
    const auto allocate = [&](Index bytes) -> void* {
      return memory_.emplace_back(context.allocate<std::byte>(bytes)).data();
    };
    diagonals_ = to_diagonals(a, allocate);
    if (diagonals_) return;
    slabs_ = to_slabs(a, context.threads(), slab_slots<T>(), allocate);
    scratch_ = context.allocate<T>(slabs_.pieces + context.threads() * slabs_.slots);
  }

  void run(const T* x, T* y, Context& /*context*/) const {
    if constexpr (std::is_same_v<T, float>) {
      if (diagonals_) return HWY_DYNAMIC_DISPATCH(diagonals_f32)(*diagonals_, x, y);
      HWY_DYNAMIC_DISPATCH(slabs_f32)(slabs_, x, y, scratch_.data());
    } else {
      if (diagonals_) return HWY_DYNAMIC_DISPATCH(diagonals_f64)(*diagonals_, x, y);
      HWY_DYNAMIC_DISPATCH(slabs_f64)(slabs_, x, y, scratch_.data());
    }
  }

 private:
  std::vector<Scratch<std::byte>> memory_;
  std::optional<Diagonals<T>> diagonals_;
  Slabs<T> slabs_{};
  Scratch<T> scratch_;
};

FAIRSPEED_CONTENDER(Spmv, "cpu/tuned", Tier::tuned, for_types<OnCsr<Tuned>::Of, Reals>);

}  // namespace
}  // namespace fairspeed::spmv
#endif  // HWY_ONCE
