#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <numbers>
#include <optional>
#include <vector>

#include "common/core/random.hpp"
#include "common/data/npy_writer.hpp"
#include "tests/support/contenders.hpp"
#include "tests/support/temporary_directory.hpp"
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
    expect_verified({"fft", fmt::format("n=2^{} batch=2", bits)}, "cuda");
  }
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
  std::vector<double> values;
  for (const double scale : {0.0, 1e-300, 1e-43, 1e-38, 1e-20, 1.0, 1e30}) {
    for (Index i = 0; i < kLength; ++i) values.push_back(scale * random.uniform(i, -1, 1));
    for (Index i = 0; i < kLength; ++i) values.push_back(scale * random.uniform(i, 0.999, 1));
    for (Index i = 0; i < kLength; ++i) values.push_back(i == 77 ? scale : 0);
  }
  const Index rows = std::ssize(values) / kLength;
  expect_verified({"fft", "", {save(folder_ / "scaled.npy", values, {rows, kLength})}}, GetParam());
}

TEST_P(FftContenders, TransformAFileAlongItsLastAxis) {
  const std::vector<std::int32_t> values{1, 2, 3, 4, 0, 1, 0, 0};
  const std::vector<Complex> expected{{10, 0}, {-2, 2}, {-2, 0}, {-2, -2}, {1, 0}, {0, -1}, {-1, 0}, {0, 1}};
  expect_verified({"fft", "", {save(folder_ / "real.npy", values, {2, 1, 4})}}, GetParam(),
                  [&](const NamedViews& views) {
                    const auto spectrum = values_of(views, "spectrum");
                    ASSERT_EQ(spectrum.size(), expected.size());
                    for (std::size_t k = 0; k < expected.size(); ++k) {
                      EXPECT_LT(std::abs(spectrum[k] - expected[k]), 1e-6) << k;
                    }
                  });
}

TEST(Fft, TheReferenceAgreesWithTheDefinition) {
  const Random random(2);
  for (const Index n : {1, 2, 3, 8, 31, 64, 100}) {
    std::vector<Complex> signal;
    for (Index j = 0; j < n; ++j) signal.emplace_back(random.uniform(j), random.uniform(n + j));
    const auto spectrum = fft::Reference(n).transform(signal);
    ASSERT_EQ(std::ssize(spectrum), n);
    for (Index k = 0; k < n; ++k) {
      std::complex<double> sum = 0;
      for (Index j = 0; j < n; ++j) {
        const double turns = static_cast<double>(j * k % n) / static_cast<double>(n);
        sum += std::complex<double>(signal[j]) * std::polar(1.0, -2 * std::numbers::pi * turns);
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
      EXPECT_THAT(check.detail, HasSubstr(fmt::format("row {} ", row)));
    }
  }
}

TEST(Fft, RefusesFilesThatItCannotTransform) {
  const TemporaryDirectory folder;
  const auto good = save(folder / "good.npy", std::vector<Complex>(8, {1, 2}), {8});
  const auto empty = save(folder / "empty.npy", std::vector<float>{}, {3, 0});
  const auto huge = save(folder / "huge.npy", std::vector<float>{1, 1, 3e38F, 3e38F}, {2, 2});
  const auto nan = save(folder / "nan.npy", std::vector<float>{1, NAN}, {2});
  EXPECT_EQ(refusal({"fft", "n=8 batch=1", {good}}), "");
  EXPECT_THAT(refusal({"fft", "", {empty}}), HasSubstr("empty.npy: holds no values"));
  EXPECT_THAT(refusal({"fft", "", {huge}}), AllOf(HasSubstr("huge.npy"), HasSubstr("row 1 could overflow")));
  EXPECT_THAT(refusal({"fft", "", {nan}}), AllOf(HasSubstr("nan.npy"), HasSubstr("not finite")));
  EXPECT_THAT(refusal({"fft", "", {good, good}}), HasSubstr("2 files"));
  EXPECT_THAT(refusal({"fft", "n=4", {good}}), HasSubstr("n=8"));
  EXPECT_THAT(refusal({"fft", "n=2^31"}), HasSubstr("2^30"));
}

}  // namespace
}  // namespace fairspeed::test
