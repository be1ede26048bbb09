// A search is limited by cache misses: how many a query takes, and how many a core keeps in flight.
//
// Each query first reads one line of a radix table, prefetched well ahead, which settles nearly all of them.
// The others descend a tree of cache-line nodes (Kim et al., "FAST", SIGMOD 2010) in
// batches, one at each level, so that work on the cached levels overlaps the misses of the deep ones.
// Either kind of line is searched by a vector compare and a count, with no branch.
#include <algorithm>

#include "common/core/typed_contender.hpp"
#include "cpu/runtime/cache_line.hpp"
#include "cpu/runtime/prefetch.hpp"
#include "workloads/search/kernels/key_index.hpp"

// foreach_target.h includes this file again for each SIMD target, and must come before highway.h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/search/tuned.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fairspeed::search::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Queries in a task: enough to hide the start of the prefetch pipeline, few enough to stay in cache.
constexpr Index kPiece = 4096;
/// Buckets in flight: more than the misses that a core's L2 cache can have outstanding.
constexpr Index kAhead = 64;
/// Queries that take a step of the tree together. A round of all levels outlasts a miss.
constexpr Index kBatch = 32;

/// A query that the table left open.
template <class Word>
struct Descent {
  Word query;
  std::uint32_t position;
  std::uint32_t index;  ///< In its piece.
};

/// How many of the first `kCount` values of a cache line are less than `bound`.
template <std::size_t kCount, class T>
HWY_INLINE std::uint32_t count_less(const T* line, T bound) {
  const hn::CappedTag<T, kLineBytes / sizeof(T)> d;
  std::size_t count = 0;
  for (std::size_t i = 0; i < kCount; i += hn::Lanes(d)) {
    auto less = hn::Lt(hn::Load(d, line + i), hn::Set(d, bound));
    if (i + hn::Lanes(d) > kCount) less = hn::And(less, hn::FirstN(d, kCount - i));
    count += hn::CountTrue(d, less);
  }
  return static_cast<std::uint32_t>(count);
}

/// Stores the chosen lanes at `end`, and returns how many they are. Compressing straight to memory is slow on
/// some CPUs.
template <class D>
HWY_INLINE Index append(D d, hn::Vec<D> values, hn::Mask<D> chosen, hn::TFromD<D>* end) {
  hn::StoreU(hn::Compress(values, chosen), d, end);
  return static_cast<Index>(hn::CountTrue(d, chosen));
}

/// Where kAhead queries look in the table. Whatever can be is computed for all at once, with SIMD.
struct Aims {
  static constexpr std::uint32_t kExact = 1 << Bucket::kOffsetBits;
  static constexpr std::uint32_t kUncovered = 2 * kExact;

  HWY_ALIGN std::uint32_t buckets[kAhead];
  HWY_ALIGN std::uint32_t offsets[kAhead];  ///< With the two flags above them.

  template <class Word>
  HWY_INLINE void take(const RadixTable<Word>& table, const Word* HWY_RESTRICT queries) {
    const auto aim = [&](Index i, const Range<Word> leaf) HWY_ATTR {
      buckets[i] = leaf.part(queries[i]);
      offsets[i] = leaf.offset(queries[i]) + (leaf.dropped_bits() == 0) * kExact +
                   !leaf.covers(queries[i]) * kUncovered;
    };
    const Range<Word> root = table.root;
    const Range<Word>* const ranges = table.ranges;
    if (table.depth == 0) {
      for (Index i = 0; i < kAhead; ++i) aim(i, root);
      return;
    }
    std::uint32_t parts[kAhead];
    for (Index i = 0; i < kAhead; ++i) parts[i] = root.part(queries[i]);
    for (int level = 1; level < table.depth; ++level) {
      for (Index i = 0; i < kAhead; ++i) prefetch_to_l1(ranges + parts[i]);
      for (Index i = 0; i < kAhead; ++i) parts[i] = ranges[parts[i]].part(queries[i]);
    }
    for (Index i = 0; i < kAhead; ++i) prefetch_to_l1(ranges + parts[i]);
    for (Index i = 0; i < kAhead; ++i) aim(i, ranges[parts[i]]);
  }
};

