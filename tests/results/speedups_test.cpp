#include "common/judge/ladder.hpp"
#include "common/judge/means.hpp"
#include "tests/results/made_up.hpp"

namespace fairspeed::test {
namespace {

using testing::ElementsAre;
using Speedups = MadeUp;

TEST_F(Speedups, OneForEachDeviceAndTransferMode) {
  add("opencl/tuned", Tier::tuned, 0.04);
  analyse(results);
  ASSERT_EQ(analysed().speedups.size(), 4);
  EXPECT_DOUBLE_EQ(speedup().ratio, 20);
  EXPECT_DOUBLE_EQ(speedup(kPinned).ratio, 5);
  EXPECT_DOUBLE_EQ(speedup(kPageable).ratio, 2);
  EXPECT_EQ(speedup().cpu, "cpu/tuned");
  EXPECT_EQ(speedup().cpu_threads, 16);
  EXPECT_EQ(speedup().verdict, Verdict::gpu);
  EXPECT_TRUE(speedup().qualified);
  EXPECT_EQ(results.speedups[3].device, "opencl");
  EXPECT_EQ(results.speedups[3].verdict, Verdict::cpu);
}

TEST_F(Speedups, ATieOrNoIntervalIsUndecided) {
  row("cuda/tuned").seconds = samples_around(0.02);
  std::ranges::reverse(row("cuda/tuned").seconds);
  row("cuda/tuned", kPinned).seconds.resize(3);
  EXPECT_EQ(speedup().verdict, Verdict::undecided);
  EXPECT_EQ(speedup(kPinned).verdict, Verdict::undecided);
  EXPECT_FALSE(speedup(kPinned).low);
}

TEST_F(Speedups, TheBestRowIsTheFastestWhateverThePilotThought) {
  row("cpu/tuned").pilot_seconds = {0.019};
  add("cpu/mkl", Tier::library, 0.025).pilot_seconds = {0.018};
  EXPECT_EQ(speedup().cpu, "cpu/tuned");
  EXPECT_THAT(speedup().ties, ElementsAre());
}

TEST_F(Speedups, AmongTiesThePilotChoosesSoThatNoiseFlattersNoSide) {
  row("cpu/tuned").pilot_seconds = {0.019};
  add("cpu/mkl", Tier::library, 0.02002).pilot_seconds = {0.018};
  EXPECT_EQ(speedup().cpu, "cpu/mkl");
  EXPECT_DOUBLE_EQ(speedup().ratio, 20.02);
  EXPECT_THAT(speedup().ties, ElementsAre("cpu/tuned"));
}

TEST_F(Speedups, OtherArithmeticNeverSetsOne) {
  add("cuda/tf32", Tier::library, 1e-4).arithmetic = "tf32";
  EXPECT_EQ(speedup().gpu, "cuda/tuned");
  EXPECT_FALSE(row("cuda/tf32").roof_share);
  EXPECT_TRUE(row("cuda/tf32").rate);
  remove("cuda/tuned");
  EXPECT_TRUE(analysed().speedups.empty());
}

TEST_F(Speedups, AFailedRowHasNoTimeAndSetsNone) {
  add_untimed("cuda/wrong", Status::wrong, "");
  EXPECT_EQ(speedup().gpu, "cuda/tuned");
  EXPECT_FALSE(row("cuda/wrong").median_seconds);
  EXPECT_FALSE(row("cuda/wrong").rate);
}

TEST_F(Speedups, SlicedAndOnceRunRowsOnlyStandIn) {
  add("cpu/sliced", Tier::tuned, 0.005).sliced = true;
  add("cpu/once", Tier::library, 0.006).ran_once = true;
  EXPECT_EQ(speedup().cpu, "cpu/tuned");
  remove("cpu/t");
  remove("cpu/naive");
  EXPECT_EQ(speedup().cpu, "cpu/sliced");
  EXPECT_FALSE(speedup().qualified);
}

TEST_F(Speedups, QualifiedNeedsAVerifiedTunedOrLibraryRowOnEachSide) {
  row("cpu/threaded").seconds = samples_around(0.015);
  EXPECT_EQ(speedup().cpu, "cpu/threaded");
  EXPECT_TRUE(speedup().qualified);
  row("cuda/tuned").tier = Tier::step;
  row("cuda/tuned", kPinned).verified = false;
  EXPECT_FALSE(speedup().qualified);
  EXPECT_FALSE(speedup(kPinned).qualified);
  EXPECT_TRUE(speedup(kPageable).qualified);
  remove("cpu/tuned");
  EXPECT_FALSE(speedup(kPageable).qualified);
}

TEST_F(Speedups, RatesHoldWorkPastTwoToThe32) {
  row("cpu/naive").work.items = 0x1p40;
  row("cpu/naive").rate_of = RateOf::items;
  analyse(results);
  EXPECT_DOUBLE_EQ(row("cpu/naive").rate.value(), 0x1p40 / 1.6);
  EXPECT_DOUBLE_EQ(row("cuda/tuned").rate.value(), 1e13);
}

TEST_F(Speedups, TheRoofShareIsOfTheNearerRoof) {
  row("cpu/threaded").work.bytes = 4e9;
  row("cpu/naive").work = {.items = 1, .bytes = 1.6e9};
  row("cpu/naive").arithmetic = "u32";
  analyse(results);
  EXPECT_DOUBLE_EQ(row("cpu/tuned").roof_share.value(), 0.5);
  EXPECT_DOUBLE_EQ(row("cpu/threaded").roof_share.value(), 0.25);
  EXPECT_DOUBLE_EQ(row("cpu/naive").roof_share.value(), 0.01);
  EXPECT_FALSE(row("cuda/tuned", kPinned).roof_share);
}

TEST_F(Speedups, CasesStayApartInALargeFile) {
  for (int n = 1; n <= 1700; ++n) add_case("sort", n, n);
  ASSERT_EQ(analysed().speedups.size(), 3 * 1701);
  EXPECT_DOUBLE_EQ(results.speedups.back().ratio, 2 * 1700);
}

class Ladders : public MadeUp {
 protected:
  Ladder ladder() { return ladders(analysed()).at(0); }
};

TEST_F(Ladders, FactorsMultiplyOut) {
  row("cpu/threaded").seconds = samples_around(0.137);
  row("cpu/tuned").pilot_seconds = {0.03};
  add("cuda/library", Tier::library, 0.0033, kPinned);
  const Ladder found = ladder();
  EXPECT_DOUBLE_EQ(found.naive.value().factor, 1600);
  EXPECT_DOUBLE_EQ(found.cores.value().factor, 1.6 / 0.137);
  EXPECT_DOUBLE_EQ(found.cores->factor * found.tuning.value().factor * found.resident.value().ratio, 1600);
  EXPECT_DOUBLE_EQ(found.copies.value().factor * found.included.at(0).ratio, 20);
  EXPECT_EQ(found.included.at(1).transfer, kPageable);
}

TEST_F(Ladders, MissingRowsLeaveRungsEmpty) {
  remove("cpu/threaded");
  EXPECT_FALSE(ladder().cores || ladder().tuning);
  EXPECT_DOUBLE_EQ(ladder().cpu_gain.value().factor, 80);
  remove("cpu/naive");
  EXPECT_FALSE(ladder().naive || ladder().cpu_gain);
  row("cuda/tuned", kPinned).status = Status::crashed;
  EXPECT_DOUBLE_EQ(ladder().copies.value().factor, 10);
  remove("cpu/");
  EXPECT_FALSE(ladder().resident || ladder().copies || ladder().first_call);
}

TEST_F(Ladders, ASweepUsesTheThreadsOfTheBestRow) {
  add("cpu/threaded", Tier::threaded, 0.2).threads = 8;
  add("cpu/tuned", Tier::tuned, 0.016).threads = 8;
  EXPECT_EQ(ladder().threads, 8);
  EXPECT_DOUBLE_EQ(ladder().cores.value().factor, 8);
  EXPECT_DOUBLE_EQ(ladder().tuning.value().factor, 12.5);
}

TEST_F(Ladders, RungsSayWhichRowsTheyCameFrom) {
  row("cpu/naive").sliced = true;
  row("cpu/threaded").ran_once = true;
  const Ladder found = ladder();
  EXPECT_TRUE(found.naive.value().sliced && !found.naive->ran_once);
  EXPECT_TRUE(found.cores.value().sliced && found.cores->ran_once);
  EXPECT_TRUE(!found.tuning.value().sliced && found.tuning->ran_once);
}

TEST_F(Ladders, TheFirstCallPicksEachSideByItsTotal) {
  row("cpu/tuned").setup_seconds = 5;
  row("cuda/tuned", kPageable).setup_seconds = 0.04;
  row("cuda/tuned", kPageable).constant_upload_seconds = 0.03;
  EXPECT_EQ(ladder().first_call_cpu, "cpu/threaded");
  EXPECT_DOUBLE_EQ(ladder().first_call.value().factor, 2);
}

using GeometricMeans = MadeUp;

TEST_F(GeometricMeans, WorkloadsWeighEqually) {
  add_case("sort", 1, 2);
  add_case("sort", 2, 8);
  const Means means = geometric_means(analysed(), "cuda");
  EXPECT_THAT(means.workloads, ElementsAre("gemm", "sort"));
  EXPECT_NEAR(means.by_transfer.at("resident"), 40, 1e-9);
  EXPECT_NEAR(means.by_transfer.at("pinned"), 10, 1e-9);
  EXPECT_NEAR(means.naive.value().factor, 3200, 1e-9);
}

TEST_F(GeometricMeans, EveryModeHasTheSameCasesAndTheRestAreNamed) {
  add_case("fft", 1, 100);
  results.measurements.pop_back();
  add_case("sort", 1, 100);
  results.measurements.back().tier = Tier::naive;
  const Means means = geometric_means(analysed(), "cuda");
  EXPECT_NEAR(means.by_transfer.at("resident"), 20, 1e-9);
  ASSERT_EQ(means.left_out.size(), 2);
  EXPECT_EQ(means.left_out[0].workload + ": " + means.left_out[0].reason, "fft: no pageable speedup");
  EXPECT_EQ(means.left_out[1].workload + ": " + means.left_out[1].reason, "sort: unqualified");
}

TEST_F(GeometricMeans, ThereAreNoneOfNothing) {
  remove("cpu/tuned");
  EXPECT_TRUE(geometric_means(analysed(), "cuda").by_transfer.empty());
  EXPECT_EQ(geometric_means(results, "opencl").cases, 0);
}

}  // namespace
}  // namespace fairspeed::test
