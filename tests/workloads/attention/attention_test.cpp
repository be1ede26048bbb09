#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "cpu/runtime/matrix_units.hpp"
#include "tests/support/contenders.hpp"
#include "tests/workloads/gemm/matrices.hpp"

namespace fairspeed::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;

std::span<BFloat16> answer(const NamedViews& views) { return matrix<BFloat16>(views, "out"); }

std::vector<float> answer_values(const NamedViews& views) {
  std::vector<float> values;
  for (const BFloat16 value : answer(views)) values.push_back(static_cast<float>(value));
  return values;
}

class Attending : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { FAIRSPEED_SKIP_WITHOUT(GetParam()); }

  static void expect_cases(std::initializer_list<const char*> cases) {
    for (const char* settings : cases) {
      expect_verified({"attention", settings}, GetParam());
      if (GetParam() != "cpu" || !cpu::matrix_units().amx) continue;
      const cpu::LimitMatrixUnits older({.avx512_bf16 = true});
      expect_verified({"attention", settings}, GetParam());
    }
  }

  Matrices files_;
};

INSTANTIATE_TEST_SUITE_P(CpuAttention, Attending, testing::Values("cpu"));
INSTANTIATE_TEST_SUITE_P(CudaAttention, Attending, testing::Values("cuda"));

TEST_P(Attending, HandlesSizesAroundTiles) {
  expect_cases({"heads=1 queries=1 keys=1 dim=1", "heads=3 queries=65 keys=67 dim=33",
                "heads=1 queries=129 keys=257 dim=128", "heads=2 queries=17 keys=390 dim=64",
                "heads=1 queries=9 keys=300 dim=250", "heads=2 queries=5 keys=33 dim=256"});
  if (!small_tests_only())
    expect_cases({"heads=2 queries=1100 keys=700 dim=80", "heads=300 queries=16 keys=16 dim=8"});
}

TEST_P(Attending, HidesLaterKeys) {
  expect_cases({"heads=2 queries=70 keys=70 dim=24 causal=1", "heads=1 queries=260 keys=260 dim=16 causal=1",
                "heads=1 queries=37 keys=530 dim=72 causal=1", "heads=2 queries=3 keys=3 dim=5 causal=1"});
  if (!small_tests_only()) expect_cases({"heads=1 queries=2100 keys=2307 dim=8 causal=1"});
}

TEST_P(Attending, Decodes) {
  expect_cases({"heads=1 queries=1 keys=3001 dim=128", "heads=5 queries=1 keys=130 dim=7",
                "heads=1 queries=4 keys=2049 dim=40 causal=1",
                "heads=1 queries=7 keys=2307 dim=32 causal=1"});
  if (!small_tests_only()) expect_cases({"heads=2 queries=1 keys=2^17 dim=16"});
}

TEST(CudaAttention, FillsACard) {
  FAIRSPEED_SKIP_WITHOUT("cuda");
  if (small_tests_only()) GTEST_SKIP() << "large cases";
  for (const char* settings :
       {"heads=20 queries=1000 keys=1500", "heads=9 queries=2048 keys=2048 dim=64 causal=1",
        "heads=20 queries=900 keys=900 dim=256 causal=1", "heads=32 queries=1 keys=4100"}) {
    expect_verified({"attention", settings}, "cuda");
  }
}

TEST_P(Attending, GivesTheAnswerWorkedOutByHand) {
  // The second query's scores differ by 4 / sqrt(4), so its weights are 1 and e^2.
  const auto q = files_.write<float>({0, 0, 0, 0, 1, 1, 1, 1}, {2, 4});
  const auto v = files_.write<double>({1, 0, 2, 0, 0, 1, 2, -4}, {1, 1, 2, 4});
  const auto near = [](float value) { return FloatNear(value, std::abs(value) / 100 + 1e-20F); };
  expect_verified({"attention", "causal=1", {q, q, v}}, GetParam(), [&](const auto& views) {
    EXPECT_THAT(answer_values(views),
                ElementsAre(1, near(0), 2, near(0), near(0.1192), near(0.8808), near(2), near(-3.523)));
  });
}

TEST_P(Attending, HandlesScoresThatKeepRisingOrFalling) {
  constexpr Index kKeys = 600;
  std::vector<float> ramp(kKeys * 2);
  for (Index i = 0; i < kKeys * 2; ++i) ramp[i] = static_cast<float>(i) - 700;
  for (const Index queries : {2, 20}) {
    expect_verified({"attention",
                     "",
                     {files_.uniform<float>({queries, 2}, -3, 3), files_.write(ramp, {kKeys, 2}),
                      files_.uniform<float>({kKeys, 2}, -1, 1)}},
                    GetParam());
  }
}

TEST_P(Attending, HandlesEqualWeightsAndBadlyScaledValues) {
  for (const double size : {1.0, 1e-39, 1e14}) {
    expect_verified({"attention",
                     "",
                     {files_.uniform<float>({10, 8}, 0.3, 0.3), files_.uniform<Float16>({300, 8}, 0.7, 0.7),
                      files_.uniform<float>({300, 8}, size / 2, size)}},
                    GetParam());
  }
}

