// Converts a matrix to `Bins`.
#include "cpu/spmv/bins.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <numeric>
#include <vector>

#include "common/core/parallel.hpp"

namespace fairspeed::spmv {
namespace {

constexpr Index kGroup = Bins<float>::kGroup;
/// What 16 bits can number.
constexpr Index kPlaces = 1 << 16;
constexpr Index kMostHot = kPlaces / 2 - 1;
/// The sums of a longer row's pieces take fewer bytes than the copies that it would need.
constexpr Index kLongestRow = 128;
/// The other pieces of a slice are padded to this at most.
constexpr Index kLongestPiece = 256;
constexpr Index kBandColumns = kPlaces;
/// A window is read as one stream for each block, and those must fit in L1 together. So should a block.
constexpr Index kMostBlocks = 256;
constexpr Index kNarrowestBlock = 4096;
/// A task takes this part of a thread's share of what is left, within these limits, so threads end together.
constexpr Index kTasksPerThread = 4;
constexpr Index kLeastTaskEntries = 1 << 12;
constexpr Index kMostTaskEntries = 1 << 18;
/// Bins are cut from runs of rows, in parallel.
constexpr Index kRunRows = 1 << 16;
constexpr Index kFurthestWindow = Index{1} << 29;

Index task_entries(Index left) {
  return std::clamp(left / (kTasksPerThread * thread_count()), kLeastTaskEntries, kMostTaskEntries);
}

/// A run of the matrix's entries.
struct Entries {
  std::int32_t first;
  std::int32_t count;
};

/// The pieces of the long rows, numbered band by band.
struct Pieces {
  template <class T>
  explicit Pieces(const Csr<T>& a) : band_starts(ceil_div(a.columns, kBandColumns) + 1) {
    std::vector<Entries> by_row;
    for (std::int32_t row = 0; row < a.rows; ++row) {
      const std::int32_t end = a.starts[row + 1];
      if (end - a.starts[row] <= kLongestRow) continue;
      const auto first_piece = static_cast<std::int32_t>(by_row.size());
      for (std::int32_t k = a.starts[row]; k < end; k += by_row.back().count) {
        const Index band = a.indices[k] / kBandColumns;
        const std::span next(a.indices + k, std::min<Index>(end - k, kLongestPiece));
        const auto beyond =
            std::ranges::find_if(next, [&](Index column) { return column / kBandColumns > band; });
        by_row.push_back({k, static_cast<std::int32_t>(beyond - next.begin())});
        ++band_starts[band + 1];
      }
      long_rows.push_back({row, first_piece, static_cast<std::int32_t>(by_row.size()) - first_piece});
    }
    std::partial_sum(band_starts.begin(), band_starts.end(), band_starts.begin());
    std::vector<std::int32_t> next = band_starts;
    entries.resize(by_row.size());
    for (const Entries& piece : by_row) {
      numbers.push_back(next[a.indices[piece.first] / kBandColumns]++);
      entries[numbers.back()] = piece;
    }
  }

  std::vector<std::int32_t> band_starts;
  std::vector<Entries> entries;
  std::vector<LongRow> long_rows;
  std::vector<std::int32_t> numbers;  ///< Row by row.
};

/// The columns that have most entries, in falling order.
std::vector<std::int32_t> hottest(std::span<const std::int32_t> indices, Index columns) {
  std::vector<std::int32_t> counts(columns);
  parallel_for(std::ssize(indices), kMostTaskEntries, [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k)
      std::atomic_ref(counts[indices[k]]).fetch_add(1, std::memory_order_relaxed);
  });
  std::vector<std::int32_t> hot;
  for (std::int32_t column = 0; column < columns; ++column) {
    if (counts[column] > 1) hot.push_back(column);
  }
  const auto hotter = [&](std::int32_t a, std::int32_t b) {
    return std::pair(-counts[a], a) < std::pair(-counts[b], b);
  };
  const Index count = std::min(std::ssize(hot), kMostHot);
  std::ranges::nth_element(hot, hot.begin() + count, hotter);
  hot.resize(count);
  std::ranges::sort(hot, hotter);
  return hot;
}

/// The places of the columns that one bin has met: a hash table that is quick to empty.
class Places {
 public:
  static constexpr int kNone = -1;

