#include <gtest/gtest.h>

#include "common/measure/rounds.hpp"
#include "common/measure/slow_rungs.hpp"
#include "common/stats/ratio.hpp"
#include "common/stats/statistics.hpp"

namespace fairspeed {
namespace {

Measurement piloted(std::vector<double> seconds) {
  return {.contender = "cpu/" + std::to_string(seconds[0]),
          .device = "cpu",
          .transfer = "resident",
          .pilot_seconds = std::move(seconds)};
}

TEST(Rounds, NoiseBuysRoundsUntilTheBudgetEnds) {
  const Measurement steady = piloted({1e-3, 1e-3, 1e-3, 1e-3, 1e-3});
  const Measurement noisy = piloted({0.9e-3, 1.1e-3, 1e-3, 0.85e-3, 1.2e-3});
  const auto rounds = [](const Measurement& row, double budget) {
    return fresh_turns(std::vector<Runner>{{&row, 1e-3}}, budget).at(0);
  };
  EXPECT_GT(rounds(noisy, 10), 2 * rounds(steady, 10));
  EXPECT_EQ(rounds(noisy, 0.0305), 30);
  EXPECT_EQ(rounds(noisy, 0.005), kMinIntervalSamples);
  EXPECT_LT(rounds(noisy, 0.001), kMinIntervalSamples);
}

TEST(Rounds, OnlyCloseRacesProlongThePilot) {
  const Measurement best = piloted({1});
  const Measurement close = piloted({1.2});
  const Measurement far = piloted({5});
  const std::vector<Runner> field{{&best, 1}, {&close, 1.2}, {&far, 5}};
  EXPECT_TRUE(joins_pilot(field[2], field, 0, 2));
  EXPECT_FALSE(joins_pilot(field[2], field, 1, 2));
  EXPECT_TRUE(joins_pilot(field[1], field, 1, 2));
}

TEST(Rounds, ARowStaysInTheRaceUntilItsQuickestCallIsBehind) {
  const Measurement best = piloted({1, 1, 1});
  const Measurement unlucky = piloted({1.6, 0.9, 3});
  const Measurement slower = piloted({1.2, 1.2, 1.2});
  const std::vector<Runner> field{{&best, 0.01}, {&unlucky, 0.01}, {&slower, 0.01}};
  EXPECT_TRUE(is_in_the_race(unlucky, field));
  EXPECT_FALSE(is_in_the_race(slower, field));
}

TEST(Rounds, ASlowRowsTurnsAreSpreadOverAllRounds) {
  for (const int turns : {1, 3, 8, 199, 200}) {
    std::vector<double> taken;
    for (int round = 0; round < 200; ++round) {
      if (takes_turn(round, 200, turns)) taken.push_back(round);
    }
    EXPECT_EQ(std::ssize(taken), turns);
    EXPECT_NEAR(median(taken), 99.5, 1);
  }
}

TEST(Slicing, ACaseWithinTheBudgetStaysWhole) {
  EXPECT_EQ(choose_slice(1'000'000, 4, 2, [](Index items) { return 1e-7 * items; }), 1'000'000);
}

TEST(Slicing, ASliceFitsTheBudgetAndFeedsEveryThread) {
  for (const double per_item : {1e-5, 1e-3, 10.0}) {
    const Index slice = choose_slice(1'000'000, 7, 2, [&](Index items) { return per_item * items; });
    EXPECT_EQ(slice % 7, 0);
    EXPECT_GE(slice * per_item, 0.05);
    EXPECT_TRUE(slice == 14 || slice * per_item <= 0.4) << slice;
  }
}

}  // namespace
}  // namespace fairspeed
