// Every kind of shape, in every type. Each kind has a kernel or a way of cutting of its own.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <tuple>

#include "cpu/runtime/matrix_units.hpp"
#include "tests/support/contenders.hpp"

namespace fairspeed::test {
namespace {

class Shapes : public testing::TestWithParam<std::tuple<std::string, std::string>> {
 protected:
  void SetUp() override { FAIRSPEED_SKIP_WITHOUT(device_); }

  void expect_shapes(std::initializer_list<const char*> shapes) const {
    const bool narrow = dtype_ != "f32" && dtype_ != "f64";
    for (const char* shape : shapes) {
      const TestCase product{"gemm", fmt::format("{} dtype={}", shape, dtype_)};
      // CUDA's steps take no narrow types.
      expect_verified(product, device_, {}, narrow && device_ == "cuda");
      if (!narrow || device_ != "cpu" || !cpu::matrix_units().avx512_vnni) continue;
      const cpu::LimitMatrixUnits older({.avx512_bf16 = true, .avx512_vnni = true});
      expect_verified(product, device_);
    }
  }

  const std::string device_ = std::get<0>(GetParam());
  const std::string dtype_ = std::get<1>(GetParam());
};

auto on(const char* device) {
  return testing::Combine(testing::Values(device), testing::Values("f32", "f64", "bf16", "f16", "i8"));
}
const auto kByType = [](const auto& test) { return std::get<1>(test.param); };

INSTANTIATE_TEST_SUITE_P(CpuGemm, Shapes, on("cpu"), kByType);
INSTANTIATE_TEST_SUITE_P(CudaGemm, Shapes, on("cuda"), kByType);

TEST_P(Shapes, AroundTiles) {
  expect_shapes({"m=64 n=64 k=64", "m=33 n=65 k=129", "m=131 n=144 k=80"});
  if (!small_tests_only()) expect_shapes({"m=257 n=131 k=1100", "m=60 n=1601 k=530"});
}

TEST_P(Shapes, FewRows) {
  expect_shapes(
      {"m=1 n=520 k=131", "m=3 n=201 k=300", "m=4 n=24 k=77", "m=13 n=272 k=150", "m=1 n=359 k=97"});
  if (!small_tests_only())
    expect_shapes({"m=2 n=9001 k=37", "m=16 n=4100 k=300", "m=1 n=1048 k=1900", "m=1 n=1031 k=1100",
                   "m=3 n=520 k=1100"});
}

TEST_P(Shapes, FewColumns) {
  expect_shapes({"m=70 n=1 k=520", "m=9 n=1 k=35", "m=37 n=3 k=261", "m=300 n=16 k=96", "m=259 n=11 k=33",
                 "m=40 n=3 k=320", "m=96 n=32 k=976"});
}

TEST_P(Shapes, VeryFewColumnsAndALongK) {
  expect_shapes({"m=8 n=2 k=1301 batch=5", "m=13 n=4 k=2050", "m=18 n=5 k=896 batch=7", "m=6 n=8 k=3001"});
}

TEST_P(Shapes, ShortRows) {
  expect_shapes({"m=1 n=1 k=1", "m=1003 n=3 k=3", "m=300 n=2 k=16", "m=50 n=70 k=1", "m=49 n=301 k=7",
                 "m=21 n=130 k=15"});
}

TEST_P(Shapes, LongSums) {
  expect_shapes({"m=9 n=16 k=2100"});
  if (!small_tests_only())
    expect_shapes({"m=1 n=1 k=20011", "m=2 n=8 k=9000", "m=40 n=33 k=20001", "m=1 n=1 k=2^20"});
}

TEST_P(Shapes, Batches) {
  expect_shapes({"n=3 batch=301", "m=7 n=17 k=18 batch=9", "m=1 n=72 k=40 batch=5", "m=5 n=1 k=64 batch=7",
                 "m=8 n=8 k=1500 batch=2"});
  if (!small_tests_only()) expect_shapes({"n=64 batch=37", "m=300 n=2 k=5 batch=3"});
}

TEST_P(Shapes, EnoughToFillACard) {
  if (device_ != "cuda") GTEST_SKIP() << "large cases, for CUDA";
  // About the least that take each of Hopper's larger tilings, so that the sanitizer sees them.
  if (dtype_ == "bf16")
    expect_shapes({"m=160 n=13664 k=32", "m=2000 n=48 k=2560", "m=4000 n=35 k=2560", "m=9000 n=16 k=480",
                   "m=3000 n=23 k=77"});
  if (dtype_ == "i8") expect_shapes({"m=4000 n=3 k=320", "m=16000 n=67 k=1280"});
  if (small_tests_only()) return;
  expect_shapes({"m=2001 n=2044 k=1100", "m=3999 n=4001 k=37", "m=4096 n=4096 k=320", "m=1100 n=1400 k=3001",
                 "m=640 n=520 k=1000 batch=13", "m=16 n=8192 k=2048", "m=64 n=64 k=2^17", "m=2^16 n=16 k=96",
                 "m=2048 n=2048 k=1280", "m=622 n=26883 k=3", "m=30346 n=108 k=17", "m=5079 n=8 k=371"});
}

}  // namespace
}  // namespace fairspeed::test
