// The tuned contenders' layouts. A table that settled nothing would still give right answers, only slowly.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "workloads/search/kernels/directory.hpp"
#include "workloads/search/kernels/tree.hpp"
#include "workloads/sort/draws.hpp"
#include "workloads/sort/kernels/key_order.hpp"

namespace fairspeed::search {
namespace {

/// A table over fewer keys than are sampled.
template <class Word>
struct Built {
  explicit Built(std::vector<Word> given) : keys(std::move(given)) {
    std::ranges::sort(keys);
    directory = plan_directory<Word>(keys, std::ssize(keys));
    buckets.resize(directory.buckets);
    table = directory.table(keys.data(), std::ssize(keys), directory.ranges.data(), buckets.data());
    table.build(0, directory.buckets);
  }

  /// How many of the keys the table settles, each of which must then have the right rank.
  Index settled() const {
    return std::ranges::count_if(keys, [&](Word key) {
      const Range<Word> leaf = table.leaf(key);
      const Bucket& bucket = buckets[leaf.part(key)];
      const auto less = std::ranges::lower_bound(bucket.offsets, leaf.offset(key)) - bucket.offsets;
      if (!leaf.covers(key) || less == Bucket::kKeys) return false;
      if (leaf.dropped_bits() > 0 && !table.confirms(key, bucket.rank + less)) return false;
      EXPECT_EQ(bucket.rank + less, std::ranges::lower_bound(keys, key) - keys.begin());
      return true;
    });
  }

  std::vector<Word> keys;
  Directory<Word> directory;
  std::vector<Bucket> buckets;
  RadixTable<Word> table{};
};

template <class KeyAt>
auto built(Index n, KeyAt key_at) {
  std::vector<decltype(key_at(0))> keys(n);
  for (Index i = 0; i < n; ++i) keys[i] = key_at(i);
  return Built(keys);
}

TEST(SearchRadixTable, SettlesEvenlySpreadKeysDespiteSentinels) {
  const auto even =
      built(20002, [](Index i) -> std::uint32_t { return i < 2 ? -i : 1'700'000'000 + 37 * i; });
  EXPECT_EQ(even.table.depth, 0);
  EXPECT_EQ(even.table.root.dropped_bits(), 0);
  EXPECT_EQ(even.settled(), 20000);
}

TEST(SearchRadixTable, SettlesMostKeysOfOtherKinds) {
  const Random random(1);
  const sort::Clusters clusters(random.stream(0));
  EXPECT_GT(built(50000, [&](Index i) { return random.bits(i); }).settled(), 49500);
  EXPECT_GT(built(50000, [&](Index i) { return clusters(random.bits(i)); }).settled(), 40000);
  const auto real = [&](Index i) {
    return sort::order_of<double>().place(std::bit_cast<std::uint64_t>(random.uniform(i, -1, 1)));
  };
  EXPECT_GT(built(50000, real).settled(), 48000);
}

TEST(SearchRadixTable, IsTheSameWhenBuiltABucketAtATime) {
  const auto cubes = built(5000, [](Index i) -> std::uint64_t { return i * i * i; });
  std::vector<Bucket> apart(cubes.buckets.size());
  RadixTable table = cubes.table;
  table.buckets = apart.data();
  for (Index i = 0; i < std::ssize(apart); ++i) table.build(i, i + 1);
  EXPECT_GT(table.depth, 0);
  EXPECT_EQ(std::memcmp(cubes.buckets.data(), apart.data(), apart.size() * sizeof(Bucket)), 0);
}

TEST(SearchRadixTable, StaysInProportionToFewKeysOverAWideRange) {
  const auto few = built(1000, [](Index i) { return static_cast<std::uint32_t>(Random(1).bits(i)); });
  EXPECT_LE(few.buckets.size(), 100);
  EXPECT_GT(few.settled(), 990);
}

TEST(SearchTree, AddsAFifteenthToTheMostKeysAllowed) {
  const Index n = 0xffffffff;
  const Tree<std::uint32_t> tree(nullptr, n);
  EXPECT_EQ(tree.height(), 8);
  EXPECT_NEAR(tree.words(), n / 15.0, tree.kNodeKeys);
}

}  // namespace
}  // namespace fairspeed::search
