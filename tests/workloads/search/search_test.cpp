#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "common/core/random.hpp"
#include "common/data/npy_writer.hpp"
#include "tests/support/contenders.hpp"
#include "tests/support/temporary_directory.hpp"
#include "workloads/readers/keys.hpp"

namespace fairspeed::test {
namespace {

using testing::AllOf;
using testing::ElementsAreArray;
using testing::HasSubstr;
using Values = std::vector<std::uint32_t>;

constexpr std::uint32_t kLargest = 0xffffffff;

std::span<std::uint32_t> values_of(const NamedViews& views, const std::string& name) {
  return Array<std::uint32_t>(views.at(name)).span();
}

class Files {
 public:
  template <class T>
  std::filesystem::path write(const std::string& name, std::vector<T> values, const Shape& shape) const {
    write_npy(folder_ / name, {.handle = values.data(), .dtype = dtype_of<T>(), .shape = shape});
    return folder_ / name;
  }
  std::filesystem::path write(const std::string& name, const Values& values) const {
    return write(name, values, {std::ssize(values)});
  }

 private:
  TemporaryDirectory folder_;
};

/// Searches for both ends of the 32-bit range, and for keys and their neighbours.
void expect_keys_found(const Values& keys, const std::string& device) {
  Values queries = {0, kLargest};
  for (std::size_t i = 0; i < keys.size(); i += 1 + keys.size() / 3000) {
    queries.insert(queries.end(), {keys[i] - 1, keys[i], keys[i] + 1});
  }
  const Files files;
  expect_verified({"search", "", {files.write("keys.npy", keys), files.write("queries.npy", queries)}},
                  device);
}

/// What must hold on every device.
class Contenders : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { FAIRSPEED_SKIP_WITHOUT(GetParam()); }