  int& operator[](std::int32_t column) {
    std::uint32_t at = static_cast<std::uint32_t>(column) * 0x9e3779b1 >> (32 - kBits);
    while (cells_[at].column != column && cells_[at].column != kNone) at = (at + 1) % cells_.size();
    if (cells_[at].column == kNone) used_.push_back(at);
    cells_[at].column = column;
    return cells_[at].place;
  }

  void clear() {
    for (const std::uint32_t at : used_) cells_[at] = {};
    used_.clear();
  }

 private:
  static constexpr int kBits = std::bit_width<std::uint32_t>(kPlaces);

  struct Cell {
    std::int32_t column = kNone;
    int place = kNone;
  };

  std::vector<Cell> cells_ = std::vector<Cell>(1 << kBits);
  std::vector<std::uint32_t> used_;
};

/// The part of a window that comes from one block.
struct Tile {
  int block;
  int groups;
  Index first_group;  ///< Among the errands' groups.
};

struct Draft {
  Bin bin;
  std::vector<Tile> tiles;
  std::vector<std::uint16_t> order;  ///< Its rows, longest first.
};

template <class T>
class Converter {
 public:
  Converter(const Csr<T>& a, Allocate allocate) : a_(a), allocate_(allocate), pieces_(a) {
    const Index block = std::clamp(ceil_div(a.columns, kMostBlocks), kNarrowestBlock, kPlaces);
    block_bits_ = std::bit_width<std::uint32_t>(block - 1);
    blocks_ = ceil_div(a.columns, Index{1} << block_bits_);
    result_ = {.rows = a.rows, .block_columns = Index{1} << block_bits_};
    long_rows_ = copy_of(pieces_.long_rows, allocate);
    result_.pieces = copy_of(pieces_.numbers, allocate);
    result_.hot_columns = copy_of(hottest({a.indices, a.indices + a.entries}, a.columns), allocate);
    hot_place_.assign(a.columns, kCold);
    for (Index i = 0; i < std::ssize(result_.hot_columns); ++i)
      hot_place_[result_.hot_columns[i]] = static_cast<std::uint16_t>(i);
  }

  Bins<T> convert() {
    cut_pieces();
    cut_rows();
    parallel_for(std::ssize(drafts_), [&](Index i) { sort_rows(drafts_[i]); });
    lay_out_bins();
    lay_out_errands();
    std::vector<Places> places(std::min<Index>(thread_count(), std::ssize(drafts_)));
    std::atomic<Index> next = 0;
    parallel_for(std::ssize(places), [&](Index worker) {
      for (Index i = next++; i < std::ssize(drafts_); i = next++)
        drafts_[i].bin.has_pieces ? fill_pieces(drafts_[i]) : fill_rows(drafts_[i], places[worker]);
    });
    return result_;
  }

 private:
  static constexpr std::uint16_t kCold = kPlaces - 1;

  /// A long row counts as empty.
  Entries entries_of(const Bin& bin, Index index) const {
    const Index row = bin.first_row + index;
    if (bin.has_pieces) return pieces_.entries[row];
    const std::int32_t length = a_.starts[row + 1] - a_.starts[row];
    return {a_.starts[row], length > kLongestRow ? 0 : length};
  }

  void cut_pieces() {
    for (Index band = 0; band + 1 < std::ssize(pieces_.band_starts); ++band) {
      const Index end = pieces_.band_starts[band + 1];
      for (Index piece = pieces_.band_starts[band]; piece < end; piece += drafts_.back().bin.rows) {
        Bin bin{.has_pieces = true, .first_row = piece, .window = band * kBandColumns};
        const Index most_rows = std::min<Index>(end - piece, Bins<T>::kMostRows);
        Index entries = 0;
        while (entries < task_entries(a_.entries) && bin.rows < most_rows)
          entries += entries_of(bin, bin.rows++).count;
        bin.window_size = std::min(a_.columns - bin.window, kBandColumns);
        drafts_.push_back({bin});
      }
    }
  }

