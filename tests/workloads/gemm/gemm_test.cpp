#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "common/core/error.hpp"
#include "common/core/typed_contender.hpp"
#include "common/measure/trial.hpp"
#include "cpu/runtime/openblas.hpp"
#include "tests/workloads/gemm/matrices.hpp"
#include "workloads/gemm/gemm.hpp"

namespace fairspeed::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

/// What must hold on every device.
class Products : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { FAIRSPEED_SKIP_WITHOUT(GetParam()); }

  static void expect_size(Index m, Index n, Index k) {
    for (const char* dtype : {"f32", "f64"}) {
      expect_verified({"gemm", fmt::format("m={} n={} k={} dtype={}", m, n, k, dtype)}, GetParam());
    }
  }

  template <class T>
  static void expect_scales(double a, double b) {
    Matrices files;
    expect_verified({"gemm", "", {files.uniform<T>({9, 40}, -a, a), files.uniform<T>({40, 20}, 0, b)}},
                    GetParam());
  }
};

INSTANTIATE_TEST_SUITE_P(CpuGemm, Products, testing::Values("cpu"));
INSTANTIATE_TEST_SUITE_P(CudaGemm, Products, testing::Values("cuda"));
INSTANTIATE_TEST_SUITE_P(OpenclGemm, Products, testing::Values("opencl"));

TEST_P(Products, HandleSizesAroundTiles) {
  expect_size(1, 1, 1);
  expect_size(65, 68, 36);
  expect_size(67, 65, 17);
  if (small_tests_only()) return;
  expect_size(128, 256, 16);
  expect_size(13, 521, 1031);
}

TEST_P(Products, HandleVectorsAndOuterProducts) {
  if (small_tests_only()) GTEST_SKIP() << "many tiles";
  expect_size(1, 1, 100003);
  expect_size(1, 5003, 7);
  expect_size(5003, 1, 7);
  expect_size(301, 300, 1);
}

TEST_P(Products, HandleBatches) {
  expect_verified({"gemm", "m=65 n=36 k=20 batch=3"}, GetParam());
  Matrices files;
  const auto a = files.write<float>({1, 2, 3, 4}, {2, 1, 2});
  const auto b = files.write<float>({1, 10, 100, 1000}, {2, 2, 1});
  expect_verified({"gemm", "", {a, b}}, GetParam(), [](const auto& views) {
    EXPECT_EQ(views.at("c").shape, Shape({2, 1, 1}));
    EXPECT_THAT(matrix(views, "c"), ElementsAre(21, 4300));
  });
}

TEST_P(Products, HandleRandomSizes) {
  const Random random(2008);
  const Index longest = small_tests_only() ? 40 : 200;
  for (Index i = 0; i < (small_tests_only() ? 1 : 5); ++i) {
    const auto side = [&](Index axis) { return 1 + random.below(3 * i + axis, longest); };
    expect_size(side(0), side(1), side(2));
  }
}

TEST(OpenclGemm, HandlesEnoughSquaresToFillACard) {
  FAIRSPEED_SKIP_WITHOUT("opencl");
  for (const char* size : {"m=2001 n=2044 k=20", "m=1999 n=2001 k=19"})
    expect_verified({"gemm", size}, "opencl");
}

TEST_P(Products, MultiplyFilesInTheTypeThatHoldsThem) {
  Matrices files;
  const auto a = files.write<float>({1, 2, 3, 4, 5, 6}, {2, 3});
  const auto b = files.write<std::uint8_t>({1, 0, 0, 1, 2, 2}, {3, 2});
  const auto wide_b = files.write<std::int64_t>({1, 0, 0, 1, 2, 2}, {3, 2});
  expect_verified({"gemm", "", {a, b}}, GetParam(),
                  [](const auto& views) { EXPECT_THAT(matrix(views, "c"), ElementsAre(7, 8, 16, 17)); });
  expect_verified({"gemm", "", {a, wide_b}}, GetParam(), [](const auto& views) {
    EXPECT_THAT(matrix<double>(views, "c"), ElementsAre(7, 8, 16, 17));
  });
}

TEST_P(Products, HandleBadlyScaledFiles) {
  if (small_tests_only()) GTEST_SKIP() << "no new path in a kernel";
  expect_scales<float>(1e30, 1e-30);
  expect_scales<float>(1e-21, 1e-21);
  expect_scales<float>(1e-41, 1e30);
  expect_scales<float>(0, 1);
  expect_scales<double>(1e-300, 1e30);
  expect_scales<double>(1e-300, 1e-300);
  expect_scales<double>(1e150, 1e150);
}

