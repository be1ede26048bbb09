#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>

#include "cpu/montecarlo/growth.hpp"
#include "tests/support/contenders.hpp"
#include "workloads/montecarlo/kernels/path.hpp"

namespace fairspeed::test {
namespace {

using montecarlo::Words;
using testing::HasSubstr;

std::span<float> sums_of(const NamedViews& views, const std::string& name) {
  return Array<float>(views.at(name)).span();
}

TestCase sized(Index paths, Index steps) {
  return {"montecarlo", "paths=" + std::to_string(paths) + " steps=" + std::to_string(steps)};
}

class Pricers : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { FAIRSPEED_SKIP_WITHOUT(GetParam()); }
};

INSTANTIATE_TEST_SUITE_P(CpuMonteCarlo, Pricers, testing::Values("cpu"));
INSTANTIATE_TEST_SUITE_P(CudaMonteCarlo, Pricers, testing::Values("cuda"));

TEST_P(Pricers, HandlePathsAroundVectorsAndBlocks) {
  for (const Index paths : {1, 2, 17, 129, 257, 1023, 1024, 1025, 3001}) {
    expect_verified(sized(paths, 8), GetParam());
  }
}

TEST_P(Pricers, HandleStepsAroundGroups) {
  for (const Index steps : {1, 2, 3, 4, 5, 7, 13, 64, 1001}) expect_verified(sized(301, steps), GetParam());
}

TEST_P(Pricers, HandleSingleLongPaths) {
  TestCase longest = sized(1, 1 << 14);
  for (; longest.seed <= (small_tests_only() ? 1 : 5); ++longest.seed) expect_verified(longest, GetParam());
}

TEST_P(Pricers, FindTheKnownPrices) {
  if (small_tests_only()) GTEST_SKIP() << "a large case";
  constexpr Index kPaths = 100'003;
  expect_verified(sized(kPaths, 12), GetParam(), [](const NamedViews& views) {
    const auto price = [&](const std::string& name) {
      const auto sums = sums_of(views, name);
      return std::exp(-montecarlo::kRate) * std::accumulate(sums.begin(), sums.end(), 0.0) / kPaths;
    };
    // Four standard errors around Black and Scholes's price, and around that of a call on monthly fixings.
    EXPECT_NEAR(price("european"), 10.4506, 0.19);
    EXPECT_NEAR(price("asian"), 6.156, 0.11);
  });
}

TEST(MonteCarlo, PhiloxGivesItsPublishedAnswers) {
  EXPECT_EQ(montecarlo::philox({}, {}), (Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(montecarlo::philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, {0xa4093822, 0x299f31d0}),
            (Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST(MonteCarlo, TheExtremeWordsGiveFiniteDraws) {
  const auto z = montecarlo::normals({0, 0, 0xffffffff, 0xffffffff});
  EXPECT_NEAR(z[0], 0, 1e-6);
  EXPECT_NEAR(z[1], std::sqrt(66 * std::numbers::ln2), 1e-5);
  EXPECT_NEAR(z[2], 0, 1e-4);
  EXPECT_NEAR(z[3], 0, 1e-4);
}

TEST(MonteCarlo, TheCpusSeriesIsTheExponentialOfAStep) {
  for (Index steps = 1; steps <= 1 << 14; steps += 1 + steps / 16) {
    const montecarlo::Growth growth({.steps = steps});
    const auto error = [&](double deviations) {
      const double draw = deviations / std::sqrt(2 * std::numbers::ln2);
      double gain = 0;
      for (const float term : growth.series) gain = (gain + term) * draw;
      const double exact = std::exp(montecarlo::kVolatility * deviations / std::sqrt(steps));
      return std::abs(1 + gain - exact) / std::max(exact, 1.0);
    };
    for (const double sign : {-1, 1}) {
      EXPECT_LT(error(sign * 3), 0x1p-22) << steps;
      EXPECT_LT(error(sign * std::sqrt(66 * std::numbers::ln2)), 0x1p-18) << steps;
    }
  }
}

TEST(MonteCarlo, RejectsASumThatIsOffByAFractionOfOnePayoff) {
  for (const std::string name : {"european", "asian"}) {
    const Check check =
        verify_damaged(sized(5000, 64), [&](const auto& views) { sums_of(views, name)[2] += 0.5f; });
    EXPECT_FALSE(check.passed());
    EXPECT_THAT(check.detail, HasSubstr(name + "[2]"));
  }
}

TEST(MonteCarlo, RejectsAnyOneBlockThatStandsOut) {
  for (const Index block : {40, 41, 42}) {
    for (const float factor : {0.0f, 2.0f, NAN}) {
      const auto damage = [&](const NamedViews& views) { sums_of(views, "asian")[block] *= factor; };
      EXPECT_THAT(
          verify_damaged(sized(131'000, 1), damage),
          testing::AllOf(testing::Property(&Check::passed, false),
                         testing::Field(&Check::detail, HasSubstr("[" + std::to_string(block) + "]"))));
    }
  }
}

TEST(MonteCarlo, RejectsAPriceFarFromBlackScholes) {
  const Check check = verify_damaged(sized(131'000, 1), [](const NamedViews& views) {
    for (float& sum : sums_of(views, "european")) sum *= 1.05f;
  });
  EXPECT_FALSE(check.passed());
  EXPECT_THAT(check.detail, HasSubstr("Black-Scholes gives 10.4506"));
}

TEST(MonteCarlo, RejectsBlocksInTheWrongOrder) {
  const Check check = verify_damaged(sized(2048, 4), [](const NamedViews& views) {
    std::swap(sums_of(views, "european")[0], sums_of(views, "european")[1]);
  });
  EXPECT_FALSE(check.passed());
}

TEST(MonteCarlo, RefusesMorePathsThanACounterHolds) {
  EXPECT_THAT(refusal({"montecarlo", "paths=2^33"}), HasSubstr("1 to 2^32"));
}

}  // namespace
}  // namespace fairspeed::test
