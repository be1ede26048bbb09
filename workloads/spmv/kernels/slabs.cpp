// Converts a matrix to `Slabs`.
#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "common/core/parallel.hpp"
#include "workloads/spmv/kernels/formats.hpp"

namespace fairspeed::spmv {
namespace {

constexpr Index kGroup = Slabs<float>::kGroup;
constexpr int kColumnBits = Slabs<float>::kColumnBits;
/// Few enough that two entries in flight seldom share a slot, and enough that pieces need few slots.
constexpr Index kLongestPiece = 256;
/// Clearing a slot and writing it out costs about as much as this many entries.
constexpr Index kSlotCost = 1;
/// Less work than this is not worth a thread, or a block.
constexpr Index kLeastSlabCost = 8192;

/// Every `step`-th entry from `begin` up to `end`.
struct Piece {
  Index begin;
  Index end;
  Index step;
};

/// Decides which slab and slot each entry goes to.
class Partition {
 public:
  Partition(const std::int32_t* starts, Index rows) : starts_(starts) {
    row_costs_.reserve(rows + 1);
    for (Index row = 0; row < rows; ++row) {
      const Index length = starts[row + 1] - starts[row];
      row_costs_.push_back(row_costs_.back() + kSlotCost + (is_long(row) ? 0 : length));
      if (!is_long(row)) continue;
      const Index count = ceil_div(length, kLongestPiece);
      long_rows_.push_back({static_cast<std::int32_t>(row), static_cast<std::int32_t>(pieces_.size()),
                            static_cast<std::int32_t>(count)});
      for (Index piece = 0; piece < count; ++piece) {
        pieces_.push_back({starts[row] + piece, starts[row + 1], count});
        piece_costs_.push_back(piece_costs_.back() + kSlotCost + ceil_div(length - piece, count));
      }
    }
  }

  Index pieces() const { return std::ssize(pieces_); }
  const std::vector<LongRow>& long_rows() const { return long_rows_; }

  /// The slabs, without their groups.
  std::vector<Slab> cut(Index workers, Index slots) const {
    Index count = std::min(workers, ceil_div(row_costs_.back() + piece_costs_.back(), kLeastSlabCost));
    const auto fits = [&](const Slab& slab) { return Index{slab.rows} + slab.pieces <= slots; };
    while (true) {
      std::vector<Slab> slabs = cut_into(count);
      if (std::ranges::all_of(slabs, fits)) return slabs;
      count = round_up(count + 1 + count / 16, workers);
    }
  }

  /// Calls `visit(slot, k)` for each entry k of the slab.
  template <class Visit>
  void for_each_entry(const Slab& slab, Visit visit) const {
    for (int slot = 0; slot < slab.rows; ++slot) {
      const Index row = slab.first_row + slot;
      if (is_long(row)) continue;
      for (Index k = starts_[row]; k < starts_[row + 1]; ++k) visit(slot, k);
    }
    for (int i = 0; i < slab.pieces; ++i) {
      const Piece piece = pieces_[slab.first_piece + i];
      for (Index k = piece.begin; k < piece.end; k += piece.step) visit(slab.rows + i, k);
    }
  }

 private:
  bool is_long(Index row) const { return starts_[row + 1] - starts_[row] > kLongestPiece; }

  /// Each slab gets an equal share of the rows' cost, and of the pieces'.
  std::vector<Slab> cut_into(Index count) const {
    const auto border = [&](const std::vector<Index>& costs, Index slab) -> Index {
      return std::ranges::lower_bound(costs, costs.back() * slab / count) - costs.begin();
    };
    std::vector<Slab> slabs(count);
    for (Index s = 0; s < count; ++s) {
      Slab& slab = slabs[s];
      slab.first_row = border(row_costs_, s);
      slab.first_piece = border(piece_costs_, s);
      slab.rows = static_cast<int>(border(row_costs_, s + 1) - slab.first_row);
      slab.pieces = static_cast<int>(border(piece_costs_, s + 1) - slab.first_piece);
    }
    return slabs;
  }

