#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <numbers>
#include <optional>
#include <vector>

#include "common/core/random.hpp"
#include "common/core/typed_contender.hpp"
#include "common/data/npy_writer.hpp"
#include "tests/support/contenders.hpp"
#include "tests/support/temporary_directory.hpp"
#include "workloads/fft/fft.hpp"
#include "workloads/fft/reference.hpp"

namespace fairspeed::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using Complex = std::complex<float>;

std::span<Complex> values_of(const NamedViews& views, const std::string& name) {
  return Array<Complex>(views.at(name)).span();
}

template <class T>
std::filesystem::path save(const std::filesystem::path& path, std::vector<T> values, const Shape& shape) {
  write_npy(path, {.handle = values.data(), .dtype = dtype_of<T>(), .shape = shape});
  return path;
}

/// Hides FFTW, which would measure plans for seconds at each size of a sweep.
class WithoutFftw {
 public:
  WithoutFftw() {
    if (const char* path = std::getenv(kVariable)) path_ = path;
    setenv(kVariable, "/no/fftw", 1);
  }
  WithoutFftw(const WithoutFftw&) = delete;
  WithoutFftw& operator=(const WithoutFftw&) = delete;
  ~WithoutFftw() { path_ ? setenv(kVariable, path_->c_str(), 1) : unsetenv(kVariable); }

 private:
  static constexpr auto kVariable = "FAIRSPEED_FFTW";
  std::optional<std::string> path_;
};

/// What must hold on every device.
class FftContenders : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { FAIRSPEED_SKIP_WITHOUT(GetParam()); }

  static void expect_size(Index n, Index batch, bool may_skip = false) {
    expect_verified({"fft", fmt::format("n={} batch={}", n, batch)}, GetParam(), {}, may_skip);
  }

  TemporaryDirectory folder_;
};

/// The same, for the devices whose contenders take every type and number of dimensions.
class FftKinds : public FftContenders {
 protected:
  void expect_shape(const std::string& dtype, const Shape& shape, bool may_skip = false) const {
    std::vector<double> values(shape.elements());
    Random(shape.elements()).fill_uniform(std::span(values), -1, 1);
    SCOPED_TRACE(fmt::format("{}", fmt::join(shape.extents(), " x ")));
    expect_verified({"fft",
                     fmt::format("dtype={} dims={}", dtype, shape.extents().size() - 1),
                     {save(folder_ / "shape.npy", values, shape)}},
                    GetParam(), {}, may_skip);
  }
};

constexpr std::array kTypes{"c64", "c128", "f32", "f64"};

INSTANTIATE_TEST_SUITE_P(CpuFft, FftKinds, testing::Values("cpu"));
INSTANTIATE_TEST_SUITE_P(CudaFft, FftKinds, testing::Values("cuda"));

INSTANTIATE_TEST_SUITE_P(CpuFft, FftContenders, testing::Values("cpu"));
INSTANTIATE_TEST_SUITE_P(CudaFft, FftContenders, testing::Values("cuda"));
INSTANTIATE_TEST_SUITE_P(OpenclFft, FftContenders, testing::Values("opencl"));

TEST_P(FftContenders, HandleEveryShortPowerOfTwoInRandomBatches) {
  const WithoutFftw quickly;
  const Random random(1965);
  for (int bits = 0; bits <= (small_tests_only() ? 15 : 16); ++bits) {
    const Index most = std::max((small_tests_only() ? 1 << 10 : 1 << 14) >> bits, small_tests_only() ? 1 : 3);
    expect_size(Index{1} << bits, 1 + random.below(bits, most));
  }
}

