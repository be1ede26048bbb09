#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "common/core/random.hpp"
#include "tests/support/contenders.hpp"
#include "workloads/lbm/lattice.hpp"

namespace fairspeed::test {
namespace {

std::span<float> evolved(const NamedViews& views) { return Array<float>(views.at("evolved")).span(); }

/// The momentum's component along the Taylor-Green vortex.
double vortex_amplitude(std::span<const float> f, Index n) {
  std::vector<double> sine, cosine;
  for (Index i = 0; i < n; ++i) {
    sine.push_back(std::sin(2 * std::numbers::pi * i / n));
    cosine.push_back(std::cos(2 * std::numbers::pi * i / n));
  }
  double sum = 0;
  const float* value = f.data();
  for (int q = 0; q < lbm::kDirections; ++q) {
    const lbm::Direction c = lbm::direction(q);
    for (Index row = 0; row < n * n; ++row) {
      const Index y = row % n;
      for (Index x = 0; x < n; ++x) {
        sum += *value++ * (c.x * sine[x] * cosine[y] - c.y * cosine[x] * sine[y]) * cosine[row / n];
      }
    }
  }
  return 4 * sum / static_cast<double>(n * n * n);
}

class Fluid : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { FAIRSPEED_SKIP_WITHOUT(GetParam()); }
};

INSTANTIATE_TEST_SUITE_P(CpuLbm, Fluid, testing::Values("cpu"));
INSTANTIATE_TEST_SUITE_P(CudaLbm, Fluid, testing::Values("cuda"));

TEST_P(Fluid, HandlesSizesAroundVectorsAndBlocks) {
  for (const Index n : {1, 2, 3, 4, 6, 15, 16, 17}) {
    for (const Index steps : {1, 4, 9}) {
      expect_verified({"lbm", fmt::format("n={} steps={}", n, steps)}, GetParam());
    }
  }
}

// The GPU takes two steps in a pass only where that leaves work for every multiprocessor.
TEST_P(Fluid, HandlesALatticeThatFillsACard) {
  if (GetParam() != "cuda") GTEST_SKIP() << "a CPU has no path for it alone";
  expect_verified({"lbm", small_tests_only() ? "n=131 steps=2" : "n=131 steps=5"}, GetParam());
}

TEST_P(Fluid, HandlesRandomCases) {
  const Random random(19);
  for (int i = 0; i < (small_tests_only() ? 1 : 5); ++i) {
    const std::string settings =
        fmt::format("n={} steps={} viscosity={}", 5 + random.below(3 * i, 32), 1 + random.below(3 * i + 1, 7),
                    random.uniform(3 * i + 2, 0.01, 0.5));
    expect_verified({"lbm", settings, {}, random.bits(-i)}, GetParam());
  }
}

TEST_P(Fluid, StaysWithinTheToleranceOverLongRuns) {
  if (small_tests_only()) GTEST_SKIP() << "too many launches";
  for (const char* settings : {"n=5 steps=500 viscosity=0.01", "n=4 steps=500 viscosity=0.5"}) {
    expect_verified({"lbm", settings}, GetParam());
  }
}

// A slow Taylor-Green vortex of wave number k decays as exp(-3 viscosity k^2 t). The rate is taken between
// two times, since a start from equilibrium is not quite on that curve.
TEST_P(Fluid, VortexDecaysAtTheRateOfItsViscosity) {
  if (small_tests_only()) GTEST_SKIP() << "too large";
  constexpr Index kN = 24;
  constexpr Index kEarly = 10;
  constexpr Index kLate = 26;
  const double k = 2 * std::numbers::pi / kN;
  for (const double viscosity : {0.08, 0.16}) {
    const auto amplitudes = [&](Index steps) {
      std::vector<double> of_each_run;
      expect_verified(
          {"lbm", fmt::format("n={} steps={} viscosity={}", kN, steps, viscosity)}, GetParam(),
          [&](const NamedViews& views) { of_each_run.push_back(vortex_amplitude(evolved(views), kN)); });
      return of_each_run;
    };
    const std::vector<double> early = amplitudes(kEarly);
    const std::vector<double> late = amplitudes(kLate);
    ASSERT_FALSE(early.empty());
    ASSERT_EQ(early.size(), late.size());
    for (std::size_t i = 0; i < early.size(); ++i) {
      EXPECT_NEAR(std::log(early[i] / late[i]) / (3 * k * k * (kLate - kEarly)), viscosity, 0.02 * viscosity);
    }
  }
}

TEST(LbmVerifier, RejectsNearMisses) {
  constexpr Index kN = 20;
  const auto passes = [](void (*damage)(std::span<float>)) {
    return verify_damaged({"lbm", "n=20 steps=3"}, [&](const NamedViews& views) { damage(evolved(views)); })
        .passed();
  };
  EXPECT_TRUE(passes([](std::span<float>) {}));
  EXPECT_FALSE(passes([](std::span<float> f) { f[12345] = NAN; }));
  EXPECT_FALSE(passes([](std::span<float> f) { f.back() = 0; }));
  EXPECT_FALSE(passes([](std::span<float> f) { f[54321] *= 1.5f; })) << "one value, by its mass";
  EXPECT_FALSE(passes([](std::span<float> f) {
    for (float& value : f.subspan(777 * kN, kN)) value *= 1.00002f;
  })) << "one row, slightly";
  EXPECT_FALSE(passes([](std::span<float> f) {
    const auto row = f.subspan(4321 * kN, kN);
    std::ranges::rotate(row, row.begin() + 1);
  })) << "one row that streamed too far, which conserves everything";
}

TEST(LbmVerifier, RejectsAnotherViscosityOrNumberOfSteps) {
  for (const char* other : {"n=20 steps=9", "n=20 steps=10 viscosity=0.0505"}) {
    std::vector<float> answer;
    verify_damaged({"lbm", other}, [&](const NamedViews& views) {
      answer.assign(evolved(views).begin(), evolved(views).end());
    });
    const auto replace = [&](const NamedViews& views) { std::ranges::copy(answer, evolved(views).begin()); };
    EXPECT_FALSE(verify_damaged({"lbm", "n=20 steps=10"}, replace).passed()) << other;
  }
}

}  // namespace
}  // namespace fairspeed::test
