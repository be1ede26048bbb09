#include "workloads/search/kernels/directory.hpp"

#include <cmath>

namespace fairspeed::search {
namespace {

/// The most keys in an average bucket of even keys; chance alone seldom makes that 30.
constexpr Index kMeanKeys = 20;
/// The same under a directory, where the keys of a range may be denser at one end.
constexpr Index kMeanUnevenKeys = 16;
/// The first level has from this many ranges to twice as many, and each later one adds about `kLaterRanges`.
constexpr Index kFirstRanges = 1 << 12;
constexpr Index kLaterRanges = 1 << 14;
/// No range is made for fewer keys, so a small tree has a small directory.
constexpr Index kLeastRangeKeys = 64;
/// This share of the keys is left out at each end, so that outliers and sentinels do not stretch the root.
constexpr Index kTrimOneIn = 1 << 14;
/// A range reaches this many mean gaps past its sampled keys, to take in those that were not sampled.
constexpr Index kMarginGaps = 4;
constexpr int kMostLevels = 3;
/// What a level of the directory costs a query, as a share of a descent of the tree.
constexpr double kLevelCost = 0.04;

/// Values from `low` to `high`, with the sampled keys among them.
template <class Word>
struct Piece {
  Word low;
  Word high;
  std::span<const Word> sample;

  /// Without the empty ends.
  Piece trimmed() const {
    if (sample.size() < 2) return *this;
    const Word gap = (sample.back() - sample.front()) / (sample.size() - 1);
    const auto margin = [&](Word room) {
      return gap < room / kMarginGaps ? static_cast<Word>(gap * kMarginGaps) : room;
    };
    return {sample.front() - margin(sample.front() - low), sample.back() + margin(high - sample.back()),
            sample};
  }

  /// Into at least `parts` if it has that many values, and under twice as many.
  Range<Word> cut(Index parts, Index first) const {
    Range<Word> range{low, high - low, static_cast<std::uint32_t>(first), 8 * sizeof(Word) - 1};
    while (range.shift > 0 && range.parts() < parts) --range.shift;
    return range;
  }
};

template <class Word>
void add_parts(const Piece<Word>& piece, const Range<Word>& range, std::vector<Piece<Word>>& parts) {
  std::span<const Word> rest = piece.sample;
  for (Index part = 0; part < range.parts(); ++part) {
    const Word low = range.low + (static_cast<Word>(part) << range.shift);
    const Word high = low + std::min<Word>((Word{1} << range.shift) - 1, piece.high - low);
    const auto count = std::ranges::upper_bound(rest, high) - rest.begin();
    parts.push_back(Piece<Word>{low, high, rest.first(count)}.trimmed());
    rest = rest.subspan(count);
  }
}

/// Judges by the keys' density in windows of a few dozen. A bucket of one value settles any number of keys.
template <class Word>
double count_unsettled(std::span<const Word> sample, Index stride, std::uint32_t shift) {
  if (shift == 0 || std::ssize(sample) * stride <= Bucket::kKeys) return 0;
  const Index window = ceil_div(Index{2} * Bucket::kKeys, stride);
  const double room = std::ldexp(Bucket::kKeys, -static_cast<int>(shift));
  double unsettled = 0;
  for (Index first = 0; first + 1 < std::ssize(sample); first += window) {
    const Index last = std::min(first + window, std::ssize(sample) - 1);
    const auto values = static_cast<double>(sample[last] - sample[first]);
    unsettled += std::max(static_cast<double>((last - first) * stride) - room * values, 0.0);
  }
  return unsettled;
}

template <class Word>
Directory<Word> plan_levels(std::span<const Word> sample, Index n, int depth) {
  const Index stride = sample_stride(n);
  const Index trimmed = std::ssize(sample) / kTrimOneIn;
  sample = sample.subspan(trimmed, sample.size() - 2 * trimmed);
  // Unsampled keys may lie at either end of a piece.
  const auto keys_in = [&](const Piece<Word>& piece) { return (std::ssize(piece.sample) + 1) * stride - 1; };

  Directory<Word> directory{.depth = depth};
  std::vector<Piece<Word>> pieces{{sample.front(), sample.back(), sample}};
  for (int level = 0; level < depth; ++level) {
    const Index range_keys = std::max(n / (level == 0 ? kFirstRanges : kLaterRanges), kLeastRangeKeys);
    const Index next_level = std::ssize(directory.ranges) + std::ssize(pieces);
    std::vector<Piece<Word>> parts;
    for (const Piece<Word>& piece : pieces) {
      directory.ranges.push_back(
          piece.cut(ceil_div(keys_in(piece), range_keys), next_level + std::ssize(parts)));
      add_parts(piece, directory.ranges.back(), parts);
    }
    pieces = std::move(parts);
  }
  directory.first_leaf = std::ssize(directory.ranges);
  for (const Piece<Word>& piece : pieces) {
    const Range<Word> leaf =
        piece.cut(ceil_div(keys_in(piece), depth == 0 ? kMeanKeys : kMeanUnevenKeys), directory.buckets);
    directory.ranges.push_back(leaf);
    directory.buckets += leaf.parts();
    directory.unsettled += count_unsettled(piece.sample, stride, leaf.shift) / static_cast<double>(n);
  }
  return directory;
}

}  // namespace

template <class Word>
Directory<Word> plan_directory(std::span<const Word> sample, Index n) {
  const auto cost = [](const Directory<Word>& directory) {
    return directory.unsettled + kLevelCost * directory.depth;
  };
  Directory<Word> best = plan_levels(sample, n, 0);
  for (int depth = 1; depth <= kMostLevels && kLevelCost * depth < cost(best); ++depth) {
    if (Directory<Word> deeper = plan_levels(sample, n, depth); cost(deeper) < cost(best))
      best = std::move(deeper);
  }
  return best;
}

template Directory<std::uint32_t> plan_directory(std::span<const std::uint32_t>, Index);
template Directory<std::uint64_t> plan_directory(std::span<const std::uint64_t>, Index);

}  // namespace fairspeed::search