TEST_P(Products, HandleFilesWhoseRoundingErrorsAddUp) {
  if (small_tests_only()) GTEST_SKIP() << "a long sum";
  Matrices files;
  expect_verified(
      {"gemm", "", {files.uniform<float>({2, 50000}, 0.1, 0.1), files.uniform<float>({50000, 3}, 1, 1)}},
      GetParam());
}

TEST(Gemm, RejectsOneEntryThatIsSlightlyOff) {
  for (const Index entry : {0, 4321, 90 * 100 - 1}) {
    const auto damage = [&](const auto& views) { matrix(views, "c")[entry] += 1e-3F; };
    const Check check = verify_damaged({"gemm", "m=90 n=100"}, damage);
    EXPECT_FALSE(check.passed());
    EXPECT_THAT(check.detail, HasSubstr(std::to_string(entry / 100)));
  }
}

TEST(Gemm, RejectsSwappedEntriesAndValuesThatAreNotFinite) {
  const auto swap = [](const auto& views) { std::swap(matrix(views, "c")[7], matrix(views, "c")[8]); };
  EXPECT_FALSE(verify_damaged({"gemm", "n=50"}, swap).passed());
  for (const float value : {NAN, INFINITY}) {
    EXPECT_FALSE(
        verify_damaged({"gemm", "n=50"}, [&](const auto& v) { matrix(v, "c")[9] = value; }).passed());
  }
}

TEST(Gemm, RejectsSinglePrecisionForF64) {
  const auto narrow = [](const auto& views) {
    for (double& value : matrix<double>(views, "c")) value = static_cast<float>(value);
  };
  EXPECT_FALSE(verify_damaged({"gemm", "n=50 dtype=f64"}, narrow).passed());
}

TEST(Gemm, RejectsDamageToATinyColumnOfAFile) {
  Matrices files;
  const TestCase scaled{
      "gemm", "", {files.write<double>({1, 2}, {1, 2}), files.write<double>({1, 1e-300, 3, 1e-300}, {2, 2})}};
  EXPECT_FALSE(verify_damaged(scaled, [](const auto& views) { matrix<double>(views, "c")[1] = 0; }).passed());
}

/// Multiplies as tensor cores do, with each factor cut to 10 bits of fraction.
class Tf32Product final : public Instance {
  void run(Views views, Context& /*context*/) override {
    const auto cut = [](float x) { return std::bit_cast<float>(std::bit_cast<std::uint32_t>(x) & ~0x1fffU); };
    const Array<float> a(views[0]);
    const Array<float> b(views[1]);
    const Array<float> c(views[2]);
    const Index k = b.shape()[0];
    const Index n = b.shape()[1];
    for (Index i = 0; i < c.size(); ++i) {
      c[i] = 0;
      for (Index l = 0; l < k; ++l) c[i] += cut(a[i / n * k + l]) * cut(b[l * n + i % n]);
    }
  }
};

TEST(Gemm, AcceptsTf32OnlyWhereItIsDeclared) {
  const Workload& gemm = registry().workload("gemm");
  Workspace workspace(platform(), gemm.make_case({{}, gemm.parse("m=8 n=8 k=4096"), {}}), 1);
  for (const std::string arithmetic : {"tf32", "", "f32"}) {
    const Contender contender{.name = "cpu/cut", .arithmetic = arithmetic, .set_up = [](auto&&...) {
                                return std::make_unique<Tf32Product>();
                              }};
    Trial trial(workspace, contender, 1, workspace.problem());
    trial.call();
    EXPECT_EQ(trial.verify(kResident).passed(), arithmetic == "tf32") << arithmetic;
  }
}

TEST(Gemm, AContenderIsSkippedForTypesThatItDoesNotTake) {
  const Workload& gemm = registry().workload("gemm");
  const Contender contender{.name = "cpu/single", .types = {DType::f32}, .set_up = [](auto&&...) {
                              return std::make_unique<Tf32Product>();
                            }};
  const auto set_up = [&](const char* settings) {
    Workspace workspace(platform(), gemm.make_case({{}, gemm.parse(settings), {}}), 1);
    const Trial trial(workspace, contender, 1, workspace.problem());
  };
  EXPECT_NO_THROW(set_up("n=8 dtype=f32"));
  EXPECT_THAT([&] { set_up("n=8 dtype=f64"); }, testing::ThrowsMessage<Skipped>("it takes f32, not f64"));
}