  static void expect_size(Index n, Index queries) {
    expect_verified({"search", fmt::format("n={} queries={}", n, queries)}, GetParam());
  }
};

INSTANTIATE_TEST_SUITE_P(CpuSearch, Contenders, testing::Values("cpu"));
INSTANTIATE_TEST_SUITE_P(CudaSearch, Contenders, testing::Values("cuda"));
INSTANTIATE_TEST_SUITE_P(OpenclSearch, Contenders, testing::Values("opencl"));

TEST_P(Contenders, HandleSizesAroundNodesAndBatches) {
  for (const Index n : {1, 2, 15, 16, 17, 256, 257, 4096, 4097}) expect_size(n, 4097);
  for (const Index queries : {1, 3, 33, 257}) expect_size(1009, queries);
}

TEST_P(Contenders, HandleRandomSizes) {
  const Random random(2010);
  for (Index i = 0; i < (small_tests_only() ? 2 : 6); ++i) {
    expect_size(1 + random.below(2 * i, Index{1} << (10 + 2 * i)), 1 + random.below(2 * i + 1, 10000));
  }
}

TEST_P(Contenders, HandleFewKeysAndManyQueries) { expect_size(1009, 300'007); }

TEST_P(Contenders, HandleMillionsOfKeys) {
  if (small_tests_only()) GTEST_SKIP() << "a large case";
  expect_size(2'600'011, 20011);
}

TEST_P(Contenders, HandleEqualKeys) {
  for (const std::uint32_t key : {0u, 77u, kLargest}) {
    expect_keys_found({key}, GetParam());
    expect_keys_found(Values(1000, key), GetParam());
  }
}

TEST_P(Contenders, HandleConsecutiveKeysAtBothEndsOfTheRange) {
  Values keys(5003);
  for (const std::uint32_t first : {0u, kLargest - 5002}) {
    std::iota(keys.begin(), keys.end(), first);
    expect_keys_found(keys, GetParam());
  }
}

TEST_P(Contenders, HandleKeysAtTheLargestOffsetOfABucket) {
  Values keys;
  for (std::uint32_t start = 0; start < 50 << 16; start += 1 << 16) {
    for (const std::uint32_t offset : {0, 1, 0x7fff, 0x8000, 0xfffe, 0xffff}) keys.push_back(start + offset);
  }
  expect_keys_found(keys, GetParam());
}

TEST_P(Contenders, HandleSkewedKeysWithOutliers) {
  const Random random(1);
  Values keys = {0, kLargest};
  for (Index i = 0; i < 40000; ++i) keys.push_back((1u << 31) + (random.below(i, 1 << 24) >> (i % 20)));
  expect_keys_found(keys, GetParam());
}

TEST_P(Contenders, RankUnsortedKeysFromAFile) {
  const Files files;
  const auto keys = files.write("keys.npy", std::vector<std::int64_t>{30, 10, 20, 20}, {4, 1});
  const auto queries = files.write("queries.npy", {31, 5, 10, 20, 21, 30});
  expect_verified({"search", "dtype=u32", {keys, queries}}, GetParam(), [](const NamedViews& views) {
    EXPECT_THAT(values_of(views, "rank"), ElementsAreArray({4, 0, 0, 1, 3, 3}));
  });
}

TEST_P(Contenders, HandleClusteredKeys) {
  expect_verified({"search", "n=100003 queries=70001 dist=clustered"}, GetParam());
  if (!small_tests_only()) expect_verified({"search", "n=2200003 queries=20011 dist=clustered"}, GetParam());
}

/// The same for the types that OpenCL's contender does not take.
class TypedContenders : public Contenders {};

INSTANTIATE_TEST_SUITE_P(CpuSearch, TypedContenders, testing::Values("cpu"));
INSTANTIATE_TEST_SUITE_P(CudaSearch, TypedContenders, testing::Values("cuda"));

TEST_P(TypedContenders, HandleEveryTypeAndDistribution) {
  const Random random(1991);
  Index draw = 0;
  for (const std::string& dtype : KeyTypes::names()) {
    for (const char* dist : {"uniform", "clustered"}) {
      for (const Index n : {1 + random.below(draw++, 70), 1 + random.below(draw++, 50'000)}) {
        expect_verified({"search", fmt::format("n={} queries=4099 dtype={} dist={}", n, dtype, dist)},
                        GetParam());
      }
    }
  }
}

/// An H100 takes these by zones, except for the last tile, and for tiles of queries that lie close together.
TEST(CudaSearchZones, HandleManyQueriesOfATableThatOutgrowsTheCache) {
  FAIRSPEED_SKIP_WITHOUT("cuda");
  if (small_tests_only()) GTEST_SKIP() << "large cases";
  constexpr std::uint32_t kKeys = 30'000'001;
  constexpr Index kQueries = 4'500'007;
  for (const char* kind : {"dtype=u32", "dtype=f32 dist=clustered", "dtype=i64"})
    expect_verified({"search", fmt::format("n={} queries={} {}", kKeys, kQueries, kind)}, "cuda");

  Values keys(kKeys);
  for (std::uint32_t i = 0; i < kKeys; ++i) keys[i] = 4 * i;
  const Random random(3);
  Values queries(kQueries);
  for (Index i = 0; i < kQueries; ++i)
    queries[i] = i / 100'000 % 2 == 0 ? 26 * i : random.below(i, 4 * kKeys + 999);
  const Files files;
  expect_verified({"search", "", {files.write("keys.npy", keys), files.write("queries.npy", queries)}},
                  "cuda");
}

// A bucket's offsets cannot tell these keys from their neighbours.
TEST_P(TypedContenders, HandleWideKeysThatDifferOnlyInTheirLastBits) {
  std::vector<std::int64_t> keys(6000);
  for (Index i = 0; i < std::ssize(keys); ++i)
    keys[i] = static_cast<std::int64_t>(Random(1).bits(i / 3)) + 2 * (i % 3);
  std::vector<std::int64_t> queries = keys;
  for (Index i = 0; i < std::ssize(keys); i += 2) ++queries[i];
  const Files files;
  expect_verified(
      {"search", "", {files.write("keys.npy", keys, {6000}), files.write("queries.npy", queries, {6000})}},
      GetParam());
}

TEST_P(TypedContenders, RankAwkwardValuesAsNumPyDoes) {
  const Files files;
  const auto expect_ranks = [&]<class Key>(const std::vector<Key>& values, const Values& ranks) {
    const auto file = files.write("values.npy", values, {std::ssize(values)});
    expect_verified({"search", "", {file, file}}, GetParam(), [&](const NamedViews& views) {
      EXPECT_THAT(values_of(views, "rank"), ElementsAreArray(ranks));
    });
    expect_verified({"search", "queries=3000", {file}}, GetParam());
  };
  for (const DType dtype : KeyTypes::all()) {
    KeyTypes::with(dtype, [&]<class Key>(Key) {
      using Limits = std::numeric_limits<Key>;
      expect_ranks(std::vector<Key>{Limits::max(), 1, Limits::lowest(), Limits::max()}, {2, 1, 0, 2});
      if constexpr (std::is_floating_point_v<Key>) {
        expect_ranks(std::vector<Key>{-NAN, 0.0, INFINITY, -0.0, NAN, -INFINITY, Limits::denorm_min()},
                     {5, 1, 4, 1, 5, 0, 3});
        expect_ranks(std::vector<Key>{NAN, NAN}, {0, 0});
      }
    });
  }
}

TEST(Search, GeneratesSortedKeysOfEveryKind) {
  for (const DType dtype : KeyTypes::all()) {
    KeyTypes::with(dtype, [&]<class Key>(Key) {
      const TestCase clustered{"search",
                               fmt::format("n=50000 queries=2000 dist=clustered dtype={}", to_string(dtype))};
      const Check check = verify_damaged(clustered, [](const NamedViews& views) {
        const auto keys = Array<Key>(views.at("keys")).span();
        const auto is_key = [&](Key query) { return std::ranges::binary_search(keys, query); };
        EXPECT_TRUE(std::ranges::is_sorted(keys));
        EXPECT_GT(std::ranges::count_if(Array<Key>(views.at("queries")), is_key), 1980);
        ++values_of(views, "rank")[7];
      });
      EXPECT_EQ(check.error, 1);
    });
  }
}

TEST(Search, TakesTheZerosForEqualAndPutsNanLast) {
  const Files files;
  const auto values = files.write("values.npy", std::vector<float>{-0.0F, 0.0F, -NAN}, {3});
  const auto passes = [&](const Values& ranks) {
    return verify_damaged(
               {"search", "", {values, values}},
               [&](const auto& views) { std::ranges::copy(ranks, values_of(views, "rank").begin()); })
        .passed();
  };
  EXPECT_TRUE(passes({0, 0, 2}));
  EXPECT_FALSE(passes({0, 1, 2}));
  EXPECT_FALSE(passes({0, 0, 0}));
  EXPECT_FALSE(passes({0, 0, 3}));
}

TEST(Search, GeneratesSortedKeysWithDuplicatesAndQueriesOfEveryKind) {
  const Check check = verify_damaged({"search", "n=50000 queries=20000"}, [](const NamedViews& views) {
    const auto keys = values_of(views, "keys");
    const auto queries = values_of(views, "queries");
    EXPECT_TRUE(std::ranges::is_sorted(keys));
    EXPECT_NE(std::ranges::adjacent_find(keys), keys.end());
    EXPECT_NEAR(keys[12500], kLargest / 4.0, kLargest / 100.0);
    EXPECT_LT(std::ranges::min(queries), keys.front());
    EXPECT_GT(std::ranges::max(queries), keys.back());
    const auto is_key = [&](std::uint32_t query) { return std::ranges::binary_search(keys, query); };
    EXPECT_NEAR(std::ranges::count_if(queries, is_key), 2500, 250);
  });
  EXPECT_TRUE(check.passed()) << check.detail;
}

TEST(Search, GeneratesQueriesOverTheRangeOfAFilesKeys) {
  const Files files;
  const auto keys = files.write("keys.npy", {1000, 1100});
  expect_verified({"search", "queries=500", {keys}}, "cpu", [](const NamedViews& views) {
    const auto is_between = [](std::uint32_t query) { return query > 1000 && query < 1100; };
    EXPECT_GT(std::ranges::count_if(values_of(views, "queries"), is_between), 400);
  });
}

TEST(Search, RejectsOneDamagedRank) {
  for (const std::uint32_t change : {1u, kLargest, 1u << 31}) {
    const Check check = verify_damaged({"search", "n=1000 queries=20000"}, [&](const NamedViews& views) {
      values_of(views, "rank")[19999] += change;
    });
    EXPECT_EQ(check.error, 1);
    EXPECT_FALSE(check.passed());
    EXPECT_THAT(check.detail, HasSubstr("rank[19999]"));
  }
}

TEST(Search, RejectsALaterDuplicate) {
  const Files files;
  const TestCase duplicates{"search", "", {files.write("keys.npy", {7, 7}), files.write("queries.npy", {7})}};
  EXPECT_FALSE(
      verify_damaged(duplicates, [](const auto& views) { values_of(views, "rank")[0] = 1; }).passed());
}

TEST(Search, RefusesFilesThatAreNotListsOfKeys) {
  const Files files;
  const auto keys = files.write("keys.npy", {1, 2, 3});
  const auto empty = files.write("empty.npy", {});
  const auto table = files.write("table.npy", Values(6), {3, 2});
  const auto negative = files.write("negative.npy", std::vector<std::int32_t>{1, -1}, {2});
  EXPECT_THAT(refusal({"search", "", {empty}}), HasSubstr("empty.npy: holds no keys"));
  EXPECT_THAT(refusal({"search", "", {keys, empty}}), HasSubstr("empty.npy: holds no queries"));
  EXPECT_THAT(refusal({"search", "", {table}}), AllOf(HasSubstr("table.npy"), HasSubstr("1-D")));
  EXPECT_THAT(refusal({"search", "queries=1 dtype=u32", {negative}}), HasSubstr("negative.npy"));
  EXPECT_THAT(refusal({"search", "", {keys, negative}}), HasSubstr("range of uint32"));
  const auto floats = files.write("floats.npy", std::vector{0.1F}, {1});
  const auto doubles = files.write("doubles.npy", std::vector{0.1}, {1});
  EXPECT_THAT(refusal({"search", "", {floats, doubles}}), HasSubstr("would change as float32"));
  EXPECT_EQ(refusal({"search", "dtype=f64", {floats, doubles}}), "");
  EXPECT_THAT(refusal({"search", "", {keys, keys, keys}}), HasSubstr("3 files"));
  EXPECT_THAT(refusal({"search", "n=4", {keys}}), HasSubstr("n=3"));
}

TEST(Search, RefusesMoreKeysThanARankCanCount) {
  EXPECT_THAT(refusal({"search", "n=2^32"}), HasSubstr("4294967295"));
}

}  // namespace
}  // namespace fairspeed::test