  void cut_rows() {
    std::vector<std::vector<Draft>> runs(ceil_div(a_.rows, kRunRows));
    parallel_for(a_.rows, kRunRows, [&](Index begin, Index end) {
      std::vector<Draft>& run = runs[begin / kRunRows];
      Places places;
      for (Index row = begin; row < end; row += run.back().bin.rows)
        run.push_back(draft_from(row, end, places));
    });
    for (auto& run : runs) std::ranges::move(run, std::back_inserter(drafts_));
  }

  /// Takes rows for as long as the next is sure to fit the window.
  Draft draft_from(Index first, Index end, Places& places) const {
    Bin bin{.first_row = first};
    std::vector<int> counts(blocks_);
    const Index most_rows = std::min<Index>(end - first, Bins<T>::kMostRows);
    const Index most_entries = task_entries(a_.entries - a_.starts[first]);
    places.clear();
    for (Index entries = 0; entries < most_entries && bin.rows < most_rows; ++bin.rows) {
      const Entries row = entries_of(bin, bin.rows);
      if (result_.hot_room() + bin.window_size + row.count * kGroup > kPlaces) break;
      entries += row.count;
      for (const std::int32_t column : std::span(a_.indices + row.first, row.count)) {
        if (hot_place_[column] != kCold || std::exchange(places[column], 0) != Places::kNone) continue;
        if (counts[column >> block_bits_]++ % kGroup == 0) bin.window_size += kGroup;
      }
    }
    const auto from = [&](Index row) { return std::ranges::lower_bound(long_rows_, row, {}, &LongRow::row); };
    bin.long_rows = {from(first), from(first + bin.rows)};
    Draft draft{bin};
    for (int block = 0; block < blocks_; ++block) {
      if (counts[block] > 0)
        draft.tiles.push_back({block, static_cast<int>(ceil_div(counts[block], kGroup))});
    }
    return draft;
  }

  void sort_rows(Draft& draft) const {
    draft.order.resize(draft.bin.rows);
    std::iota(draft.order.begin(), draft.order.end(), 0);
    std::ranges::stable_sort(draft.order, std::greater(),
                             [&](Index row) { return entries_of(draft.bin, row).count; });
  }

  void place_window(Bin& bin, std::vector<Index>& hot_sets) {
    if (hot_sets.empty() || result_.copies - hot_sets.back() > kFurthestWindow) {
      hot_sets.push_back(result_.copies);
      result_.copies += result_.hot_room();
    }
    bin.hot = hot_sets.back();
    bin.window = result_.copies;
    result_.copies += bin.window_size;
  }

  void lay_out_bins() {
    std::vector<Bin> bins;
    std::vector<Index> hot_sets;
    std::vector<std::uint16_t> lengths;
    Index entries = 0;
    for (Draft& draft : drafts_) {
      Bin& bin = draft.bin;
      if (!bin.has_pieces) place_window(bin, hot_sets);
      bin.first_slice = std::ssize(lengths);
      bin.first_entry = entries;
      for (Index slot = 0; slot < bin.rows; slot += kGroup) {
        lengths.push_back(static_cast<std::uint16_t>(entries_of(bin, draft.order[slot]).count));
        bin.entries += lengths.back() * kGroup;
      }
      entries += bin.entries;
      bins.push_back(bin);
    }
    const std::span<const Bin> all = copy_of(bins, allocate_);
    result_.piece_bins = all.first(std::ranges::count(all, true, &Bin::has_pieces));
    result_.row_bins = all.subspan(result_.piece_bins.size());
    result_.hot_sets = copy_of(hot_sets, allocate_);
    result_.lengths = copy_of(lengths, allocate_);
    result_.places = places_ = allocate_array<std::uint16_t>(allocate_, entries);
    result_.values = values_ = allocate_array<T>(allocate_, entries);
    result_.slots = slots_ = allocate_array<std::uint16_t>(allocate_, a_.rows + std::ssize(pieces_.entries));
  }

