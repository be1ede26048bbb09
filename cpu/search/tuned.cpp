// A search is limited by cache misses: how many a query takes, and how many a core keeps in flight.
//
// Each query first reads one line of a radix table, prefetched well ahead, which settles it wherever the keys
// are not clustered. The others descend a tree of cache-line nodes (Kim et al., "FAST", SIGMOD 2010) in
// batches, one at each level, so that work on the cached levels overlaps the misses of the deep ones.
// Either kind of line is searched by a vector compare and a count, with no branch.
#include <algorithm>

#include "common/core/typed_contender.hpp"
#include "cpu/runtime/cache_line.hpp"
#include "workloads/search/kernels/radix_table.hpp"
#include "workloads/search/kernels/tree.hpp"
#include "workloads/search/search.hpp"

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
struct Descent {
  std::uint32_t query;
  std::uint32_t position;
  std::uint32_t index;  ///< In its piece.
};

/// Into L2, which tracks about three times as many misses as L1.
HWY_INLINE void prefetch(const void* line) { __builtin_prefetch(line, 0, 2); }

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

/// Ranks the queries that the table settles, lists the others in `open`, and returns how many those are.
Index probe(const RadixTable table, const std::uint32_t* queries, Index count, std::uint32_t* rank,
            Descent* open) {
  for (Index i = 0; i < std::min(kAhead, count); ++i) prefetch(&table.bucket(queries[i]));
  Index opened = 0;
  for (Index i = 0; i < count; ++i) {
    if (i + kAhead < count) prefetch(&table.bucket(queries[i + kAhead]));
    const std::uint32_t query = queries[i];
    const Bucket& bucket = table.bucket(query);
    const std::uint32_t less = count_less<Bucket::kKeys>(bucket.offsets, table.offset(query));
    rank[i] = bucket.rank + less;
    if (!table.settles(query, less)) open[opened++] = {query, 0, static_cast<std::uint32_t>(i)};
  }
  return opened;
}

HWY_INLINE void step(const Tree& tree, int level, std::span<Descent> batch) {
  for (Descent& descent : batch) {
    const std::uint32_t less = count_less<Tree::kNodeKeys>(tree.node(level, descent.position), descent.query);
    descent.position = descent.position * Tree::kNodeKeys + less;
    if (level > 0) prefetch(tree.node(level - 1, descent.position));
  }
}

/// Leaves each rank in `position`. Batch b leaves the root in round b, and goes down a level a round.
void descend(const Tree tree, std::span<Descent> open) {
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

void search_piece(const RadixTable& table, const Tree& tree, const std::uint32_t* queries, Index count,
                  std::uint32_t* rank) {
  // Fetched first, since a miss on either of these streams would stall the prefetching of buckets.
  for (Index i = 0; i < count; i += kLineBytes / sizeof *rank) {
    prefetch(queries + i);
    prefetch(rank + i);
  }
  Descent descents[kPiece];
  const std::span<Descent> open(descents, probe(table, queries, count, rank, descents));
  descend(tree, open);
  for (const Descent& descent : open) rank[descent.index] = descent.position;
}

void search_all(const RadixTable& table, const Tree& tree, const Search::Buffers& buffers) {
  parallel_for(buffers.queries.size(), kPiece, [&](Index begin, Index end) {
    search_piece(table, tree, &buffers.queries[begin], end - begin, &buffers.rank[begin]);
  });
}

}  // namespace
}  // namespace fairspeed::search::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairspeed::search {
namespace {

HWY_EXPORT(search_all);

constexpr Index kBuildGrain = 4096;

class Tuned {
 public:
  Tuned(const Search& problem, const Search::Buffers& constants, Context& context)
      : table_(
            constants.keys.data(), problem.n, [&](Index i) { return constants.keys[i]; }, problem.queries),
        tree_(constants.keys.data(), problem.n),
        buckets_(context.allocate<Bucket>(table_.buckets())),
        words_(context.allocate<std::uint32_t>(tree_.words())) {
    table_.store_in(buckets_.data());
    tree_.store_in(words_.data());
    parallel_for(buckets_.size(), kBuildGrain, [&](Index begin, Index end) { table_.build(begin, end); });
    parallel_for(words_.size(), kBuildGrain, [&](Index begin, Index end) { tree_.build(begin, end); });
  }

  void run(const Search& /*problem*/, const Search::Buffers& buffers, Context& /*context*/) const {
    HWY_DYNAMIC_DISPATCH(search_all)(table_, tree_, buffers);
  }

 private:
  RadixTable table_;
  Tree tree_;
  Scratch<Bucket> buckets_;
  Scratch<std::uint32_t> words_;
};

FAIRSPEED_CONTENDER(Search, "cpu/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::search
#endif  // HWY_ONCE
