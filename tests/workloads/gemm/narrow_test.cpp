// The files and the verifiers of bf16, f16 and i8.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "tests/workloads/gemm/matrices.hpp"

namespace fairspeed::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

class NarrowFiles : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { FAIRSPEED_SKIP_WITHOUT(GetParam()); }

  /// CUDA's steps take no narrow types.
  static void expect(const TestCase& product, const std::function<void(const NamedViews&)>& inspect = {}) {
    expect_verified(product, GetParam(), inspect, GetParam() == "cuda");
  }

  Matrices files_;
};

INSTANTIATE_TEST_SUITE_P(CpuGemm, NarrowFiles, testing::Values("cpu"));
INSTANTIATE_TEST_SUITE_P(CudaGemm, NarrowFiles, testing::Values("cuda"));

TEST_P(NarrowFiles, KeepTheirTypeAtItsExtremes) {
  const auto bytes = [&](double value) { return files_.uniform<std::int8_t>({64, 64}, value, value); };
  expect({"gemm", "", {bytes(-128), bytes(127)}},
         [](const auto& views) { EXPECT_THAT(matrix<std::int32_t>(views, "c"), Each(-128 * 127 * 64)); });
  // The largest f16 times a subnormal one, each with bits that a bf16 lacks.
  const auto halves = [&](double value) { return files_.uniform<Float16>({64, 64}, value, value); };
  expect({"gemm", "", {halves(65504), halves(-0x1.ffp-15)}}, [](const auto& views) {
    EXPECT_EQ(views.at("a").dtype, DType::f16);
    EXPECT_THAT(matrix(views, "c"), Each(testing::FloatNear(65504 * -0x1.ffp-15 * 64, 1e-3)));
  });
}

TEST_P(NarrowFiles, MayBeBadlyScaled) {
  for (const auto& [a, b] : {std::pair(1e30, 1e-30), {1e-21, 1e-21}, {1e-39, 1e30}, {0, 1}}) {
    expect({"gemm",
            "dtype=bf16",
            {files_.uniform<float>({9, 40}, -a, a), files_.uniform<float>({40, 20}, 0, b)}});
  }
}

TEST_P(NarrowFiles, MayHaveRoundingErrorsThatAddUp) {
  for (const char* dtype : {"dtype=bf16", "dtype=f16"}) {
    expect({"gemm",
            dtype,
            {files_.uniform<float>({16, 3000}, 0.1, 0.1), files_.uniform<float>({3000, 16}, 1, 2)}});
  }
}

TEST(NarrowGemm, FilesOfDifferentTypesAreWidened) {
  Matrices files;
  const TestCase mixed{
      "gemm", "", {files.uniform<Float16>({1, 1}, 0.5, 0.5), files.write<float>({0.1F}, {1, 1})}};
  expect_verified(mixed, "cpu",
                  [](const auto& views) { EXPECT_THAT(matrix(views, "c"), ElementsAre(0.05F)); });
}

TEST(NarrowGemm, RefusesFilesThatItsTypeCannotHold) {
  Matrices files;
  const auto single = [&](float value) { return files.write<float>({value}, {1, 1}); };
  EXPECT_THAT(refusal({"gemm", "dtype=i8", {single(128), single(1)}}), HasSubstr("range of int8"));
  EXPECT_THAT(refusal({"gemm", "dtype=i8", {single(0.5), single(1)}}), HasSubstr("not a whole number"));
  EXPECT_THAT(refusal({"gemm", "dtype=f16", {single(1), single(7e4)}}), HasSubstr("range of float16"));
  EXPECT_THAT(refusal({"gemm", "dtype=bf16", {single(NAN), single(1)}}), HasSubstr("not finite"));
  const auto row = files.uniform<std::int8_t>({1, 1 << 17}, -128, -128);
  const auto column = files.uniform<std::int8_t>({1 << 17, 1}, -128, -128);
  EXPECT_THAT(refusal({"gemm", "", {row, column}}), HasSubstr("may overflow i32"));
}

template <class Narrow>
void expect_sums_in_f32(const std::string& settings) {
  const auto round = [](const auto& views) {
    for (float& value : matrix(views, "c")) value = static_cast<float>(Narrow(value));
  };
  EXPECT_FALSE(verify_damaged({"gemm", settings}, round).passed()) << settings;
  const auto drop_a_term = [](const NamedViews& views) {
    const auto a = matrix<Narrow>(views, "a");
    const auto b = matrix<Narrow>(views, "b");
    for (Index j = 0; j < views.at("c").shape[1]; ++j) {
      matrix(views, "c")[j] -= static_cast<float>(a[0]) * static_cast<float>(b[j]);
    }
  };
  EXPECT_FALSE(verify_damaged({"gemm", settings}, drop_a_term).passed()) << settings;
}

TEST(NarrowGemm, RejectsNarrowSumsAndAMissingTerm) {
  expect_sums_in_f32<BFloat16>("n=40 k=4096 dtype=bf16");
  expect_sums_in_f32<Float16>("n=40 k=1024 dtype=f16");
}

TEST(NarrowGemm, RejectsF16FactorsThatWereCutToBf16) {
  const auto recompute = [](const NamedViews& views) {
    const auto cut = [](Float16 value) { return static_cast<float>(BFloat16(static_cast<double>(value))); };
    float sum = 0;
    for (Index l = 0; l < 512; ++l)
      sum += cut(matrix<Float16>(views, "a")[l]) * cut(matrix<Float16>(views, "b")[l]);
    matrix(views, "c")[0] = sum;
  };
  EXPECT_FALSE(verify_damaged({"gemm", "m=1 n=1 k=512 dtype=f16"}, recompute).passed());
}

TEST(NarrowGemm, RejectsZerosHoweverLongTheSum) {
  const auto clear = [](const auto& views) { std::ranges::fill(matrix(views, "c"), 0); };
  if (small_tests_only()) GTEST_SKIP() << "a long sum";
  EXPECT_FALSE(verify_damaged({"gemm", "m=1 n=1 k=2^25 dtype=bf16"}, clear).passed());
}

TEST(NarrowGemm, RejectsAnyChangeToAnIntegerAndNamesItsProduct) {
  for (const int bit : {0, 31}) {
    const auto flip = [&](const auto& views) {
      matrix<std::int32_t>(views, "c")[2 * 900 + 7 * 30 + 4] ^= 1U << bit;
    };
    const Check check = verify_damaged({"gemm", "n=30 batch=3 dtype=i8"}, flip);
    EXPECT_FALSE(check.passed());
    EXPECT_THAT(check.detail, HasSubstr("in product 2, row 7"));
  }
}

}  // namespace
}  // namespace fairspeed::test
