#include "common/stats/statistics.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <vector>

#include "common/core/random.hpp"

namespace fairspeed {
namespace {

using Values = std::vector<double>;

double normal(const Random& random, Index i) {
  return std::sqrt(-2 * std::log(random.uniform(2 * i))) *
         std::cos(2 * std::numbers::pi * random.uniform(2 * i + 1));
}

/// Skewed as timings are: a floor and a long tail. Each process has its own level.
struct Timings {
  Timings(const Random& random, int processes, int rounds, double process_spread = 0)
      : counts(processes, rounds) {
    for (int process = 0; process < processes; ++process) {
      const double level = std::exp(process_spread * normal(random.stream(0), process));
      for (int i = 0; i < rounds; ++i) {
        seconds.push_back(level * (1 + 0.03 * std::exp(normal(random.stream(process + 1), i))));
      }
    }
  }
  Samples samples() const { return {seconds, counts}; }

  Values seconds;
  std::vector<int> counts;
};

bool contains(const Ratio& ratio, double value) {
  return ratio.interval.value().low <= value && value <= ratio.interval->high;
}

TEST(Statistics, Median) {
  EXPECT_EQ(median(Values{5, 1, 3}), 3);
  EXPECT_EQ(median(Values{4, 1, 100, 2}), 3);
  EXPECT_EQ(median(Values{1e308, 1e308}), 1e308);
  EXPECT_TRUE(std::isnan(median({})));
}

TEST(Statistics, GeometricMeanDoesNotOverflow) {
  EXPECT_DOUBLE_EQ(geometric_mean(Values{2, 8}), 4);
  EXPECT_NEAR(geometric_mean(Values(10, 1e200)) / 1e200, 1, 1e-12);
}

TEST(Statistics, RoundsNeededGiveTheWidthAskedFor) {
  const auto draw = [](std::uint64_t seed, int count) {
    Values values;
    for (int i = 0; i < count; ++i) values.push_back(1 + 0.05 * normal(Random(seed), i));
    return values;
  };
  const int rounds = rounds_needed(draw(0, 2000), 0.02);
  int within = 0;
  for (int trial = 1; trial <= 1000; ++trial) within += std::abs(median(draw(trial, rounds)) - 1) < 0.02;
  EXPECT_NEAR(within, 950, 25);
}

TEST(Statistics, RoundsNeededIgnoreAnOutlierAndAreAtLeastOne) {
  EXPECT_EQ(rounds_needed(Values{1, 1.01, 0.99, 1.02, 50}, 0.02),
            rounds_needed(Values{1, 1.01, 0.99, 1.02, 1.03}, 0.02));
  EXPECT_EQ(rounds_needed(Values{2, 2, 2}, 0.02), 1);
  EXPECT_EQ(rounds_needed({}, 0.02), 1);
  EXPECT_GT(rounds_needed(Values{1, 2, 3}, 1e-30), 1'000'000);
}

struct Shape {
  int processes;
  int rounds;
  double process_spread;
};

class AgainstItself : public testing::TestWithParam<Shape> {
 protected:
  static double undecided_share(const auto& ratio_of) {
    constexpr int kTrials = 300;
    const auto [processes, rounds, spread] = GetParam();
    int undecided = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      const Timings a(Random(2 * trial), processes, rounds, spread);
      const Timings b(Random(2 * trial + 1), processes, rounds, spread);
      const Ratio ratio = ratio_of(a.samples(), b.samples(), trial);
      EXPECT_TRUE(contains(ratio, ratio.value));
      EXPECT_EQ(ratio.processes, processes);
      undecided += contains(ratio, 1);
    }
    return static_cast<double>(undecided) / kTrials;
  }
};

TEST_P(AgainstItself, PairedIsUndecidedAbout95TimesIn100) {
  const double share = undecided_share(paired_ratio);
  EXPECT_GE(share, 0.925);
  EXPECT_LE(share, 0.99);
}

TEST_P(AgainstItself, UnpairedIsUndecidedAbout95TimesIn100) {
  const double share =
      undecided_share([](Samples a, Samples b, int seed) { return unpaired_ratio(a, b, 0.95, seed); });
  EXPECT_GE(share, 0.925);
  EXPECT_LE(share, 0.99);
}

INSTANTIATE_TEST_SUITE_P(Statistics, AgainstItself,
                         testing::Values(Shape{1, kMinIntervalSamples, 0}, Shape{1, 15, 0}, Shape{1, 60, 0},
                                         Shape{2, 10, 0.1}, Shape{5, 10, 0.1}));

TEST(Statistics, ARealDifferenceIsFound) {
  Timings slow(Random(1), 1, 30);
  for (double& seconds : slow.seconds) seconds *= 1.1;
  const Ratio ratio = paired_ratio(slow.samples(), Timings(Random(2), 1, 30).samples(), 1);
  EXPECT_GT(ratio.interval.value().low, 1);
  EXPECT_TRUE(contains(ratio, 1.1));
}

TEST(Statistics, PairingCancelsDriftThatHitsBothSides) {
  Values slow;
  Values fast;
  for (int round = 0; round < 20; ++round) {
    fast.push_back(1 + 0.1 * round);
    slow.push_back(2 * fast.back());
  }
  const Interval paired = paired_ratio({slow}, {fast}, 1).interval.value();
  EXPECT_EQ(paired.low, 2);
  EXPECT_EQ(paired.high, 2);
  EXPECT_GT(unpaired_ratio({slow}, {fast}, 0.95, 1).interval.value().high, 2.2);
}

TEST(Statistics, RoundsPairWithinEachProcessOverTheCommonPrefix) {
  const Values slow{2, 4, 6, 8, 20, 40, 60, 80};
  const Values fast{1, 2, 3, 4, 7, 10, 20, 30, 40};
  const Ratio ratio = paired_ratio({slow, std::vector{4, 4}}, {fast, std::vector{5, 4}}, 1);
  EXPECT_EQ(ratio.value, 2);
  EXPECT_NEAR(ratio.interval.value().low, 2, 1e-12);
  EXPECT_NEAR(ratio.interval->high, 2, 1e-12);
}

TEST(Statistics, TheIntervalHoldsTheRatioWhenOneSideHasMoreRounds) {
  Values longer(8, 1.0);
  longer.resize(30, 0.5);
  const Ratio ratio = paired_ratio({Values(8, 1.0)}, {longer}, 1);
  EXPECT_EQ(ratio.value, 2);
  EXPECT_TRUE(contains(ratio, 2) && contains(ratio, 1));
}

TEST(Statistics, TheSpreadBetweenProcessesIsAStudentInterval) {
  // Quantiles from a table of Student's t; the logs below have a standard error of 0.1 / (k - 1).
  for (const auto& [processes, quantile] :
       {std::pair{2, 12.706}, {3, 4.303}, {4, 3.182}, {5, 2.776}, {8, 2.365}}) {
    Values slow(8, std::exp(0.1 * processes / (processes - 1)));
    slow.resize(8 * static_cast<std::size_t>(processes), 1.0);
    const std::vector<int> counts(processes, 8);
    const Interval found =
        paired_ratio({slow, counts}, {Values(slow.size(), 1.0), counts}, 1).interval.value();
    EXPECT_NEAR(std::log(found.high / found.low) / 2 / (0.1 / (processes - 1)), quantile, 1e-3) << processes;
  }
}

TEST(Statistics, TooFewSamplesGiveNoInterval) {
  const Values few(kMinIntervalSamples - 1, 2.0);
  const Values many(100, 1.0);
  EXPECT_EQ(paired_ratio({few}, {many}, 1).value, 2);
  EXPECT_FALSE(paired_ratio({few}, {many}, 1).interval);
  EXPECT_FALSE(unpaired_ratio({many}, {few}, 0.95, 1).interval);
}

TEST(Statistics, AHigherConfidenceIsWiderAndASeedRepeats) {
  const Timings a(Random(1), 1, 40);
  const Timings b(Random(2), 1, 25);
  const auto at = [&](double confidence) {
    return unpaired_ratio(a.samples(), b.samples(), confidence, 7).interval.value();
  };
  EXPECT_LT(at(0.999).low, at(0.9).low);
  EXPECT_GT(at(0.999).high, at(0.9).high);
  EXPECT_EQ(at(0.9).low, at(0.9).low);
}

}  // namespace
}  // namespace fairspeed
