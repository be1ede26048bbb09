#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <set>
#include <vector>

#include "common/core/random.hpp"
#include "common/data/npy_writer.hpp"
#include "tests/support/contenders.hpp"
#include "tests/support/temporary_directory.hpp"
#include "workloads/readers/keys.hpp"

namespace fairspeed::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Words = std::span<std::uint32_t>;

template <class T = std::uint32_t>
std::span<T> words(const NamedViews& views, const std::string& name) {
  return Array<void>(views.at(name)).as<T>().span();
}

/// A .npy of keys that lasts as long as this object.
class KeysFile {
 public:
  template <class T>
  KeysFile(std::vector<T> keys, const Shape& shape) {
    write_npy(path(), {.handle = keys.data(), .dtype = dtype_of<T>(), .shape = shape});
  }

  std::filesystem::path path() const { return folder_ / "keys.npy"; }
  TestCase with(const std::string& settings) const { return {"sort", settings, {path()}}; }

 private:
  TemporaryDirectory folder_;
};

/// What must hold on every device, with and without a payload.
class Sorters : public testing::TestWithParam<std::tuple<std::string, std::string>> {
 protected:
  void SetUp() override { FAIRSPEED_SKIP_WITHOUT(device()); }

  static std::string device() { return std::get<0>(GetParam()); }
  static std::string payload() { return "payload=" + std::get<1>(GetParam()); }

  static void expect_sorted(Index n, const std::string& dist = "uniform", const std::string& dtype = "u32") {
    expect_verified({"sort", fmt::format("n={} dist={} dtype={} {}", n, dist, dtype, payload())}, device());
  }

  /// Sorts the keys that `shape` makes of random bits, and of their positions if it takes those.
  template <class Shape>
  static void expect_shape_sorted(Index n, Shape shape) {
    const auto key_at = [&](Index i) {
      if constexpr (std::is_invocable_v<Shape, std::uint64_t>) {
        return shape(Random(n).bits(i));
      } else {
        return shape(Random(n).bits(i), i);
      }
    };
    std::vector<decltype(key_at(0))> keys(n);
    for (Index i = 0; i < n; ++i) keys[i] = key_at(i);
    expect_verified(KeysFile(keys, {n}).with(payload()), device());
  }
};

/// The same for what OpenCL's contender does not take: the other types, and an argsort.
class TypedSorters : public Sorters {};

auto on(const char* device, const std::vector<std::string>& payloads) {
  return testing::Combine(testing::Values(std::string(device)), testing::ValuesIn(payloads));
}

INSTANTIATE_TEST_SUITE_P(CpuSort, Sorters, on("cpu", {"none", "u32"}));
INSTANTIATE_TEST_SUITE_P(CudaSort, Sorters, on("cuda", {"none", "u32"}));
INSTANTIATE_TEST_SUITE_P(OpenclSort, Sorters, on("opencl", {"none", "u32"}));
INSTANTIATE_TEST_SUITE_P(CpuSort, TypedSorters, on("cpu", {"none", "u32", "index"}));
INSTANTIATE_TEST_SUITE_P(CudaSort, TypedSorters, on("cuda", {"none", "u32", "index"}));

/// Too many for a GPU to sort by comparing each with all.
constexpr Index kRadixKeys = 12'301;

TEST_P(Sorters, HandleSizesAroundVectorsAndTiles) {
  for (const Index n : {Index{1}, Index{33}, Index{4097}, kRadixKeys}) expect_sorted(n);
  if (small_tests_only()) return;
  for (const Index n : {2, 3, 16, 127, 128, 129, 1024, 2049, 14336, 32768, 32769}) expect_sorted(n);
}

TEST_P(Sorters, HandleEveryDistributionAtRandomSizes) {
  const Random random(2022);
  Index draw = 0;
  for (const char* dist : {"uniform", "sorted", "nearly", "reversed", "few", "clustered", "zipf"}) {
    expect_sorted(1 + random.below(draw++, 3000), dist);
    if (!small_tests_only()) expect_sorted(40'000 + random.below(draw++, 200'000), dist);
  }
}