TEST(Gemm, AContenderThatNamesNoTypesGetsOneProductOfF32OrF64) {
  const Workload& workload = registry().workload("gemm");
  const auto idle = +[](const gemm::Gemm&, const gemm::Gemm::Buffers&, Context&) {};
  const Contender contender = make_contender<gemm::Gemm>("cpu/mine", Tier::tuned, idle);
  const auto set_up = [&](const char* settings) {
    Workspace workspace(platform(), workload.make_case({{}, workload.parse(settings), {}}), 1);
    const Trial trial(workspace, contender, 1, workspace.problem());
  };
  EXPECT_NO_THROW(set_up("n=8 dtype=f64"));
  EXPECT_THROW(set_up("n=8 dtype=bf16"), Skipped);
  EXPECT_THROW(set_up("n=8 batch=2"), Skipped);
}

TEST(Gemm, IsSlicedByItsBatchIfItHasOne) {
  const Workload& gemm = registry().workload("gemm");
  const auto first_shape = [&](const char* settings) {
    return gemm.make_case({{}, gemm.parse(settings), {}})->split(1)->buffers().front().shape;
  };
  EXPECT_EQ(first_shape("n=8"), Shape({1, 8}));
  EXPECT_EQ(first_shape("n=8 batch=5"), Shape({1, 8, 8}));
}

TEST(Gemm, RefusesFilesThatCannotBeMultiplied) {
  Matrices files;
  const auto wide = files.uniform<float>({2, 3}, 0, 1);
  const auto tall = files.uniform<float>({3, 2}, 0, 1);
  const auto list = files.uniform<float>({3}, 0, 1);
  const auto empty = files.write<float>({}, {3, 0});
  const auto huge = files.uniform<float>({2, 2}, 1e30, 1e30);
  EXPECT_THAT(refusal({"gemm", "", {wide}}), HasSubstr("two files"));
  EXPECT_THAT(refusal({"gemm", "", {wide, wide}}), AllOf(HasSubstr("3 columns"), HasSubstr("2 rows")));
  EXPECT_THAT(refusal({"gemm", "", {wide, list}}), HasSubstr("array2.npy: holds a 1-D array"));
  EXPECT_THAT(refusal({"gemm", "", {wide, empty}}), HasSubstr("array3.npy: holds an empty matrix"));
  EXPECT_THAT(refusal({"gemm", "", {files.uniform<float>({4, 2, 3}, 0, 1), tall}}),
              HasSubstr("has 4 matrices"));
  EXPECT_THAT(refusal({"gemm", "n=5", {wide, tall}}), HasSubstr("n=2"));
  EXPECT_THAT(refusal({"gemm", "", {huge, huge}}), HasSubstr("may overflow f32"));
  EXPECT_EQ(refusal({"gemm", "dtype=f64", {huge, huge}}), "");
}

TEST(Gemm, RoundsFilesToAChosenDtype) {
  Matrices files;
  const TestCase tenth{
      "gemm", "dtype=f32", {files.write<double>({0.1}, {1, 1}), files.write<double>({1}, {1, 1})}};
  expect_verified(tenth, "cpu",
                  [](const auto& views) { EXPECT_THAT(matrix(views, "c"), ElementsAre(0.1F)); });
}

TEST(Gemm, RefusesSidesThatBlasCannotCount) {
  EXPECT_THAT(refusal({"gemm", "n=2^40"}), HasSubstr("2^30"));
  EXPECT_NE(refusal({"gemm", "n=4 m=0"}), "");
}

TEST(OpenBlas, WarnsOfAKernelOlderThanTheCpu) {
  const Warning warning = cpu::old_kernel_warning("Haswell", "AVX3").value_or(Warning{});
  EXPECT_EQ(warning.code, "old-blas-kernel");
  EXPECT_THAT(warning.message, AllOf(HasSubstr("Haswell"), HasSubstr("SkylakeX")));
  EXPECT_TRUE(cpu::old_kernel_warning("Prescott", "AVX2"));
  EXPECT_FALSE(cpu::old_kernel_warning("SAPPHIRERAPIDS", "AVX3"));
  EXPECT_FALSE(cpu::old_kernel_warning("Zen", "AVX2"));
  EXPECT_FALSE(cpu::old_kernel_warning("neoversen1", "NEON"));
}

}  // namespace
}  // namespace fairspeed::test