TEST(Attention, RejectsDamageToAnyRow) {
  constexpr Index kDim = 64;
  for (const Index row : {0, 41, 77, 130, 199}) {
    const auto nudge = [&](const auto& views) {
      BFloat16& entry = answer(views)[row * kDim + 5];
      entry = BFloat16(static_cast<double>(entry) + 0.03);
    };
    const Check check = verify_damaged({"attention", "heads=2 queries=100 keys=300 dim=64"}, nudge);
    EXPECT_FALSE(check.passed()) << row;
    EXPECT_THAT(check.detail, HasSubstr(std::to_string(row % 100)));
  }
}

TEST(Attention, RejectsSwappedRowsAndValuesThatAreNotFinite) {
  const TestCase small{"attention", "heads=1 queries=100 keys=100 dim=16"};
  const auto swap = [](const auto& views) {
    std::swap_ranges(&answer(views)[160], &answer(views)[176], &answer(views)[176]);
  };
  EXPECT_FALSE(verify_damaged(small, swap).passed());
  for (const double value : {NAN, INFINITY}) {
    EXPECT_FALSE(
        verify_damaged(small, [&](const auto& views) { answer(views)[555] = BFloat16(value); }).passed());
  }
}

/// Answers a causal case of one head again, with a fault.
Check verify_faulty(double scale, Index extra_keys, Index first_key) {
  constexpr Index kRows = 150;
  constexpr Index kDim = 16;
  return verify_damaged({"attention", "heads=1 queries=150 keys=150 dim=16 causal=1"},
                        [&](const NamedViews& views) {
                          const auto at = [&](const char* name, Index i) {
                            return static_cast<double>(matrix<BFloat16>(views, name)[i]);
                          };
                          for (Index row = 100; row < kRows - 1; ++row) {
                            std::array<double, kDim> sums{};
                            double total = 0;
                            for (Index j = first_key; j <= row + extra_keys; ++j) {
                              double score = 0;
                              for (Index c = 0; c < kDim; ++c)
                                score += at("q", row * kDim + c) * at("k", j * kDim + c);
                              total += std::exp(score * scale);
                              for (Index c = 0; c < kDim; ++c)
                                sums[c] += std::exp(score * scale) * at("v", j * kDim + c);
                            }
                            for (Index c = 0; c < kDim; ++c)
                              answer(views)[row * kDim + c] = BFloat16(sums[c] / total);
                          }
                        });
}

TEST(Attention, RejectsAWrongScaleAWrongMaskAndAMissingKey) {
  EXPECT_TRUE(verify_faulty(0.25, 0, 0).passed());
  EXPECT_FALSE(verify_faulty(0.26, 0, 0).passed());
  EXPECT_FALSE(verify_faulty(0.25, 1, 0).passed());
  EXPECT_FALSE(verify_faulty(0.25, 0, 1).passed());
}

TEST(Attention, ReadsTheBitsThatSaveWrites) {
  Matrices files;
  const auto bits = files.write<BFloat16>({BFloat16(-1.5)}, {1, 1});
  expect_verified({"attention", "", {bits, bits, bits}}, "cpu",
                  [](const auto& views) { EXPECT_THAT(answer_values(views), ElementsAre(-1.5)); });
}

TEST(Attention, RefusesInputsThatDoNotFit) {
  Matrices files;
  const auto shaped = [&](const Shape& shape) { return files.uniform<float>(shape, -1, 1); };
  const auto good = shaped({2, 3, 4});
  const auto with = [&](const auto& q, const auto& k, const auto& v) {
    return refusal({"attention", "", {q, k, v}});
  };
  EXPECT_THAT(refusal({"attention", "", {good, good}}), HasSubstr("three files"));
  EXPECT_THAT(with(good, good, shaped({2, 5, 4})), AllOf(HasSubstr("same shape"), HasSubstr("2 by 5 by 4")));
  EXPECT_THAT(with(shaped({2, 3, 5}), good, good), HasSubstr("same last axis"));
  EXPECT_THAT(with(shaped({4, 3, 4}), good, good), HasSubstr("same number of heads"));
  EXPECT_THAT(with(shaped({4}), good, good), HasSubstr("1-D"));
  EXPECT_THAT(with(shaped({2, 0, 4}), good, good), HasSubstr("empty"));
  EXPECT_THAT(with(good, good, files.uniform<float>({2, 3, 4}, NAN, NAN)), HasSubstr("not finite"));
  EXPECT_THAT(with(good, good, files.uniform<float>({2, 3, 4}, 1e30, 1e30)), HasSubstr("2^50"));
  const auto large = files.uniform<float>({2, 3, 4}, 1e4, 1e4);
  EXPECT_THAT(with(large, large, good), HasSubstr("scale them down"));
  const auto wide = shaped({1, 257});
  EXPECT_THAT(with(wide, wide, wide), HasSubstr("256"));
  EXPECT_THAT(refusal({"attention", "queries=5 keys=4 causal=1"}), HasSubstr("a key for each query"));
}

}  // namespace
}  // namespace fairspeed::test