// A card takes its large tiles only when they fill it; the CPU cuts skewed buckets again.
TEST_P(Sorters, HandleMillionsOfKeys) {
  if (small_tests_only()) GTEST_SKIP() << "a large case";
  expect_sorted(device() == "cpu" ? 1'000'003 : 5'000'011, "zipf");
  if (device() != "cpu") expect_sorted(3 << 21);
}

TEST_P(Sorters, HandleBytesThatNeverVary) {
  const Index n = small_tests_only() ? kRadixKeys : 50'021;
  expect_shape_sorted(n, [](std::uint32_t) { return 0u; });
  expect_shape_sorted(n, [](std::uint32_t) { return ~0u; });
  expect_shape_sorted(n, [](std::uint32_t bits) { return bits & 0x00ff0000; });
  expect_shape_sorted(n, [](std::uint32_t bits) { return bits | 0x00ffff00; });
  expect_shape_sorted(n, [](std::uint32_t bits) { return bits & 0xffff00ff; });
}

TEST_P(Sorters, HandleExtremesAndClusters) {
  if (small_tests_only()) GTEST_SKIP() << "these take no new path on a GPU";
  for (const Index n : {700, 70'001}) {
    expect_shape_sorted(n, [](std::uint32_t bits) { return bits % 2 == 0 ? 0 : ~0u; });
    expect_shape_sorted(n, [](std::uint32_t bits) { return ~(bits % 1000); });
    expect_shape_sorted(n, [](std::uint32_t bits) { return bits % 500 == 0 ? ~0u : bits % 30'000; });
    expect_shape_sorted(n, [](std::uint32_t bits) { return 0x7ffff000 + bits % 0x2000; });
    expect_shape_sorted(n, [](std::uint32_t bits) { return bits & 0x81818181; });
    expect_shape_sorted(n, [](std::uint32_t bits) { return 0x80000005 + (bits / 4 >> bits % 31); });
  }
}

TEST_P(TypedSorters, HandleEveryTypeAndDistribution) {
  const Random random(1991);
  const std::vector<std::string> dists{"uniform", "sorted", "nearly", "reversed", "few", "clustered", "zipf"};
  Index draw = 0;
  for (const std::string& dtype : KeyTypes::names()) {
    expect_sorted(1 + random.below(draw++, 3000), "uniform", dtype);
    for (const std::string& dist : dists) {
      if (random.below(draw++, small_tests_only() ? 7 : 2) > 0) continue;
      expect_sorted(kRadixKeys + random.below(draw++, small_tests_only() ? 2000 : 70'000), dist, dtype);
    }
  }
}

TEST_P(TypedSorters, HandleMillionsOfKeys) {
  if (small_tests_only()) GTEST_SKIP() << "a large case";
  if (device() == "cpu")
    return expect_sorted(2'100'001, "uniform", payload() == "payload=u32" ? "f32" : "f64");
  for (const char* dtype : {"f32", "i64", "f64"}) expect_sorted(3'000'017, "uniform", dtype);
}

// A card takes its huge tiles only when each multiprocessor gets several. The first size fills the last of
// them.
TEST_P(TypedSorters, HandleTensOfMillionsOfKeys) {
  if (device() == "cpu") GTEST_SKIP() << "these take no new path on a CPU";
  if (small_tests_only()) GTEST_SKIP() << "a large case";
  expect_sorted(19'906'560);
  expect_sorted(20'000'003, "zipf", "f32");
  expect_sorted(11'000'027, "clustered", "i64");
}

// The CPU moves keys that a sample shows to be even without counting them.
TEST_P(TypedSorters, HandleKeysThatAreEvenOnlyAsAWhole) {
  if (device() != "cpu") GTEST_SKIP() << "these take no new path on a GPU";
  constexpr Index kCount = 2'100'001;
  expect_shape_sorted(kCount,
                      [](std::uint64_t bits) { return static_cast<std::uint32_t>(bits) & 0xffe00001; });
  expect_shape_sorted(kCount, [](std::uint64_t bits, Index i) {
    return i < kCount - 9000 ? bits : bits % 1000 + (std::uint64_t{1} << 63);
  });
}

template <class Key>
Key awkward(std::uint64_t bits) {
  using Limits = std::numeric_limits<Key>;
  const std::vector<Key> sizes{0,
                               1,
                               Limits::max(),
                               Limits::lowest(),
                               Limits::denorm_min(),
                               Limits::infinity(),
                               Limits::quiet_NaN(),
                               static_cast<Key>(bits >> 40)};
  const Key size = sizes[bits / 2 % sizes.size()];
  if constexpr (std::is_floating_point_v<Key>) {
    return bits % 2 == 0 ? size : -size;
  } else {
    return bits % 2 == 0 ? size : ~size;
  }
}

TEST_P(TypedSorters, HandleNanInfinitiesZerosAndExtremes) {
  for (const Index n : {Index{301}, small_tests_only() ? kRadixKeys : 70'001}) {
    for (const DType dtype : KeyTypes::all()) {
      KeyTypes::with(dtype, [&]<class Key>(Key) { expect_shape_sorted(n, awkward<Key>); });
    }
    expect_shape_sorted(n, [](std::uint32_t bits) { return std::bit_cast<float>(bits); });
    expect_shape_sorted(n, [](std::uint32_t bits) { return bits % 2 == 0 ? 0.0F : -0.0F; });
  }
}

// Their range, or its inverse, is more than the type holds.
TEST_P(TypedSorters, HandleEvenValuesThatAreHugeOrTiny) {
  const auto share = [](std::uint64_t bits) { return 2 * Random::to_unit_interval(bits) - 1; };
  for (const double size : {3e38, 1e38, 1e-28, 1e-41}) {
    expect_shape_sorted(kRadixKeys,
                        [&](std::uint64_t bits) { return static_cast<float>(size * share(bits)); });
  }
}

// A sample sees only the common values.
TEST_P(TypedSorters, HandleRareKeysAmongAFewValues) {
  expect_shape_sorted(kRadixKeys,
                      [](std::uint64_t bits, Index i) { return i == 9999 ? 0.25 : bits % 5 * 0.5 - 1; });
}

TEST_P(TypedSorters, KeepEqualKeysInOrderWhenAllDescend) {
  for (const Index equal : {3, 16, 17}) {
    expect_shape_sorted(kRadixKeys, [=](std::uint64_t, Index i) -> std::int32_t { return 100 - i / equal; });
  }
  expect_shape_sorted(kRadixKeys, [](std::uint64_t, Index i) { return i == kRadixKeys - 2 ? 0 : i; });
}

// Leading bits stand for a wide key on both devices. These keys share them in runs that a sample misses.
TEST_P(TypedSorters, HandleWideKeysThatDifferOnlyInTheirLastBits) {
  constexpr Index kKeys = 66'001;
  expect_shape_sorted(kKeys, [](std::uint64_t bits) { return bits; });
  for (const Index run : {20, 100, 3000}) {
    // The cluster's keys are all equal but one, which is unlikely to be sampled.
    expect_shape_sorted(
        kKeys, [=](std::uint64_t bits, Index i) { return i < run ? 1000 + (i == run / 2 ? 1 : 0) : bits; });
  }
  expect_shape_sorted(kKeys,
                      [](std::uint64_t bits) { return Random::mix(bits % 3000) / 64 * 64 + (bits >> 58); });
}

/// The generated keys, as the contenders see them.
std::vector<std::uint32_t> keys_of(const std::string& dist) {
  std::vector<std::uint32_t> keys;
  verify_damaged({"sort", "n=4000 dist=" + dist}, [&](const NamedViews& views) {
    keys.assign(words(views, "keys").begin(), words(views, "keys").end());
  });
  return keys;
}

TEST(SortInputs, FollowTheirDistributions) {
  const auto distinct = [](const auto& keys) { return std::set(keys.begin(), keys.end()).size(); };
  EXPECT_FALSE(std::ranges::is_sorted(keys_of("uniform")));
  EXPECT_TRUE(std::ranges::is_sorted(keys_of("sorted")));
  EXPECT_TRUE(std::ranges::is_sorted(keys_of("reversed"), std::greater()));
  for (const char* dist : {"uniform", "sorted", "reversed"}) EXPECT_GT(distinct(keys_of(dist)), 3990) << dist;
  EXPECT_EQ(distinct(keys_of("few")), 16);
  const auto count_steps = [](const auto& keys, auto counts) {
    return std::inner_product(keys.begin() + 1, keys.end(), keys.begin(), 0, std::plus(), counts);
  };
  EXPECT_NEAR(count_steps(keys_of("nearly"), std::less()), 40, 20);
  auto clustered = keys_of("clustered");
  std::ranges::sort(clustered);
  // Even keys would have one such gap in a hundred.
  EXPECT_GT(count_steps(clustered, [](auto key, auto before) { return key - before < 10'000; }), 1000);
  EXPECT_NEAR(std::ranges::count(keys_of("zipf"), 0), 4000.0 / 32, 40);
}

TEST(SortInputs, AreConvertedOnRequest) {
  const KeysFile column(std::vector<std::int64_t>{7, 0xffffffff, 0, 7}, {4, 1});
  expect_verified(column.with("payload=u32 dtype=u32"), "cpu", [](const NamedViews& views) {
    const Words payload = words(views, "payload");
    EXPECT_THAT(words(views, "sorted"), ElementsAre(0, 7, 7, 0xffffffff));
    EXPECT_THAT(words(views, "sorted_payload"), ElementsAre(payload[2], payload[0], payload[3], payload[1]));
  });
}

TEST(SortInputs, KeepTheirTypeUnlessItIsANarrowInteger) {
  const auto expect_sorted_as = []<class Key>(const auto& given, const std::vector<Key>& expected) {
    expect_verified(KeysFile(given, {2}).with(""), "cpu", [&](const NamedViews& views) {
      EXPECT_THAT(words<Key>(views, "sorted"), testing::ElementsAreArray(expected));
    });
  };
  expect_sorted_as(std::vector{0.1, -1e300}, std::vector{-1e300, 0.1});
  expect_sorted_as(std::vector{~0UL, ~1UL}, std::vector{~1UL, ~0UL});
  expect_sorted_as(std::vector<std::int8_t>{3, -5}, std::vector{-5, 3});
  expect_sorted_as(std::vector<std::uint8_t>{200, 5}, std::vector{5U, 200U});
}

TEST(SortInputs, AreOrderedAsNumPyDoes) {
  const KeysFile file(std::vector<float>{NAN, 0.0F, -NAN, -0.0F, INFINITY, 0.0F, -INFINITY}, {7});
  expect_verified(file.with("payload=index"), "cpu", [](const NamedViews& views) {
    EXPECT_THAT(words(views, "sorted_payload"), ElementsAre(6, 1, 3, 5, 4, 0, 2));
  });
}

TEST(SortInputs, AreRefusedWithTheCause) {
  const KeysFile good(std::vector<std::uint32_t>{2, 1}, {2});
  EXPECT_THAT(refusal(KeysFile(std::vector<std::int32_t>{3, -5}, {2}).with("dtype=u32")),
              AllOf(HasSubstr("keys.npy"), HasSubstr("-5")));
  EXPECT_THAT(refusal(KeysFile(std::vector<double>{1, 2.5}, {2}).with("dtype=i64")), HasSubstr("2.5"));
  EXPECT_THAT(refusal(KeysFile(std::vector<Float16>(2), {2}).with("")), HasSubstr("--set dtype=f32"));
  EXPECT_THAT(refusal(KeysFile(std::vector<std::complex<float>>(2), {2}).with("")), HasSubstr("complex"));
  EXPECT_THAT(refusal(KeysFile(std::vector<std::uint32_t>(4), {2, 2}).with("")), HasSubstr("must be 1-D"));
  EXPECT_THAT(refusal(KeysFile(std::vector<std::uint32_t>(1), {0}).with("")), HasSubstr("no keys"));
  EXPECT_THAT(refusal({"sort", "", {good.path(), good.path()}}), HasSubstr("one file"));
  EXPECT_THAT(refusal(good.with("dist=zipf")), HasSubstr("dist"));
  EXPECT_THAT(refusal({"sort", "dist=file"}), HasSubstr("--input"));
  EXPECT_THAT(refusal({"sort", "n=2^40"}), HasSubstr("2^31"));
}

/// Why the verifier rejects the right answer after `damage` to one output.
std::string objection(const std::string& settings, const std::string& output, void (*damage)(Words)) {
  const Check check = verify_damaged({"sort", "n=70000 " + settings},
                                     [&](const NamedViews& views) { damage(words(views, output)); });
  return check.passed() ? "none" : check.detail;
}

TEST(SortVerifier, RejectsNearMissesOfKeys) {
  EXPECT_THAT(objection("", "sorted", [](Words keys) { std::swap(keys[65535], keys[65536]); }),
              HasSubstr("sorted[65535]"));
  EXPECT_THAT(objection("", "sorted", [](Words keys) { keys[10] = keys[9]; }), HasSubstr("input's keys"));
  EXPECT_THAT(objection("", "sorted", [](Words keys) { --keys.front(), ++keys.back(); }),
              HasSubstr("input's keys"));
  EXPECT_THAT(objection("payload=u32", "sorted", [](Words keys) { ++keys.back(); }),
              HasSubstr("does not belong"));
}

TEST(SortVerifier, RejectsNearMissesOfPayloads) {
  const auto of_payloads = [](void (*damage)(Words)) {
    return objection("payload=u32 dist=few", "sorted_payload", damage);
  };
  EXPECT_THAT(of_payloads([](Words all) { std::swap(all[5], all[6]); }), HasSubstr("input order"));
  EXPECT_THAT(of_payloads([](Words all) { all[6] = all[5]; }), HasSubstr("input order"));
  EXPECT_THAT(of_payloads([](Words all) { std::ranges::sort(all.first(100)); }), HasSubstr("input order"));
  EXPECT_THAT(of_payloads([](Words all) { std::swap(all.front(), all.back()); }),
              HasSubstr("does not belong"));
  EXPECT_THAT(of_payloads([](Words all) { all.back() = 0; }), HasSubstr("does not belong"));
}

TEST(SortVerifier, RejectsNearMissesOfEveryType) {
  for (const DType dtype : KeyTypes::all()) {
    KeyTypes::with(dtype, [&]<class Key>(Key) {
      const auto passes = [&](const char* payload, void (*damage)(std::span<Key>)) {
        const TestCase damaged{"sort", fmt::format("n=1000 dtype={} payload={}", to_string(dtype), payload)};
        return verify_damaged(damaged, [&](const NamedViews& views) { damage(words<Key>(views, "sorted")); })
            .passed();
      };
      for (const char* payload : {"none", "index"}) {
        SCOPED_TRACE(to_string(dtype));
        EXPECT_TRUE(passes(payload, [](std::span<Key>) {}));
        // What sorting the keys as another type of their width would do.
        EXPECT_FALSE(
            passes(payload, [](std::span<Key> keys) { std::ranges::rotate(keys, keys.begin() + 500); }));
        EXPECT_FALSE(
            passes(payload, [](std::span<Key> keys) { *reinterpret_cast<unsigned char*>(&keys[7]) ^= 1; }));
      }
    });
  }
}

TEST(SortVerifier, KnowsNumPysRulesForNanAndZeros) {
  const KeysFile file(std::vector<double>{NAN, 0.0, -NAN, -0.0, 1}, {5});
  const auto passes = [&](const std::vector<double>& keys, const std::vector<std::uint32_t>& index = {}) {
    return verify_damaged(file.with(index.empty() ? "" : "payload=index"),
                          [&](const NamedViews& views) {
                            std::ranges::copy(keys, words<double>(views, "sorted").begin());
                            if (!index.empty())
                              std::ranges::copy(index, words(views, "sorted_payload").begin());
                          })
        .passed();
  };
  EXPECT_TRUE(passes({-0.0, 0.0, 1, NAN, NAN}));
  EXPECT_TRUE(passes({0.0, -0.0, 1, NAN, -NAN}, {1, 3, 4, 0, 2}));
  EXPECT_FALSE(passes({-NAN, -0.0, 0.0, 1, NAN}));
  EXPECT_FALSE(passes({0.0, 0.0, 1, NAN, NAN}));
  EXPECT_FALSE(passes({-0.0, 0.0, 1, INFINITY, NAN}));
  EXPECT_FALSE(passes({-0.0, 0.0, 1, NAN, -NAN}, {3, 1, 4, 0, 2}));
  EXPECT_FALSE(passes({0.0, -0.0, 1, -NAN, NAN}, {1, 3, 4, 2, 0}));
}

}  // namespace
}  // namespace fairspeed::test
