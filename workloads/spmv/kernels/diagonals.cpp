// Converts a matrix to `Diagonals`.
#include <algorithm>
#include <atomic>
#include <map>
#include <numeric>
#include <vector>

#include "common/core/parallel.hpp"
#include "workloads/spmv/kernels/formats.hpp"

namespace fairspeed::spmv {
namespace {

constexpr Index kStripRows = Diagonals<float>::kStripRows;
/// One warp walks a whole strip, so a longer one could hold up the card.
constexpr Index kMostDiagonals = 256;
constexpr Index kGrain = 256;

/// Finds the strip's diagonals, in rising order. False if there are too many.
template <class T>
bool list_diagonals(const Csr<T>& a, Index strip, std::vector<std::int32_t>& offsets) {
  offsets.clear();
  for (Index row = strip * kStripRows; row < std::min(a.rows, (strip + 1) * kStripRows); ++row) {
    auto at = offsets.begin();
    for (Index k = a.starts[row]; k < a.starts[row + 1]; ++k, ++at) {
      const auto offset = static_cast<std::int32_t>(a.indices[k] - row);
      while (at != offsets.end() && *at < offset) ++at;
      if (at != offsets.end() && *at == offset) continue;
      if (std::ssize(offsets) == kMostDiagonals) return false;
      at = offsets.insert(at, offset);
    }
  }
  return true;
}

template <class T>
void fill_strip(const Csr<T>& a, Index strip, std::span<const std::int32_t> offsets, T* values) {
  std::fill_n(values, offsets.size() * kStripRows, T{0});
  for (Index row = strip * kStripRows; row < std::min(a.rows, (strip + 1) * kStripRows); ++row) {
    Index diagonal = 0;
    for (Index k = a.starts[row]; k < a.starts[row + 1]; ++k) {
      while (offsets[diagonal] != a.indices[k] - row) ++diagonal;
      values[diagonal++ * kStripRows + row % kStripRows] = a.values[k];
    }
  }
}

/// Moves each strip's list from `all` to `a.offsets`, unless an earlier strip has the same.
template <class T>
void share_offsets(std::span<const Index> starts, std::span<const std::int32_t> all, Allocate allocate,
                   Diagonals<T>& a) {
  using List = std::span<const std::int32_t>;
  const auto before = [](List x, List y) { return std::ranges::lexicographical_compare(x, y); };
  std::map<List, std::int32_t, decltype(before)> seen(before);
  std::vector<std::int32_t> lists;
  const auto strips = allocate_array<Strip>(allocate, std::ssize(starts));
  for (std::size_t s = 0; s + 1 < starts.size(); ++s) {
    const List own = all.subspan(starts[s], starts[s + 1] - starts[s]);
    const auto [list, is_new] = seen.try_emplace(own, static_cast<std::int32_t>(lists.size()));
    if (is_new) lists.insert(lists.end(), own.begin(), own.end());
    strips[s] = {static_cast<std::int32_t>(starts[s]), list->second};
  }
  strips.back() = {static_cast<std::int32_t>(starts.back()), 0};
  a.strips = strips;
  a.offsets = copy_of(lists, allocate);
}

}  // namespace

template <class T>
std::optional<Diagonals<T>> to_diagonals(const Csr<T>& a, Allocate allocate) {
  const Index strips = ceil_div(a.rows, kStripRows);
  std::vector<Index> counts(strips + 1);
  std::atomic<bool> too_long = false;
  parallel_for(strips, kGrain, [&](Index begin, Index end) {
    std::vector<std::int32_t> found;
    for (Index strip = begin; strip < end && !too_long; ++strip) {
      if (!list_diagonals(a, strip, found)) too_long = true;
      counts[strip + 1] = std::ssize(found);
    }
  });
  const Index total = std::accumulate(counts.begin(), counts.end(), Index{0});
  constexpr Index kDiagonalBytes = kStripRows * sizeof(T) + sizeof(std::int32_t);
  constexpr Index kEntryBytes = sizeof(T) + sizeof(std::uint32_t);
  if (too_long || total * kDiagonalBytes > a.entries * kEntryBytes) return std::nullopt;

  std::vector<Index> starts(strips + 1);
  std::vector<std::int32_t> offsets(total);
  const auto values = allocate_array<T>(allocate, total * kStripRows);
  std::partial_sum(counts.begin(), counts.end(), starts.begin());
  parallel_for(strips, kGrain, [&](Index begin, Index end) {
    std::vector<std::int32_t> found;
    for (Index strip = begin; strip < end; ++strip) {
      list_diagonals(a, strip, found);
      std::ranges::copy(found, offsets.begin() + starts[strip]);
      fill_strip(a, strip, found, values.data() + starts[strip] * kStripRows);
    }
  });
  Diagonals<T> result{.rows = a.rows, .columns = a.columns, .values = values};
  share_offsets(starts, offsets, allocate, result);
  return result;
}

template std::optional<Diagonals<float>> to_diagonals(const Csr<float>&, Allocate);
template std::optional<Diagonals<double>> to_diagonals(const Csr<double>&, Allocate);

}  // namespace fairspeed::spmv
