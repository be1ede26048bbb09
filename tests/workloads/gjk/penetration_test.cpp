#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/workloads/gjk/shapes.hpp"
#include "workloads/gjk/inner_ball.hpp"

namespace fairspeed::test {
namespace {

using testing::HasSubstr;

constexpr auto kAsTheyStand = "poses=none query=penetration";

/// Points spread evenly over the unit sphere, along a spiral that starts at the angle `twist`.
Mesh ball(int count, double twist) {
  Mesh mesh;
  for (int i = 0; i < count; ++i) {
    const double z = 1 - (2.0 * i + 1) / count;
    const double angle = twist + 2 * std::numbers::pi * std::numbers::phi * i;
    mesh.push_back({std::sqrt(1 - z * z) * std::cos(angle), std::sqrt(1 - z * z) * std::sin(angle), z});
  }
  return mesh;
}

class GjkDepths : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { FAIRSPEED_SKIP_WITHOUT(GetParam()); }

  /// `direction` is given where only one is right.
  static void expect_depth(const Mesh& first, const Mesh& second, double depth,
                           const std::vector<float>& direction = {}, double unit = 1) {
    expect_verified(Files().case_of({first, second}, kAsTheyStand), GetParam(), [&](const NamedViews& views) {
      EXPECT_NEAR(floats_of(views, "depth")[0] / unit, depth, 1e-5);
      for (std::size_t axis = 0; axis < direction.size(); ++axis) {
        EXPECT_NEAR(floats_of(views, "direction")[axis], direction[axis], 1e-5);
      }
    });
  }
};

INSTANTIATE_TEST_SUITE_P(Cpu, GjkDepths, testing::Values("cpu"));
INSTANTIATE_TEST_SUITE_P(Cuda, GjkDepths, testing::Values("cuda"));

TEST_P(GjkDepths, HandleSizesAroundVectorsAndWarps) {
  const auto expect_size = [&](Index pairs, Index vertices) {
    expect_verified({"gjk", fmt::format("pairs={} vertices={} hulls=37 query=penetration", pairs, vertices)},
                    GetParam());
  };
  for (const Index vertices : {1, 2, 3, 4, 17, 32, 33, 48, 64, 65, 256, 257, 513, 1031})
    expect_size(131, vertices);
  for (const Index pairs : {1, 17, small_tests_only() ? 1025 : 40'001}) expect_size(pairs, 23);
}

TEST_P(GjkDepths, FindTheShortestWayOutOfABox) {
  const Mesh unit = cube({0, 0, 0});
  expect_depth(unit, cube({0.25, 0.875, -0.5}), 0.125, {0, 1, 0});
  expect_depth(unit, cube({0, 0, -0.75}), 0.25, {0, 0, -1});
  expect_depth(unit, cube({0.25, 0.5, 0.125}, 0.25), 0.375, {0, 0, -1});
  expect_depth(unit, {{0.5, 0.5, 0.75}}, 0.25, {0, 0, 1});
  expect_depth(unit, unit, 1);
  // The line between the origins is the long way.
  expect_depth(box({0, 0, 0}, {8, 1, 1}), cube({6, 0.25, 0}), 0.75, {0, 1, 0});
}

TEST_P(GjkDepths, AreZeroForHullsThatTouchOrAreApartOrFlat) {
  const Mesh unit = cube({0, 0, 0});
  expect_depth(unit, cube({2, 0, 0}), 0, {0, 0, 0});
  expect_depth(unit, cube({1, 0.5, 0.25}), 0, {1, 0, 0});
  expect_depth(unit, cube({1, 1, 1}), 0);
  expect_depth(box({0, 0, 0}, {1, 1, 0}), box({0.5, 0.25, 0}, {2, 2, 0}), 0);
  expect_depth({{0, 0, 0}, {2, 0, 0}}, {{1, -1, 0}, {1, 1, 0}}, 0);
  expect_depth({{1, 2, 3}}, {{1, 2, 3}}, 0);
}

TEST_P(GjkDepths, HandleAnyScaleAndPlace) {
  for (const double unit : {1e-30, 1e-8, 1e8, 1e30}) {
    expect_depth(cube({0, 0, 0}, unit), cube({0.75 * unit, 0, 0}, unit), 0.25, {1, 0, 0}, unit);
  }
  expect_depth(cube({0, 0, 0}, 1e-300), cube({0, 0, 0}, 1e-300), 0);
  expect_depth(cube({1e9, 0, 0}), cube({1e9 + 0.25, 0, 0.5}), 0.5, {0, 0, 1});
}

// Every direction is nearly the best, so the polytope outgrows its first room.
TEST_P(GjkDepths, HandleHullsAroundOneCentre) {
  const int count = small_tests_only() ? 150 : 600;
  expect_verified(
      Files().case_of({ball(count, 0), ball(count, 1), cone(count), cone(count), {{0, 0, 0}}}, kAsTheyStand),
      GetParam());
  expect_verified(Files().case_of({ball(64, 0), ball(64, 1), cone(63), cone(63), {{0, 0, 0}}}, kAsTheyStand),
                  GetParam());
}

TEST_P(GjkDepths, HandleSliversInRandomPoses) {
  expect_verified(
      Files().case_of(slivers(), fmt::format("pairs={} query=penetration", small_tests_only() ? 300 : 8000)),
      GetParam());
}

TEST_P(GjkDepths, HandleAnAssemblyOfFlushAndNearlyFlushFaces) {
  for (const double noise : {0.0, 1e-6, 1e-4}) {
    expect_verified(Files().case_of(assembly(small_tests_only() ? 30 : 120, noise), kAsTheyStand),
                    GetParam());
  }
}

struct Claim {
  float distance;
  float depth;
  std::array<float, 3> direction;
  std::array<float, 6> witness;
};

/// What the verifier finds in a claim about the unit cube and a copy of it at `low`; empty if nothing.
std::string fault_in(const Point& low, const Claim& claim) {
  const Check check = verify_damaged(
      Files().case_of({cube({0, 0, 0}), cube(low)}, kAsTheyStand), [&](const NamedViews& views) {
        floats_of(views, "distance")[0] = claim.distance;
        floats_of(views, "depth")[0] = claim.depth;
        std::ranges::copy(claim.direction, floats_of(views, "direction").begin());
        std::ranges::copy(claim.witness, floats_of(views, "witness").begin());
      });
  return check.passed() ? "" : check.detail;
}

TEST(GjkDepthVerifier, AcceptsEitherOfTwoShortestMoves) {
  EXPECT_EQ(fault_in({0.5, 0.5, 0}, {0, 0.5, {1, 0, 0}, {1, 0.7, 0.2, 0.5, 0.7, 0.2}}), "");
  EXPECT_EQ(fault_in({0.5, 0.5, 0}, {0, 0.5, {0, 1, 0}, {0.6, 1, 1, 0.6, 0.5, 1}}), "");
}

TEST(GjkDepthVerifier, RejectsAMoveThatPartsTheHullsButIsNotTheShortest) {
  // A local minimum, which is right in every other way.
  EXPECT_THAT(fault_in({0.5, 0.501, 0}, {0, 0.5, {1, 0, 0}, {1, 0.7, 0.2, 0.5, 0.7, 0.2}}),
              HasSubstr("a shorter move"));
  EXPECT_THAT(fault_in({2, 0, 0}, {0, 3, {-1, 0, 0}, {0, 0, 0, 3, 0, 0}}), HasSubstr("a shorter move"));
}

TEST(GjkDepthVerifier, RejectsNearMisses) {
  const Point low{0.75, 0, 0};
  EXPECT_THAT(fault_in(low, {0, 0.249, {1, 0, 0}, {1, 0, 0, 0.751, 0, 0}}),
              HasSubstr("leaves the hulls overlapping"));
  EXPECT_THAT(fault_in(low, {0, 0.25, {1, 0.001, 0}, {1, 0.5, 0, 0.75, 0.49975, 0}}),
              HasSubstr("leaves the hulls"));
  EXPECT_THAT(fault_in(low, {0, 0.25, {1, 0, 0}, {0.75, 0, 0, 1, 0, 0}}), HasSubstr("along its direction"));
  EXPECT_THAT(fault_in(low, {0, 0.25, {1, 0, 0}, {1, 0, 1.001, 0.75, 0, 1.001}}), HasSubstr("outside"));
  EXPECT_THAT(fault_in(low, {1e-9, 0, {0, 0, 0}, {0.8, 0, 0, 0.8, 0, 0}}), HasSubstr("the hulls overlap"));
}

TEST(GjkDepthVerifier, RejectsGarbage) {
  const std::array<float, 6> witness{1, 0, 0, 0.75, 0, 0};
  EXPECT_THAT(fault_in({0.75, 0, 0}, {0, 0.25, {1.001, 0, 0}, witness}), HasSubstr("unit vector"));
  EXPECT_THAT(fault_in({0.75, 0, 0}, {0, 0.25, {1, NAN, 0}, witness}), HasSubstr("unit vector"));
  EXPECT_THAT(fault_in({0.75, 0, 0}, {0, NAN, {1, 0, 0}, witness}), HasSubstr("not finite"));
  EXPECT_THAT(fault_in({0.75, 0, 0}, {0, -0.25, {-1, 0, 0}, witness}), HasSubstr("negative"));
  EXPECT_THAT(fault_in({2, 0, 0}, {1, 0, {NAN, 0, 0}, {1, 0, 0, 2, 0, 0}}),
              HasSubstr("no depth or direction"));
}

TEST(GjkDepthVerifier, BoundsTheBallInAnEllipsoidFromBelow) {
  const auto highest = [](const gjk::Point& along) {
    const gjk::Point stretched{3 * along.x, 0.5 * along.y, 2 * along.z};
    return gjk::Point{3 * stretched.x, 0.5 * stretched.y, 2 * stretched.z} * (1 / stretched.length());
  };
  const double radius = gjk::inner_radius(highest, {1, 0, 0}, 3, INFINITY, 1e-5);
  EXPECT_LE(radius, 0.5 + 1e-7);
  EXPECT_GE(radius, 0.5 - 1e-5);
}

}  // namespace
}  // namespace fairspeed::test
