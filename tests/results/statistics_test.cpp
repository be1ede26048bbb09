#include "common/stats/statistics.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <vector>

#include "common/core/random.hpp"
#include "common/stats/ratio.hpp"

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
    constexpr int kTrials = 3000;
    const auto [processes, rounds, spread] = GetParam();
    int undecided = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      const Timings a(Random(2 * trial), processes, rounds, spread);
      const Timings b(Random(2 * trial + 1), processes, rounds, spread);
      const Ratio ratio = ratio_of(a.samples(), b.samples());
      EXPECT_TRUE(contains(ratio, ratio.value));
      EXPECT_EQ(ratio.processes, processes);
      undecided += contains(ratio, 1);
    }
    return static_cast<double>(undecided) / kTrials;
  }
};

TEST_P(AgainstItself, IsUndecidedAtLeast93TimesIn100) {
  EXPECT_GE(undecided_share([](Samples a, Samples b) { return ratio_of(a, b); }), 0.93);
}

INSTANTIATE_TEST_SUITE_P(Statistics, AgainstItself,
                         testing::Values(Shape{1, kMinIntervalSamples, 0}, Shape{1, 15, 0}, Shape{1, 60, 0},
                                         Shape{2, 10, 0.1}, Shape{5, 10, 0.1}));

TEST(Statistics, ARealDifferenceIsFound) {
  Timings slow(Random(1), 1, 30);
  for (double& seconds : slow.seconds) seconds *= 1.1;
  const Ratio ratio = ratio_of(slow.samples(), Timings(Random(2), 1, 30).samples());
  EXPECT_GT(ratio.interval.value().low, 1);
  EXPECT_TRUE(contains(ratio, 1.1));
}

/// Around a median of 1, with this correlation between neighbours.
Values correlated(int seed, int rounds, double correlation) {
  Values seconds;
  double level = normal(Random(seed), rounds);
  for (int i = 0; i < rounds; ++i) {
    level = correlation * level + std::sqrt(1 - correlation * correlation) * normal(Random(seed), i);
    seconds.push_back(std::exp(0.05 * level));
  }
  return seconds;
}

TEST(Statistics, IntervalsCoverCorrelatedSeriesAndTheirReruns) {
  const Values steady(200, 1.0);
  int true_ratios = 0;
  int reruns = 0;
  for (int seed = 0; seed < 100; ++seed) {
    const Ratio ratio = repeatable_ratio({correlated(seed, 200, 0.7)}, {steady});
    true_ratios += contains(ratio, 1);
    reruns += contains(ratio, median(correlated(seed + 100, 200, 0.7)));
  }
  EXPECT_GE(true_ratios, 95);
  EXPECT_GE(reruns, 85);
}

TEST(Statistics, AHostThatSlowsAFixedLoopWidensTheInterval) {
  const Values cpu(20, 3.0);
  const Values gpu(20, 1.0);
  EXPECT_FALSE(contains(repeatable_ratio({cpu}, {gpu}), 3.1));
  const Interval interval = repeatable_ratio({cpu}, {gpu}, 1.331).interval.value();
  EXPECT_NEAR(interval.low, 3 / 1.21, 1e-9);
  EXPECT_NEAR(interval.high, 3 * 1.21, 1e-9);
}

/// Of a percentile bootstrap that takes the samples to be independent.
double bootstrap_width(const Values& seconds) {
  Values medians;
  Values resample(seconds.size());
  for (int draw = 0; draw < 200; ++draw) {
    for (Index i = 0; i < std::ssize(seconds); ++i)
      resample[i] = seconds[Random(draw).below(i, std::ssize(seconds))];
    medians.push_back(median(resample));
  }
  return quantile(medians, 0.975) - quantile(medians, 0.025);
}

TEST(Statistics, IndependentSeriesPayLittleForThat) {
  for (const int rounds : {20, 200}) {
    double ours = 0;
    double plain = 0;
    for (int seed = 0; seed < 100; ++seed) {
      const Values seconds = correlated(seed, rounds, 0);
      const Interval interval = repeatable_ratio({seconds}, {Values(rounds, 1.0)}).interval.value();
      ours += interval.high - interval.low;
      plain += bootstrap_width(seconds);
    }
    EXPECT_LT(ours / plain, 1.4) << rounds;
  }
}

TEST(Statistics, DriftOnOneSideIsNotCancelled) {
  Values drifting;
  for (int round = 0; round < 20; ++round) drifting.push_back(1 + 0.01 * round);
  const Interval interval = ratio_of({drifting}, {Values(20, 1.0)}).interval.value();
  EXPECT_LE(interval.low, 1.01);
  EXPECT_GE(interval.high, 1.18);
}

TEST(Statistics, TheSpreadBetweenProcessesIsAStudentInterval) {
  for (const auto& [freedom, from_a_table] : {std::pair{1, 12.706}, {2, 4.303}, {7, 2.365}, {1000, 1.962}}) {
    EXPECT_NEAR(student_quantile(0.95, freedom), from_a_table, 1e-3);
  }
  Values slow(8, std::exp(0.1));
  slow.resize(16, std::exp(-0.1));
  const std::vector counts{8, 8};
  const Interval found = ratio_of({slow, counts}, {Values(16, 1.0), counts}).interval.value();
  EXPECT_NEAR(std::log(found.high / found.low) / 2, 0.4303, 1e-3);
}

TEST(Statistics, TooFewSamplesGiveNoInterval) {
  const Values few(kMinIntervalSamples - 1, 2.0);
  const Values many(100, 1.0);
  EXPECT_EQ(ratio_of({few}, {many}).value, 2);
  EXPECT_FALSE(ratio_of({few}, {many}).interval);
  EXPECT_FALSE(ratio_of({many}, {few}).interval);
}

TEST(Statistics, AHigherConfidenceIsWider) {
  const Timings a(Random(1), 1, 40);
  const Timings b(Random(2), 1, 25);
  const auto at = [&](double confidence) {
    return ratio_of(a.samples(), b.samples(), confidence).interval.value();
  };
  EXPECT_LT(at(0.999).low, at(0.9).low);
  EXPECT_GT(at(0.999).high, at(0.9).high);
}

}  // namespace
}  // namespace fairspeed
