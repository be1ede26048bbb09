#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <vector>

#include "common/core/random.hpp"
#include "tests/support/contenders.hpp"
#include "tests/workloads/gjk/shapes.hpp"

namespace fairspeed::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// What must hold on every device.
class GjkContenders : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { FAIRSPEED_SKIP_WITHOUT(GetParam()); }

  static void expect_size(Index pairs, Index vertices, std::uint64_t seed = 1) {
    expect_verified({"gjk", fmt::format("pairs={} vertices={} hulls=37", pairs, vertices), {}, seed},
                    GetParam());
  }

  /// `expected` has a distance for each pair of meshes.
  static void expect_distances(const std::vector<Mesh>& meshes, const std::vector<float>& expected,
                               double unit = 1) {
    expect_verified(Files().case_of(meshes), GetParam(), [&](const NamedViews& views) {
      const auto distance = floats_of(views, "distance");
      ASSERT_EQ(distance.size(), expected.size());
      for (std::size_t i = 0; i < expected.size(); ++i) {
        EXPECT_NEAR(distance[i] / unit, expected[i], expected[i] == 0 ? 0 : 2e-6) << "pair " << i;
      }
    });
  }
};

INSTANTIATE_TEST_SUITE_P(Cpu, GjkContenders, testing::Values("cpu"));
INSTANTIATE_TEST_SUITE_P(Cuda, GjkContenders, testing::Values("cuda"));
INSTANTIATE_TEST_SUITE_P(Opencl, GjkContenders, testing::Values("opencl"));

TEST_P(GjkContenders, HandleSizesAroundVectorsAndTeams) {
  for (const Index vertices : {1, 2, 3, 4, 16, 17, 32, 33, 64, 65, 129, 257, 512, 513, 1031}) {
    expect_size(67, vertices);
  }
  for (const Index pairs : {1, 3, 16, 17, 1025}) expect_size(pairs, 23);
  for (const Index pairs : {1, 15, 16, 17, 1025}) expect_size(pairs, 50);
  for (const Index pairs : {129, 250, 777}) expect_size(pairs, 128), expect_size(pairs, 129);
}

TEST_P(GjkContenders, HandleRandomSizes) {
  const Random random(1988);
  for (Index i = 0; i < (small_tests_only() ? 2 : 6); ++i) {
    expect_size(1 + random.below(2 * i, 3000), 1 + random.below(2 * i + 1, 100), i);
  }
}

TEST_P(GjkContenders, HandleIdenticalTouchingAndNestedHulls) {
  const Mesh unit = cube({0, 0, 0});
  expect_distances({unit, unit, cube({0.25, 0.5, 0.125}, 0.25)}, {0, 0, 0});
  expect_distances({unit, cube({1, 0, 0}), cube({1, 1, 0}), cube({1, 1, 1})}, {0, 0, 0, 0, 0, 0});
  expect_distances({cone(100), cone(100), {{0, 0, 1}}}, {0, 0, 0});
}

TEST_P(GjkContenders, HandleParallelFacesAndNarrowGaps) {
  expect_distances({cube({0, 0, 0}), cube({3, 0.25, 0.5}), cube({0.5, 0.25, 1.001})}, {2, 0.001, 1.5});
  expect_distances({cone(700), box({-0.25, 0, -0.5}, {0.5, 0.25, -0.125}), {{0, 0, 3}}}, {0.125, 2, 3.125});
}

TEST_P(GjkContenders, HandleCoplanarHulls) {
  expect_distances({box({0, 0, 0}, {1, 1, 0}), box({0.5, 0.25, 0}, {2, 2, 0}), box({2.5, 3, 0}, {3, 4, 0})},
                   {0, 2.5, std::sqrt(1.25f)});
}

TEST_P(GjkContenders, HandleSegmentsAndPoints) {
  const Mesh segment{{0, 0, 0}, {0.5, 0.5, 0.5}, {1, 1, 1}};
  expect_distances({segment, {{0.75, 0.75, 0.75}, {2, 2, 2}}, {{3, 3, 3}, {4, 4, 4}}},
                   {0, std::sqrt(12.f), std::sqrt(3.f)});
  expect_distances({{{0, 0, 0}, {2, 0, 0}}, {{1, 2, 0}, {5, 2, 0}}, {{1, -1, 0}, {1, 1, 0}}}, {2, 0, 1});
  expect_distances({{{0, 0, 0}}, {{0, 0, 0}}, {{0, 3, 4}}}, {0, 5, 5});
}

TEST_P(GjkContenders, HandleAnyScaleAndPlace) {
  for (const double unit : {1e-30, 1e-8, 1e8, 1e30}) {
    const std::vector meshes{cube({0, 0, 0}, unit), cube({2 * unit, 0, 0}, unit)};
    expect_distances(meshes, {1}, unit);
    expect_verified(Files().case_of(meshes, "pairs=100"), GetParam());
  }
  expect_distances({cube({0, 0, 0}, 1e-300), cube({2e-300, 0, 0}, 1e-300)}, {0});
  expect_distances({cube({1e9, 0, 0}), cube({1e9 + 1.25, 0, 0.5})}, {0.25});
}

TEST_P(GjkContenders, HandleSliversInRandomPoses) {
  expect_verified(Files().case_of(slivers(), small_tests_only() ? "pairs=200" : "pairs=4000"), GetParam());
}