/// Ranks the queries that the table settles, lists the others in `open`, and returns how many those are.
/// `queries` is padded to a multiple of kAhead.
template <class Word>
Index probe(const RadixTable<Word> table, const Word* queries, Index count, std::uint32_t* rank,
            Descent<Word>* open) {
  const hn::CappedTag<std::uint32_t, 16> d;
  Aims aims[2];
  aims[0].take(table, queries);
  for (const std::uint32_t bucket : aims[0].buckets) prefetch_to_l2(table.buckets + bucket);

  // Each has room for a last vector of indices.
  std::uint32_t unsettled[kPiece + kAhead];
  std::uint32_t doubtful[kPiece + kAhead];
  Index opened = 0;
  Index doubted = 0;
  Index confirmed = 0;
  const auto confirm = [&](Index end) {
    for (; confirmed < end; ++confirmed) {
      const std::uint32_t i = doubtful[confirmed];
      if (!table.confirms(queries[i], rank[i])) unsettled[opened++] = i;
    }
  };
  for (Index first = 0; first < count; first += kAhead) {
    const Index size = std::min(kAhead, count - first);
    const Aims& own = aims[first / kAhead % 2];
    Aims& next = aims[1 - first / kAhead % 2];
    next.take(table, queries + std::min(first + kAhead, (count - 1) / kAhead * kAhead));
    HWY_ALIGN std::uint32_t less[kAhead] = {};
    HWY_ALIGN std::uint32_t following[kAhead] = {};
    for (Index i = 0; i < size; ++i) {
      prefetch_to_l2(table.buckets + next.buckets[i]);
      const Bucket& bucket = table.buckets[own.buckets[i]];
      const std::uint32_t found =
          count_less<Bucket::kKeys>(bucket.offsets, static_cast<std::uint16_t>(own.offsets[i]));
      rank[first + i] = bucket.rank + found;
      less[i] = found;
      following[i] = bucket.offset_at(found);
    }

    const Index earlier = doubted;
    for (Index i = 0; i < size; i += hn::Lanes(d)) {
      const auto offsets = hn::Load(d, own.offsets + i);
      const auto indices = hn::Iota(d, first + i);
      const auto asked = hn::FirstN(d, size - i);
      const auto left = hn::Or(hn::Eq(hn::Load(d, less + i), hn::Set(d, Bucket::kKeys)),
                               hn::TestBit(offsets, hn::Set(d, Aims::kUncovered)));
      const auto tied = hn::AndNot(left, hn::Eq(offsets, hn::Load(d, following + i)));
      opened += append(d, indices, hn::And(asked, left), unsettled + opened);
      doubted += append(d, indices, hn::And(asked, tied), doubtful + doubted);
    }
    for (Index k = earlier; k < doubted; ++k) prefetch_to_l2(table.keys + rank[doubtful[k]]);
    confirm(earlier);
  }
  confirm(doubted);
  for (Index k = 0; k < opened; ++k) open[k] = {queries[unsettled[k]], 0, unsettled[k]};
  return opened;
}

template <class Word>
HWY_INLINE void step(const Tree<Word>& tree, int level, std::span<Descent<Word>> batch) {
  for (Descent<Word>& descent : batch) {
    const std::uint32_t less =
        count_less<Tree<Word>::kNodeKeys>(tree.node(level, descent.position), descent.query);
    descent.position = descent.position * Tree<Word>::kNodeKeys + less;
    if (level > 0) prefetch_to_l2(tree.node(level - 1, descent.position));
  }
}

/// Leaves each rank in `position`. Batch b leaves the root in round b, and goes down a level a round.
template <class Word>
void descend(const Tree<Word> tree, std::span<Descent<Word>> open) {
  const Index batches = ceil_div(std::ssize(open), kBatch);
  for (Index round = 0; round < batches + tree.height() - 1; ++round) {
    for (int depth = 0; depth < tree.height(); ++depth) {
      const Index batch = round - depth;
      if (batch < 0 || batch >= batches) continue;
      const Index size = std::min(kBatch, std::ssize(open) - batch * kBatch);
      step(tree, tree.height() - 1 - depth, open.subspan(batch * kBatch, size));
    }
  }
}

template <class Word>
void search_piece(const KeyIndex<Word>& index, const Word* queries, Index count, std::uint32_t* rank) {
  // Fetched first, since a miss on either of these streams would stall the prefetching of buckets.
  for (Index i = 0; i < count; i += kLineBytes / sizeof *queries) {
    prefetch_to_l2(queries + i);
    prefetch_to_l2(rank + i);
  }
  Word places[kPiece];
  if (const sort::KeyOrder<Word> order = index.order; !order.is_unsigned() || count % kAhead != 0) {
    for (Index i = 0; i < count; ++i) places[i] = order.place(queries[i]);
    std::fill(places + count, places + round_up(count, kAhead), places[0]);
    queries = places;
  }
  Descent<Word> descents[kPiece];
  const std::span open(descents, probe(index.table, queries, count, rank, descents));
  descend<Word>(index.tree, open);
  for (const Descent<Word>& descent : open) rank[descent.index] = descent.position;
}

constexpr auto& search_narrow = search_piece<std::uint32_t>;
constexpr auto& search_wide = search_piece<std::uint64_t>;

}  // namespace
}  // namespace fairspeed::search::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairspeed::search {
namespace {

HWY_EXPORT(search_narrow);
HWY_EXPORT(search_wide);

template <class Word>
class TunedOn {
 public:
  TunedOn(const Search& problem, const Search::Buffers& constants, Context& context)
      : stored_(problem, constants, context, OnHost()) {}

  void run(const Search& problem, const Search::Buffers& buffers, Context& /*context*/) const {
    const auto* const queries = static_cast<const Word*>(buffers.queries.view().pointer());
    parallel_for(problem.queries, HWY_NAMESPACE::kPiece, [&](Index begin, Index end) {
      if constexpr (sizeof(Word) == 4) {
        HWY_DYNAMIC_DISPATCH(search_narrow)(stored_.index(), queries + begin, end - begin,
                                            &buffers.rank[begin]);
      } else {
        HWY_DYNAMIC_DISPATCH(search_wide)(stored_.index(), queries + begin, end - begin,
                                          &buffers.rank[begin]);
      }
    });
  }

 private:
  struct OnHost {
    static void build(const auto& structure, Index parts) {
      constexpr Index kGrain = 4096;
      parallel_for(parts, kGrain, [&](Index begin, Index end) { structure.build(begin, end); });
    }
  };

  StoredIndex<Word> stored_;
};

template <class Key>
using Tuned = TunedOn<sort::WordOf<Key>>;

FAIRSPEED_CONTENDER(Search, "cpu/tuned", Tier::tuned, for_types<Tuned, KeyTypes>);

}  // namespace
}  // namespace fairspeed::search
#endif  // HWY_ONCE
