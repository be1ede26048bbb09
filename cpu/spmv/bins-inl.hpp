// The product of a matrix in `Bins`. Included once for each SIMD target.
#if defined(FAIRSPEED_SPMV_BINS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_SPMV_BINS_INL
#undef FAIRSPEED_SPMV_BINS_INL
#else
#define FAIRSPEED_SPMV_BINS_INL
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <algorithm>
#include <atomic>

#include "common/core/parallel.hpp"
#include "cpu/runtime/prefetch.hpp"
#include "cpu/spmv/bins.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::spmv::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
class BinProduct {
 public:
  /// `scratch` holds the copies, and then the sum of each piece.
  BinProduct(const Bins<T>& a, const T* x, T* y, T* scratch)
      : a_(a), x_(x), y_(y), copies_(scratch), piece_sums_(scratch + a.copies) {}

  void run() const {
    std::atomic<Index> next_copy = 0;
    std::atomic<Index> next_of_pieces = 0;
    const Index tasks = hot_tasks() + std::ssize(a_.errands) + std::ssize(a_.piece_bins);
    parallel_for(std::min<Index>(thread_count(), tasks), [&](Index) {
      multiply_all(a_.piece_bins, next_of_pieces);
      copy_all(next_copy);
    });
    std::atomic<Index> next_of_rows = 0;
    parallel_for(std::min<Index>(thread_count(), std::ssize(a_.row_bins)),
                 [&](Index) { multiply_all(a_.row_bins, next_of_rows); });
  }

 private:
  static constexpr Index kGroup = Bins<T>::kGroup;
  static constexpr hn::CappedTag<T, kGroup> d{};
  static constexpr hn::RebindToSigned<hn::CappedTag<T, kGroup>> di{};
  static constexpr hn::Rebind<std::int32_t, hn::CappedTag<T, kGroup>> dw{};
  static constexpr Index kLanes = hn::MaxLanes(d);
  static constexpr Index kHotGrain = 2048;
  /// Entries by which the prefetch leads.
  static constexpr Index kAhead = 1024;
  /// Neighbouring long rows have their pieces' sums in the same lines.
  static constexpr Index kLongRowsPerFetch = 8;

  template <class Words>
  static HWY_INLINE auto widen(Words words) {
    if constexpr (sizeof(T) == 4) {
      return words;
    } else {
      return hn::PromoteTo(di, words);
    }
  }

  static HWY_INLINE auto load_indices(const std::uint16_t* indices) {
    return widen(hn::PromoteTo(dw, hn::LoadU(hn::Rebind<std::uint16_t, decltype(d)>(), indices)));
  }

  /// A plain gather merges into whatever its register held, and so waits for the last one.
  template <class Indices>
  static HWY_INLINE auto gather(const T* base, Indices indices) {
#if HWY_TARGET == HWY_AVX3 && (HWY_MAJOR > 1 || HWY_MINOR >= 1)
    auto all = hn::FirstN(d, kLanes);
    asm("" : "+k"(all.raw));
    return hn::MaskedGatherIndex(all, d, base, indices);
#else
    return hn::GatherIndex(d, base, indices);
#endif
  }

  Index hot_tasks() const { return ceil_div(a_.hot_room(), kHotGrain); }

  void copy_all(std::atomic<Index>& next) const {
    for (Index task = next++; task < hot_tasks() + std::ssize(a_.errands); task = next++)
      task < hot_tasks() ? copy_hot(task * kHotGrain) : copy(a_.errands[task - hot_tasks()]);
    hwy::FlushStream();
  }

  void copy_hot(Index begin) const {
    const Index count = std::ssize(a_.hot_columns);
    for (const Index set : a_.hot_sets) {
      for (Index i = begin; i < std::min(begin + kHotGrain, a_.hot_room()); ++i)
        copies_[set + i] = i < count ? x_[a_.hot_columns[i]] : 0;
    }
  }

  void copy(const Errand& errand) const {
    const T* const block = x_ + errand.first_column;
    const std::uint16_t* const sources = a_.sources.data() + errand.first_group * kGroup;
    const std::uint32_t* const targets = a_.targets.data() + errand.first_group;
    const Index count = errand.groups * kGroup;
    T* const copies = copies_;
    prefetch_to_l2(block, std::min(a_.block_columns, count));
    for (Index at = 0; at < count; at += kGroup) {
      prefetch_to_l2(sources + at + 2 * kAhead);
      prefetch_to_l2(targets + (at + 4 * kAhead) / kGroup);
      T* const to = copies + targets[at / kGroup] * kGroup;
      for (Index i = 0; i < kGroup; i += kLanes)
        hn::Stream(gather(block, load_indices(sources + at + i)), d, to + i);
    }
  }

  /// As much of it as is worth fetching.
  std::span<const T> window_of(const Bin& bin) const {
    const T* const first = (bin.has_pieces ? x_ : copies_) + bin.window;
    return {first, first + std::min(bin.window_size, bin.entries)};
  }