  const std::int32_t* starts_;
  std::vector<Piece> pieces_;
  std::vector<LongRow> long_rows_;
  std::vector<Index> row_costs_{0};  ///< Running totals, like `piece_costs_`.
  std::vector<Index> piece_costs_{0};
};

template <class T>
std::vector<Index> count_by_band(const Csr<T>& a, const Partition& partition, const Slab& slab) {
  std::vector<Index> counts(((a.columns - 1) >> kColumnBits) + 1);
  partition.for_each_entry(slab, [&](int /*slot*/, Index k) { ++counts[a.indices[k] >> kColumnBits]; });
  return counts;
}

template <class T>
struct Entries {
  std::uint32_t* places;
  T* values;
};

/// A stable counting sort by the byte at bit `shift` of each column.
template <class T>
void sort_by_byte(Entries<T> from, Entries<T> to, Index count, int shift) {
  const auto byte = [&](Index i) { return Slabs<T>::column(from.places[i]) >> shift & 0xff; };
  std::array<Index, 256> next{};
  for (Index i = 0; i < count; ++i) ++next[byte(i)];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), Index{0});
  for (Index i = 0; i < count; ++i) {
    const Index at = next[byte(i)]++;
    to.places[at] = from.places[i];
    to.values[at] = from.values[i];
  }
}

/// Deals the slab's entries out to their bands, and then sorts and pads each band while it is in cache.
template <class T>
void fill_slab(const Csr<T>& a, const Partition& partition, const Slab& slab, std::int32_t* bands,
               Entries<T> all) {
  const std::vector<Index> counts = count_by_band(a, partition, slab);
  std::vector<Index> next;
  Index group = slab.first_group;
  for (Index band = 0; band < std::ssize(counts); ++band) {
    next.push_back(group * kGroup);
    std::fill_n(bands + group, ceil_div(counts[band], kGroup),
                static_cast<std::int32_t>(band << kColumnBits));
    group += ceil_div(counts[band], kGroup);
  }
  partition.for_each_entry(slab, [&](std::uint32_t slot, Index k) {
    const Index at = next[a.indices[k] >> kColumnBits]++;
    all.places[at] = slot << kColumnBits | Slabs<T>::column(a.indices[k]);
    all.values[at] = a.values[k];
  });

  static_assert(Slabs<T>::kColumnBits <= 16, "a column is sorted as two bytes");
  std::vector<std::uint32_t> spare_places(std::ranges::max(counts));
  std::vector<T> spare_values(spare_places.size());
  const Entries<T> spare{spare_places.data(), spare_values.data()};
  for (Index band = 0; band < std::ssize(counts); ++band) {
    const Index count = counts[band];
    if (count == 0) continue;
    const Entries<T> entries{all.places + next[band] - count, all.values + next[band] - count};
    sort_by_byte(entries, spare, count, 0);
    sort_by_byte(spare, entries, count, 8);
    std::fill(entries.places + count, entries.places + round_up(count, kGroup), 0);
    std::fill(entries.values + count, entries.values + round_up(count, kGroup), T{0});
  }
}

}  // namespace

template <class T>
Slabs<T> to_slabs(const Csr<T>& a, Index workers, Index slots, Allocate allocate) {
  const Partition partition(a.starts, a.rows);
  const std::span<Slab> slabs = copy_of(partition.cut(workers, slots), allocate);
  Index most_slots = 0;
  for (const Slab& slab : slabs) most_slots = std::max<Index>(most_slots, slab.rows + slab.pieces);
  parallel_for(std::ssize(slabs), [&](Index s) {
    for (const Index count : count_by_band(a, partition, slabs[s])) {
      slabs[s].groups += static_cast<int>(ceil_div(count, kGroup));
    }
  });
  Index groups = 0;
  for (Slab& slab : slabs) {
    slab.first_group = groups;
    groups += slab.groups;
  }

  const auto bands = allocate_array<std::int32_t>(allocate, groups);
  const auto places = allocate_array<std::uint32_t>(allocate, groups * kGroup);
  const auto values = allocate_array<T>(allocate, groups * kGroup);
  parallel_for(std::ssize(slabs), [&](Index s) {
    fill_slab(a, partition, slabs[s], bands.data(), {places.data(), values.data()});
  });
  return {
      partition.pieces(), most_slots, slabs, bands, places, values, copy_of(partition.long_rows(), allocate)};
}

template Slabs<float> to_slabs(const Csr<float>&, Index, Index, Allocate);
template Slabs<double> to_slabs(const Csr<double>&, Index, Index, Allocate);

}  // namespace fairspeed::spmv