  void lay_out_errands() {
    std::vector<Index> starts(blocks_ + 1);
    for (const Draft& draft : drafts_) {
      for (const Tile& tile : draft.tiles) starts[tile.block + 1] += tile.groups;
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<Errand> errands;
    for (Index block = 0; block < blocks_; ++block) {
      for (Index group = starts[block]; group < starts[block + 1]; group += errands.back().groups) {
        const Index most = task_entries((starts.back() - group) * kGroup) / kGroup;
        errands.push_back({block << block_bits_, group, std::min(most, starts[block + 1] - group)});
      }
    }
    result_.errands = copy_of(errands, allocate_);
    result_.sources = sources_ = allocate_array<std::uint16_t>(allocate_, starts.back() * kGroup);
    result_.targets = targets_ = allocate_array<std::uint32_t>(allocate_, starts.back());
    for (Draft& draft : drafts_) {
      for (Tile& tile : draft.tiles)
        tile.first_group = std::exchange(starts[tile.block], starts[tile.block] + tile.groups);
    }
  }

  /// A tile's columns are in the order in which the bin first needs them.
  void fill_rows(const Draft& draft, Places& places) const {
    struct Cursor {
      Index place;
      Index source;
    };
    const Bin& bin = draft.bin;
    std::vector<Cursor> cursors(blocks_);
    Index group = 0;
    for (const Tile& tile : draft.tiles) {
      cursors[tile.block] = {result_.hot_room() + group * kGroup, tile.first_group * kGroup};
      std::fill_n(&sources_[tile.first_group * kGroup], tile.groups * kGroup, 0);
      std::iota(&targets_[tile.first_group], &targets_[tile.first_group] + tile.groups,
                bin.window / kGroup + group);
      group += tile.groups;
    }
    places.clear();
    fill_slices(draft, [&](const Entries& row, Index k) -> Index {
      if (k >= row.count) return std::ssize(result_.hot_columns);
      const std::int32_t column = a_.indices[row.first + k];
      if (hot_place_[column] != kCold) return hot_place_[column];
      int& place = places[column];
      if (place != Places::kNone) return place;
      Cursor& cursor = cursors[column >> block_bits_];
      sources_[cursor.source++] = static_cast<std::uint16_t>(column & (result_.block_columns - 1));
      return place = static_cast<int>(cursor.place++);
    });
  }

  /// The padding repeats a piece's last column, and so brings in no other element of x.
  void fill_pieces(const Draft& draft) const {
    fill_slices(draft, [&](const Entries& piece, Index k) -> Index {
      return piece.count == 0
                 ? 0
                 : a_.indices[piece.first + std::min<Index>(k, piece.count - 1)] - draft.bin.window;
    });
  }

  /// `place_of(row, k)` is called for the padding too, in the order of the product.
  template <class PlaceOf>
  void fill_slices(const Draft& draft, PlaceOf place_of) const {
    const Bin& bin = draft.bin;
    const auto slots = slots_.subspan(result_.first_slot(bin));
    Index at = bin.first_entry;
    for (Index first = 0; first < bin.rows; first += kGroup) {
      Entries slice[kGroup] = {};
      for (Index slot = first; slot < std::min<Index>(first + kGroup, bin.rows); ++slot) {
        slice[slot - first] = entries_of(bin, draft.order[slot]);
        slots[draft.order[slot]] = static_cast<std::uint16_t>(slot);
      }
      for (Index k = 0; k < slice[0].count; ++k) {
        for (const Entries& row : slice) {
          places_[at] = static_cast<std::uint16_t>(place_of(row, k));
          values_[at++] = k < row.count ? a_.values[row.first + k] : 0;
        }
      }
    }
  }

  const Csr<T>& a_;
  Allocate allocate_;
  Pieces pieces_;
  std::span<const LongRow> long_rows_;
  int block_bits_;
  Index blocks_;
  std::vector<std::uint16_t> hot_place_;  ///< For each column.
  std::vector<Draft> drafts_;
  Bins<T> result_;
  // The parts of the result that are filled in parallel.
  std::span<std::uint16_t> sources_, places_, slots_;
  std::span<std::uint32_t> targets_;
  std::span<T> values_;
};

}  // namespace

template <class T>
Bins<T> to_bins(const Csr<T>& a, Allocate allocate) {
  return Converter<T>(a, allocate).convert();
}

template Bins<float> to_bins(const Csr<float>&, Allocate);
template Bins<double> to_bins(const Csr<double>&, Allocate);

}  // namespace fairspeed::spmv
