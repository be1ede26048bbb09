// The tuned contenders' layouts. A table that settled nothing would still give right answers, only slowly.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "workloads/search/kernels/radix_table.hpp"
#include "workloads/search/kernels/tree.hpp"

namespace fairspeed::search {
namespace {

/// How many of the keys the table settles, each of which must then have the right rank.
Index settled_keys(const std::vector<std::uint32_t>& keys, Index queries = 0) {
  RadixTable table(keys.data(), std::ssize(keys), [&](Index i) { return keys[i]; }, queries);
  std::vector<Bucket> buckets(table.buckets());
  table.store_in(buckets.data());
  table.build(0, table.buckets());

  return std::ranges::count_if(keys, [&](std::uint32_t key) {
    const Bucket& bucket = table.bucket(key);
    const auto less = std::ranges::lower_bound(bucket.offsets, table.offset(key)) - bucket.offsets;
    if (!table.settles(key, less)) return false;
    EXPECT_EQ(bucket.rank + less, std::ranges::lower_bound(keys, key) - keys.begin());
    return true;
  });
}

TEST(SearchRadixTable, SettlesEvenlySpreadKeysDespiteSentinels) {
  std::vector<std::uint32_t> keys = {0};
  for (std::uint32_t i = 0; i < 20000; ++i) keys.push_back(1'700'000'000 + 37 * i);
  keys.push_back(0xffffffff);
  EXPECT_EQ(settled_keys(keys), 20000);
}

TEST(SearchRadixTable, IsTheSameWhenBuiltABucketAtATime) {
  std::vector<std::uint32_t> keys;
  for (std::uint32_t i = 0; i < 5000; ++i) keys.push_back(i * i);
  RadixTable table(keys.data(), std::ssize(keys), [&](Index i) { return keys[i]; });
  std::vector<Bucket> together(table.buckets());
  std::vector<Bucket> apart(table.buckets());
  table.store_in(together.data());
  table.build(0, table.buckets());
  table.store_in(apart.data());
  for (Index i = 0; i < table.buckets(); ++i) table.build(i, i + 1);
  EXPECT_GT(table.buckets(), 100);
  EXPECT_EQ(std::memcmp(together.data(), apart.data(), together.size() * sizeof(Bucket)), 0);
}

TEST(SearchRadixTable, StaysSmallForFewKeysOverAWideRange) {
  const std::uint32_t keys[] = {0, 1u << 31, 0xffffffff};
  EXPECT_EQ(RadixTable(keys, 3, [&](Index i) { return keys[i]; }).buckets(), 1);
}

TEST(SearchRadixTable, CoversFewKeysForManyQueries) {
  EXPECT_EQ(settled_keys({0, 1u << 31, 0xffffffff}, Index{1} << 20), 3);
}

TEST(SearchTree, AddsAFifteenthToTheMostKeysAllowed) {
  const Index n = 0xffffffff;
  const Tree tree(nullptr, n);
  EXPECT_EQ(tree.height(), 8);
  EXPECT_NEAR(tree.words(), n / 15.0, Tree::kNodeKeys);
}

}  // namespace
}  // namespace fairspeed::search