  /// A thread takes its next bin early, so as to fetch for it.
  void multiply_all(std::span<const Bin> bins, std::atomic<Index>& next) const {
    HWY_ALIGN T sums[Bins<T>::kMostRows];
    Index index = next++;
    if (index < std::ssize(bins))
      prefetch_to_l2(window_of(bins[index]).data(), std::ssize(window_of(bins[index])));
    while (index < std::ssize(bins)) {
      const Bin& bin = bins[index];
      index = next++;
      add_slices(bin, index < std::ssize(bins) ? bins[index] : Bin{}, sums);
      add_long_rows(bin, sums);
      write_out(bin, sums);
    }
    hwy::FlushStream();
  }

  /// Meanwhile fetches the window and the first entries of the `following` bin.
  void add_slices(const Bin& bin, const Bin& following, T* sums) const {
    using Place = hn::TFromD<decltype(di)>;
    const T* const base = bin.has_pieces ? x_ + bin.window : copies_ + bin.hot;
    const auto last_hot = hn::Set(di, static_cast<Place>(a_.hot_room() - 1));
    const auto to_window =
        hn::Set(di, static_cast<Place>(bin.has_pieces ? 0 : bin.window - bin.hot - a_.hot_room()));
    const T* fetched = window_of(following).data();
    const T* const last_fetched = fetched + window_of(following).size();
    const std::uint16_t* const places = a_.places.data();
    const T* const values = a_.values.data();
    const Index end = bin.first_entry + bin.entries;
    const Index gap = following.first_entry - end;
    const auto pieces = pieces_of(bin);

    Index at = bin.first_entry;
    for (Index first = 0; first < bin.rows; first += kGroup) {
      prefetch_to_l2(&a_.slots[a_.first_slot(bin) + first]);
      if (first < std::ssize(pieces)) prefetch_to_l2(&pieces[first]);
      hn::Vec<decltype(d)> slice[kGroup / kLanes];
      for (auto& sum : slice) sum = hn::Zero(d);
      for (int left = a_.lengths[bin.first_slice + first / kGroup]; left > 0; --left) {
        const Index later = at + kAhead + (at + kAhead < end ? 0 : gap);
        prefetch_to_l2(places + later);
        prefetch_to_l2(values + later, kGroup);
        if (fetched < last_fetched) {
          prefetch_to_l2(fetched, kGroup);
          fetched += kGroup;
        }
        for (auto& sum : slice) {
          auto place = load_indices(places + at);
          const auto index = hn::IfThenElse(hn::Gt(place, last_hot), hn::Add(place, to_window), place);
          sum = hn::MulAdd(hn::Load(d, values + at), gather(base, index), sum);
          at += kLanes;
        }
      }
      for (Index v = 0; v < kGroup / kLanes; ++v) hn::Store(slice[v], d, sums + first + v * kLanes);
    }
    prefetch_to_l2(fetched, last_fetched - fetched);
  }

  std::span<const std::int32_t> pieces_of(const LongRow& row) const {
    return a_.pieces.subspan(row.first_piece, row.pieces);
  }
  std::span<const std::int32_t> pieces_of(const Bin& bin) const {
    if (bin.long_rows.empty()) return {};
    return {pieces_of(bin.long_rows.front()).begin(), pieces_of(bin.long_rows.back()).end()};
  }

  void add_long_rows(const Bin& bin, T* sums) const {
    for (Index i = 0; i < std::ssize(bin.long_rows); i += kLongRowsPerFetch) {
      for (const std::int32_t piece : pieces_of(bin.long_rows[i])) prefetch_to_l2(piece_sums_ + piece);
    }
    for (const LongRow& row : bin.long_rows) sums[a_.slots[row.row]] = sum_of(pieces_of(row));
  }

  T sum_of(std::span<const std::int32_t> pieces) const {
    auto sums = hn::Zero(d);
    for (; std::ssize(pieces) >= kLanes; pieces = pieces.subspan(kLanes))
      sums = hn::Add(sums, gather(piece_sums_, widen(hn::LoadU(dw, pieces.data()))));
    T sum = hn::GetLane(hn::SumOfLanes(d, sums));
    for (const std::int32_t piece : pieces) sum += piece_sums_[piece];
    return sum;
  }

  /// Puts the sums back in the order of the rows. Whole lines go past the caches.
  void write_out(const Bin& bin, const T* sums) const {
    const std::uint16_t* const slots = &a_.slots[a_.first_slot(bin)];
    T* const results = (bin.has_pieces ? piece_sums_ : y_) + bin.first_row;
    Index row = 0;
    for (; row < bin.rows && (bin.first_row + row) % kGroup != 0; ++row) results[row] = sums[slots[row]];
    for (; row + kGroup <= bin.rows; row += kGroup) {
      for (Index i = row; i < row + kGroup; i += kLanes)
        hn::Stream(gather(sums, load_indices(slots + i)), d, results + i);
    }
    for (; row < bin.rows; ++row) results[row] = sums[slots[row]];
  }

  const Bins<T>& a_;
  const T* x_;
  T* y_;
  T* copies_;
  T* piece_sums_;
};

}  // namespace fairspeed::spmv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