TEST_P(FftContenders, HandleBatchesThatOutgrowTheCaches) {
  if (small_tests_only()) GTEST_SKIP() << "large cases";
  const WithoutFftw quickly;
  expect_size(4, 131'101);
  expect_size(4096, 131);
  expect_size(1 << 18, 5);
}

TEST(CudaFftLengths, HandleTwoAndThreePasses) {
  FAIRSPEED_SKIP_WITHOUT("cuda");
  if (small_tests_only()) GTEST_SKIP() << "large cases";
  for (const int bits : {17, 19, 20, 21, 22, 23}) {
    for (const char* dtype : kTypes) {
      expect_verified({"fft", fmt::format("n=2^{} batch=2 dtype={}", bits, dtype)}, "cuda");
    }
  }
}

TEST(CudaFftLengths, HandleBatchesThatTakeBothPassesInOneLaunch) {
  FAIRSPEED_SKIP_WITHOUT("cuda");
  if (small_tests_only()) GTEST_SKIP() << "large cases";
  for (const auto& [dtype, most_bits] : {std::pair{"c64", 20}, {"c128", 19}}) {
    for (int bits = most_bits - 5; bits <= most_bits; ++bits) {
      const int batch = (4 << (most_bits - bits)) + 1;
      expect_verified({"fft", fmt::format("n=2^{} batch={} dtype={}", bits, batch, dtype)}, "cuda");
    }
  }
  expect_verified({"fft", "n=2^18 batch=37 dtype=f32"}, "cuda");
}

TEST(OpenclFftLengths, HandleTwoAndThreePasses) {
  FAIRSPEED_SKIP_WITHOUT("opencl");
  for (const int bits : {20, 22}) expect_verified({"fft", fmt::format("n=2^{} batch=2", bits)}, "opencl");
}

// This includes FFTW, whose planner overwrites the arrays that it is given.
TEST_P(FftContenders, LeaveTheSignalAlone) {
  expect_size(64, 1);
  expect_size(16, 1031);
}

TEST_P(FftContenders, LeaveOtherLengthsToTheLibraries) {
  if (small_tests_only()) GTEST_SKIP() << "none of our kernels run";
  for (const Index n : {3, 12, 17}) expect_size(n, 1031, true);
  const WithoutFftw quickly;
  for (const Index n : {1000, 4097, 10007}) expect_size(n, 70, true);
}

TEST_P(FftContenders, HandleBadlyScaledRows) {
  const WithoutFftw quickly;
  const Random random(1);
  constexpr Index kLength = 256;
  for (const std::string dtype : kTypes) {
    if (GetParam() == "opencl" && dtype != "c64") continue;
    const double huge = dtype == "c64" || dtype == "f32" ? 1e35 : 1e305;
    std::vector<double> values;
    for (const double scale : {0.0, -0.0, 1e-320, 1e-300, 1e-43, 1e-38, 1e-20, 1.0, huge}) {
      for (Index i = 0; i < kLength; ++i) values.push_back(scale * random.uniform(i, -1, 1));
      for (Index i = 0; i < kLength; ++i) values.push_back(scale * random.uniform(i, 0.999, 1));
      for (Index i = 0; i < kLength; ++i) values.push_back(i == 77 ? scale : 0);
    }
    const Index rows = std::ssize(values) / kLength;
    expect_verified({"fft", "dtype=" + dtype, {save(folder_ / "scaled.npy", values, {rows, kLength})}},
                    GetParam());
  }
}

TEST_P(FftContenders, TransformAFileAlongItsLastAxis) {
  const std::vector<std::int32_t> values{1, 2, 3, 4, 0, 1, 0, 0};
  const std::vector<Complex> expected{{10, 0}, {-2, 2}, {-2, 0}, {-2, -2}, {1, 0}, {0, -1}, {-1, 0}, {0, 1}};
  expect_verified({"fft", "dtype=c64", {save(folder_ / "real.npy", values, {2, 1, 4})}}, GetParam(),
                  [&](const NamedViews& views) {
                    const auto spectrum = values_of(views, "spectrum");
                    ASSERT_EQ(spectrum.size(), expected.size());
                    for (std::size_t k = 0; k < expected.size(); ++k) {
                      EXPECT_LT(std::abs(spectrum[k] - expected[k]), 1e-6) << k;
                    }
                  });
}

TEST_P(FftKinds, HandleEveryShortRow) {
  const WithoutFftw quickly;
  const Random random(3);
  for (const char* dtype : std::span(kTypes).subspan(1)) {
    for (int bits = 0; bits <= 16; ++bits) {
      const Index batch =
          1 + random.below(bits, std::max((small_tests_only() ? 1 << 10 : 1 << 14) >> bits, 1));
      expect_verified({"fft", fmt::format("n=2^{} batch={} dtype={}", bits, batch, dtype)}, GetParam());
    }
  }
}

TEST_P(FftKinds, HandleEverySmallSquareAndCube) {
  const WithoutFftw quickly;
  const Random random(4);
  for (const char* dtype : kTypes) {
    for (const int dims : {2, 3}) {
      for (int bits = 0; bits * dims <= (small_tests_only() ? 14 : 16); ++bits) {
        const Index batch = 1 + random.below(bits, std::clamp((1 << 13) >> (bits * dims), 1, 300));
        expect_verified({"fft", fmt::format("n=2^{} dims={} batch={} dtype={}", bits, dims, batch, dtype)},
                        GetParam());
      }
    }
  }
}

TEST_P(FftKinds, HandleAxesOfUnequalLengths) {
  const WithoutFftw quickly;
  for (const char* dtype : kTypes) {
    for (const Shape& shape : {Shape{3, 8, 1},
                               {2, 1, 32},
                               {1, 4, 1, 2},
                               {5, 2, 64, 4},
                               {1, 2, 16384},
                               {1, 256, 8},
                               {1, 512, 2, 4},
                               {1, 1024, 16},
                               {2, 2048, 2},
                               {1, 4096, 4},
                               {1, 8192, 2},
                               {1, 2, 8192, 1}}) {
      expect_shape(dtype, shape);
    }
  }
}

TEST_P(FftKinds, HandleCasesThatOutgrowTheCaches) {
  if (small_tests_only()) GTEST_SKIP() << "large cases";
  const WithoutFftw quickly;
  for (const char* settings :
       {"n=2 batch=270001 dtype=f64", "n=64 batch=17001 dtype=f32", "n=1024 batch=259 dtype=c128",
        "n=2^19 batch=5 dtype=f32", "n=2^18 batch=1 dtype=c128", "n=2^20 batch=1 dtype=f64",
        "n=32 dims=2 batch=517 dtype=c64", "n=1024 dims=2 batch=1 dtype=f32",
        "n=512 dims=2 batch=1 dtype=c128", "n=32 dims=3 batch=17 dtype=f64", "n=128 dims=3 batch=1 dtype=f32",
        "n=256 dims=3 batch=1 dtype=f32"}) {
    expect_verified({"fft", settings}, GetParam());
  }
}

// Rounds take turns in three buffers, and the last round is short.
TEST(CpuFftLongRows, GoThroughManyRounds) {
  if (small_tests_only()) GTEST_SKIP() << "large cases";
  const WithoutFftw quickly;
  for (const char* settings : {"n=2^17 batch=31 dtype=c64", "n=2^18 batch=29 dtype=f32"})
    expect_verified({"fft", settings}, "cpu");
}

// This includes FFTW, with plans for rows at each alignment.
TEST_P(FftKinds, LeaveOtherShapesToTheLibraries) {
  if (small_tests_only()) GTEST_SKIP() << "none of our kernels run";
  for (const char* dtype : kTypes) {
    for (const Shape& shape : {Shape{1031, 3}, {1, 6, 5}, {7, 3, 2, 4}}) expect_shape(dtype, shape, true);
  }
}

TEST_P(FftKinds, GiveHalfTheSpectrumOfARealPlane) {
  const std::vector<float> values{1, 2, 3, 4, 0, 1, 0, 0};
  const std::vector<Complex> expected{{11, 0}, {-2, 1}, {-3, 0}, {9, 0}, {-2, 3}, {-1, 0}};
  expect_verified({"fft", "dims=2", {save(folder_ / "plane.npy", values, {2, 4})}}, GetParam(),
                  [&](const NamedViews& views) {
                    ASSERT_EQ(views.at("spectrum").shape, Shape({1, 2, 3}));
                    for (std::size_t k = 0; k < expected.size(); ++k) {
                      EXPECT_LT(std::abs(values_of(views, "spectrum")[k] - expected[k]), 1e-6) << k;
                    }
                  });
}

TEST(Fft, AFileKeepsItsTypeAndIsRowsUnlessTheUserChose) {
  const TemporaryDirectory folder;
  const Workload& fft = registry().workload("fft");
  const auto signal_of = [&]<class T>(T value, const std::string& settings = "") {
    const auto file = save(folder / "typed.npy", std::vector<T>(16, value), {2, 2, 4});
    return fft.make_case({fft.parse("dims=3"), fft.parse(settings), {file}})->buffers().front();
  };
  EXPECT_EQ(signal_of(Complex()).dtype, DType::c64);
  EXPECT_EQ(signal_of(std::complex<double>()).dtype, DType::c128);
  EXPECT_EQ(signal_of(1.0F).dtype, DType::f32);
  EXPECT_EQ(signal_of(1.0).dtype, DType::f64);
  EXPECT_EQ(signal_of(std::uint8_t{1}).dtype, DType::f32);
  EXPECT_EQ(signal_of(1).dtype, DType::f64);
  EXPECT_EQ(signal_of(1.0, "dtype=c64").dtype, DType::c64);
  EXPECT_EQ(signal_of(1.0).shape, Shape({4, 4}));
  EXPECT_EQ(signal_of(1.0, "dims=2").shape, Shape({2, 2, 4}));
}

TEST(Fft, AContenderThatNamesNoTypesGetsOnlyComplexRows) {
  const Contender plain = make_contender<fft::Fft>(
      "cpu/plain", Tier::tuned, +[](const fft::Fft&, const fft::Fft::Buffers&, Context&) {});
  EXPECT_EQ(plain.types, std::vector{DType::c64});
  const Workload& fft = registry().workload("fft");
  Context context(platform().host(), platform().host_queue(), 1);
  EXPECT_NE(plain.set_up(*fft.make_case({fft.parse("n=8")}), {}, context), nullptr);
  EXPECT_THROW(plain.set_up(*fft.make_case({fft.parse("n=8 dims=2")}), {}, context), Skipped);
}

TEST(Fft, TheReferenceAgreesWithTheDefinition) {
  const Random random(2);
  for (const Index n : {1, 2, 3, 8, 31, 64, 100}) {
    std::vector<std::complex<double>> signal;
    for (Index j = 0; j < n; ++j) signal.emplace_back(random.uniform(j), random.uniform(n + j));
    const auto spectrum = fft::Reference<double>(n).transform(signal);
    ASSERT_EQ(std::ssize(spectrum), n);
    for (Index k = 0; k < n; ++k) {
      std::complex<double> sum = 0;
      for (Index j = 0; j < n; ++j) {
        const double turns = static_cast<double>(j * k % n) / static_cast<double>(n);
        sum += signal[j] * std::polar(1.0, -2 * std::numbers::pi * turns);
      }
      EXPECT_LT(std::abs(spectrum[k] - sum), 1e-12) << n << " " << k;
    }
  }
}

TEST(Fft, RejectsNearMissesInSampledAndOtherRows) {
  using Row = std::span<Complex>;
  const std::vector<std::function<void(Row)>> damages{
      [](Row row) { row[100] += 0.01F; },
      [](Row row) { row[0] = NAN; },
      [](Row row) { std::swap(row[5], row[6]); },
      [](Row row) { std::ranges::reverse(row.subspan(1)); },  // The inverse transform.
      [](Row row) { std::ranges::for_each(row, [](Complex& x) { x = std::conj(x); }); },
      [](Row row) { std::ranges::for_each(row, [](Complex& x) { x *= std::polar(1.0F, 1e-4F); }); }};
  for (const Index row : {0, 1}) {
    for (const auto& damage : damages) {
      const Check check = verify_damaged({"fft", "n=256 batch=300"}, [&](const NamedViews& views) {
        damage(values_of(views, "spectrum").subspan(row * 256, 256));
      });
      EXPECT_FALSE(check.passed());
      EXPECT_THAT(check.detail, HasSubstr(fmt::format("transform {} ", row)));
    }
  }
}

TEST(Fft, HoldsEachTypeAndShapeToItsOwnPrecision) {
  for (const char* shape : {"n=256 batch=300", "n=16 dims=2 batch=300", "n=8 dims=3 batch=2"}) {
    for (const char* dtype : kTypes) {
      const TestCase test_case{"fft", fmt::format("{} dtype={}", shape, dtype)};
      // The last point of the second transform, which in a long batch only the probe sees.
      const auto moved_by = [&](double roundings) {
        return verify_damaged(test_case, [&](const NamedViews& views) {
          const View& view = views.at("spectrum");
          Types<Complex, std::complex<double>>::with(view.dtype, [&]<class T>(T) {
            using Real = typename T::value_type;
            Array<T>(view)[2 * view.shape.elements() / view.shape[0] - 1] +=
                static_cast<Real>(roundings) * std::numeric_limits<Real>::epsilon();
          });
        });
      };
      EXPECT_TRUE(moved_by(100).passed()) << test_case.settings;
      EXPECT_THAT(moved_by(30'000).detail, HasSubstr("transform 1 ")) << test_case.settings;
      EXPECT_FALSE(moved_by(30'000).passed()) << test_case.settings;
    }
  }
}

TEST(Fft, RejectsAPlaneThatIsTooLargeToSampleWithTwoRowsSwapped) {
  if (small_tests_only()) GTEST_SKIP() << "a large case";
  const Check check = verify_damaged({"fft", "n=2048 dims=2 batch=1 dtype=f32"}, [](const NamedViews& views) {
    const auto spectrum = values_of(views, "spectrum");
    std::ranges::swap_ranges(spectrum.subspan(1025, 1025), spectrum.last(1025));
  });
  EXPECT_FALSE(check.passed());
}

TEST(Fft, RefusesFilesThatItCannotTransform) {
  const TemporaryDirectory folder;
  const auto good = save(folder / "good.npy", std::vector<Complex>(8, {1, 2}), {8});
  const auto empty = save(folder / "empty.npy", std::vector<float>{}, {3, 0});
  const auto huge = save(folder / "huge.npy", std::vector<float>{1, 1, 3e38F, 3e38F}, {2, 2});
  const auto nan = save(folder / "nan.npy", std::vector<float>{1, NAN}, {2});
  EXPECT_EQ(refusal({"fft", "n=8 batch=1", {good}}), "");
  EXPECT_THAT(refusal({"fft", "", {empty}}), HasSubstr("empty.npy: holds no values"));
  EXPECT_THAT(refusal({"fft", "", {huge}}),
              AllOf(HasSubstr("huge.npy"), HasSubstr("transform 1 could overflow")));
  EXPECT_THAT(refusal({"fft", "", {nan}}), AllOf(HasSubstr("nan.npy"), HasSubstr("not finite")));
  EXPECT_THAT(refusal({"fft", "", {good, good}}), HasSubstr("2 files"));
  EXPECT_THAT(refusal({"fft", "n=4", {good}}), HasSubstr("n=8"));
  const auto half = save(folder / "half.npy", std::vector<Float16>(4), {4});
  EXPECT_THAT(refusal({"fft", "", {half}}), AllOf(HasSubstr("half precision"), HasSubstr("--set dtype=f32")));
  EXPECT_EQ(refusal({"fft", "dtype=f32", {half}}), "");
  EXPECT_THAT(refusal({"fft", "dtype=f32", {good}}), HasSubstr("is complex"));
  EXPECT_THAT(refusal({"fft", "dims=2", {good}}), HasSubstr("dims=2 needs that many axes, but it has 1"));
  EXPECT_THAT(refusal({"fft", "n=2^30 dims=3"}), HasSubstr("set a smaller n"));
  EXPECT_THAT(refusal({"fft", "n=2^31"}), HasSubstr("2^30"));
}

}  // namespace
}  // namespace fairspeed::test