TEST_P(GjkContenders, HandleSliversOfMiddlingSize) {
  std::vector<Mesh> meshes = slivers();
  meshes.front() = cone(60);
  expect_verified(Files().case_of(meshes, small_tests_only() ? "pairs=200" : "pairs=4000"), GetParam());
}

TEST_P(GjkContenders, HandleAnAssemblyOfNearlyFlushFaces) {
  std::vector<Mesh> meshes = assembly(small_tests_only() ? 40 : 150, 1e-4);
  expect_verified(Files().case_of(meshes), GetParam());
  // The largest mesh chooses the kernel.
  meshes.push_back(cone(60));
  expect_verified(Files().case_of(meshes), GetParam());
}

TEST(GjkInputs, AboutAQuarterOfThePairsOverlap) {
  const Check check = verify_damaged({"gjk", "pairs=4000"}, [](const NamedViews& views) {
    EXPECT_NEAR(std::ranges::count(floats_of(views, "distance"), 0.f), 1000, 120);
  });
  EXPECT_TRUE(check.passed());
}

TEST(GjkInputs, LargeMeshesGetFewerPairsUnlessTheUserChose) {
  const Files files;
  const Workload& gjk = registry().workload("gjk");
  const auto paths = files.case_of({cone(255), cube({0, 0, 0})}).files;
  const Params preset = gjk.parse("pairs=1000 vertices=64");
  EXPECT_EQ(gjk.make_case({preset, {}, paths})->slice_items(), 250);
  EXPECT_EQ(gjk.make_case({preset, gjk.parse("pairs=1000"), paths})->slice_items(), 1000);
}

TEST(GjkInputs, RefusalsNameTheCause) {
  const Files files;
  const Mesh unit = cube({0, 0, 0});
  EXPECT_THAT(refusal({"gjk", "poses=none"}), HasSubstr("two or more"));
  EXPECT_THAT(refusal(files.case_of({unit})), HasSubstr("two or more"));
  EXPECT_THAT(refusal(files.case_of({unit, unit}, "poses=none pairs=5")), HasSubstr("contradicts"));
  EXPECT_THAT(refusal(files.case_of({unit}, "vertices=9")), HasSubstr("contradicts"));
  EXPECT_THAT(refusal(files.case_of({unit, {{0, -1e39, 0}}})),
              AllOf(HasSubstr("hull1.obj"), HasSubstr("-1e+39")));
  EXPECT_THAT(refusal(files.case_of({unit, {}})), AllOf(HasSubstr("hull1.obj"), HasSubstr("no vertices")));
}

/// What the verifier finds in an answer for the unit cube and a copy of it at x = `second_x`; empty if
/// nothing.
std::string fault_in(double second_x, float distance, const std::array<float, 6>& witness) {
  const Check check = verify_damaged(Files().case_of({cube({0, 0, 0}), cube({second_x, 0, 0})}),
                                     [&](const NamedViews& views) {
                                       floats_of(views, "distance")[0] = distance;
                                       std::ranges::copy(witness, floats_of(views, "witness").begin());
                                     });
  return check.passed() ? "" : check.detail;
}

TEST(GjkVerifier, AcceptsAnyRightWitnesses) {
  EXPECT_EQ(fault_in(2, 1, {1, 0.3, 0.9, 2, 0.3, 0.9}), "");
  EXPECT_EQ(fault_in(0.5, 0, {0.7, 0.1, 1, 0.7, 0.1, 1}), "");
}

TEST(GjkVerifier, RejectsNearMisses) {
  EXPECT_THAT(fault_in(2, 1.001, {1, 0, 0, 2, 0, 0}), HasSubstr("distance[0] is 1.001"));
  EXPECT_THAT(fault_in(2, 0.999, {1, 0, 0, 2, 0, 0}), HasSubstr("not that far apart"));
  EXPECT_THAT(fault_in(2, 0.999, {1.001, 0, 0, 2, 0, 0}), HasSubstr("first witness is outside"));
  EXPECT_THAT(fault_in(2, 0.999, {1, 0, 0, 1.999, 0, 0}), HasSubstr("second witness is outside"));
  EXPECT_THAT(fault_in(2, 1, {1, 1.001, 0, 2, 1.001, 0}), HasSubstr("outside"));
  EXPECT_THAT(fault_in(2, 1.001, {0.999, 0.5, 0.5, 2, 0.5, 0.5}), HasSubstr("closer"));
  EXPECT_THAT(fault_in(1.001, 0, {1, 0, 0, 1, 0, 0}), HasSubstr("outside"));
  EXPECT_THAT(fault_in(0.5, 0.001, {0.7, 0.5, 0.5, 0.701, 0.5, 0.5}), HasSubstr("closer"));
}

TEST(GjkVerifier, RejectsGarbage) {
  EXPECT_THAT(fault_in(1, -1e-9, {1, 0, 0, 1, 0, 0}), HasSubstr("negative"));
  EXPECT_THAT(fault_in(2, NAN, {1, 0, 0, 2, 0, 0}), HasSubstr("not finite"));
  EXPECT_THAT(fault_in(2, 1, {1, 0, INFINITY, 2, 0, INFINITY}), HasSubstr("not finite"));
  EXPECT_THAT(fault_in(2, 0, {3e38, 0, 0, 3e38, 0, 0}), HasSubstr("outside"));
}

}  // namespace
}  // namespace fairspeed::test
