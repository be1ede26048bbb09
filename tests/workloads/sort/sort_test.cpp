#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <vector>

#include "common/core/random.hpp"
#include "common/data/npy_writer.hpp"
#include "tests/support/contenders.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fairspeed::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Words = std::span<std::uint32_t>;

Words words(const NamedViews& views, const std::string& name) {
  return Array<std::uint32_t>(views.at(name)).span();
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

  static void expect_sorted(Index n, const std::string& dist = "uniform") {
    expect_verified({"sort", fmt::format("n={} dist={} {}", n, dist, payload())}, device());
  }

  /// Sorts the keys that `shape` makes of random bits.
  static void expect_shape_sorted(Index n, std::uint32_t (*shape)(std::uint32_t)) {
    std::vector<std::uint32_t> keys(n);
    for (Index i = 0; i < n; ++i) keys[i] = shape(Random(n).bits(i));
    expect_verified(KeysFile(keys, {n}).with(payload()), device());
  }
};

INSTANTIATE_TEST_SUITE_P(CpuSort, Sorters,
                         testing::Combine(testing::Values("cpu"), testing::Values("none", "u32")));
INSTANTIATE_TEST_SUITE_P(CudaSort, Sorters,
                         testing::Combine(testing::Values("cuda"), testing::Values("none", "u32")));
INSTANTIATE_TEST_SUITE_P(OpenclSort, Sorters,
                         testing::Combine(testing::Values("opencl"), testing::Values("none", "u32")));

TEST_P(Sorters, HandleSizesAroundVectorsAndTiles) {
  for (const Index n : {1, 33, 2048, 4097}) expect_sorted(n);
  if (small_tests_only()) return;
  for (const Index n : {2, 3, 16, 127, 128, 129, 2047, 2049, 32768, 32769}) expect_sorted(n);
}

TEST_P(Sorters, HandleEveryDistributionAtRandomSizes) {
  const Random random(2022);
  Index draw = 0;
  for (const char* dist : {"uniform", "sorted", "reversed", "few", "zipf"}) {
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
  const Index n = small_tests_only() ? 300 : 50'021;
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
  EXPECT_NEAR(std::ranges::count(keys_of("zipf"), 0), 4000.0 / 32, 40);
}

TEST(SortInputs, ComeFromAFileOfAnotherIntegerWidth) {
  const KeysFile column(std::vector<std::int64_t>{7, 0xffffffff, 0, 7}, {4, 1});
  expect_verified(column.with("payload=u32"), "cpu", [](const NamedViews& views) {
    const Words payload = words(views, "payload");
    EXPECT_THAT(words(views, "sorted"), ElementsAre(0, 7, 7, 0xffffffff));
    EXPECT_THAT(words(views, "sorted_payload"), ElementsAre(payload[2], payload[0], payload[3], payload[1]));
  });
}

TEST(SortInputs, AreRefusedWithTheCause) {
  const KeysFile good(std::vector<std::uint32_t>{2, 1}, {2});
  EXPECT_THAT(refusal(KeysFile(std::vector<std::int32_t>{3, -5}, {2}).with("")),
              AllOf(HasSubstr("keys.npy"), HasSubstr("-5")));
  EXPECT_THAT(refusal(KeysFile(std::vector<double>{1, 2.5}, {2}).with("")), HasSubstr("2.5"));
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

}  // namespace
}  // namespace fairspeed::test
