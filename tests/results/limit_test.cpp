#include "common/judge/limit.hpp"

#include <gtest/gtest.h>

namespace fairspeed {
namespace {

class Limits : public testing::Test {
 protected:
  Limits() {
    machine.roofs["cpu"] =
        machine.roofs["cuda"] = {{"f32", 1000}, {kBandwidth, 100},   {kTranscendental, 50}, {kRoot, 25},
                                 {kRandom, 10}, {kRandomCached, 40}, {kLaunch, 100},        {kBarrier, 200}};
    row.device = "cuda";
    row.arithmetic = "f32";
    row.transfer = kResident;
    row.seconds = {1};
  }

  Limit limit() const { return limit_of(row, machine).value_or(Limit{"none"}); }
  std::string name_for(const Work& work) {
    row.work = work;
    return limit().name;
  }

  Machine machine;
  Measurement row;
};

TEST_F(Limits, NameTheNearestRoof) {
  EXPECT_EQ(name_for({.flops = 900, .bytes = 60}), "arithmetic");
  EXPECT_DOUBLE_EQ(limit().shares.at("bandwidth"), 0.6);
  EXPECT_EQ(name_for({.flops = 600, .bytes = 90}), "bandwidth");
  EXPECT_EQ(name_for({.flops = 600, .transcendentals = 20, .roots = 10}), "special-functions");
  EXPECT_EQ(name_for({.barriers = 150}), "latency");
}

TEST_F(Limits, AreUnknownFarBelowOrAboveEveryRoof) {
  EXPECT_EQ(name_for({.flops = 400, .bytes = 40}), kUnknownLimit);
  EXPECT_EQ(name_for({.bytes = 300}), kUnknownLimit);
  machine.roofs.clear();
  EXPECT_EQ(name_for({.flops = 900}), kUnknownLimit);
}

TEST_F(Limits, ChooseTheRandomRoofByTheSizeOfTheTable) {
  EXPECT_EQ(name_for({.random_reads = 8, .random_bytes = 0x1p30}), "random-access");
  EXPECT_EQ(name_for({.random_reads = 8, .random_bytes = 0x1p22}), kUnknownLimit);
  EXPECT_EQ(name_for({.random_reads = 32, .random_bytes = 0x1p22}), "random-access");
  EXPECT_EQ(name_for({.random_reads = 32, .random_bytes = 0x1p10}), kUnknownLimit);
}

TEST_F(Limits, AddSpecialFunctionsToArithmeticOnlyOnACpu) {
  const Work work{.flops = 300, .transcendentals = 20};
  EXPECT_EQ(name_for(work), kUnknownLimit);
  row.device = "cpu";
  EXPECT_EQ(name_for(work), "special-functions");
}

TEST_F(Limits, JudgeOneThreadByItsOwnRoof) {
  machine.roofs["cpu"]["f32/thread"] = 125;
  row.device = "cpu";
  EXPECT_EQ(name_for({.flops = 100}), "arithmetic");
  row.threads = 16;
  EXPECT_EQ(name_for({.flops = 100}), kUnknownLimit);
}

TEST_F(Limits, CountACallsOwnLaunches) {
  row.kernels = {{.name = "first", .launches = 100}, {.name = "second", .launches = 61}};
  EXPECT_EQ(name_for({}), "latency");
  EXPECT_DOUBLE_EQ(limit().shares.at("latency"), 0.81);
}

TEST_F(Limits, BlameTheLinkOnlyWhenCopiesTakeHalfTheTime) {
  row.transfer = kPinned;
  row.phases = {.upload = 0.4, .kernel = 0.4, .download = 0.2};
  EXPECT_EQ(name_for({.flops = 390}), "link");
  row.phases = {.upload = 0.3, .kernel = 0.6, .download = 0.1};
  EXPECT_EQ(name_for({.flops = 390}), "arithmetic");
}

TEST_F(Limits, UseNoRoofsOfAnotherMachineAndNoFailedRow) {
  row.machine = "elsewhere";
  EXPECT_EQ(name_for({.flops = 900}), kUnknownLimit);
  row.status = Status::wrong;
  EXPECT_EQ(limit().name, "none");
}

}  // namespace
}  // namespace fairspeed
