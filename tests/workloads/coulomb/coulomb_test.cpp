#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "tests/support/contenders.hpp"

namespace fairspeed::test {
namespace {

class Potentials : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { FAIRSPEED_SKIP_WITHOUT(GetParam()); }

  static void expect_size(Index n, Index atoms) {
    expect_verified({"coulomb", fmt::format("n={} atoms={}", n, atoms)}, GetParam());
  }
};

INSTANTIATE_TEST_SUITE_P(CpuCoulomb, Potentials, testing::Values("cpu"));
INSTANTIATE_TEST_SUITE_P(CudaCoulomb, Potentials, testing::Values("cuda"));

TEST_P(Potentials, HandleSizesAroundVectorsAndTiles) {
  for (const Index n : {1, 2, 7, 8, 9, 16, 17, 33}) expect_size(n, 3);
  for (const Index atoms : {127, 128, 129, 384, 385}) expect_size(5, atoms);
}

TEST_P(Potentials, HandleGridsThatFillACard) {
  if (small_tests_only()) GTEST_SKIP() << "large cases";
  for (const Index n : {91, 107}) expect_size(n, 5);
}

TEST_P(Potentials, HandleFarAndNearAtomsTogether) {
  expect_size(29, 261);
  if (small_tests_only()) return;
  expect_size(43, 1025);
  expect_size(59, 300);
}

TEST_P(Potentials, HandleRandomSizes) {
  const Random random(2007);
  for (Index i = 0; i < 4; ++i) expect_size(1 + random.below(2 * i, 20), 1 + random.below(2 * i + 1, 500));
}

TEST_P(Potentials, KeepToTheToleranceAtBothEnds) {
  if (small_tests_only()) GTEST_SKIP() << "large cases";
  expect_size(70, 1);
  expect_size(3, 100'003);
}

TEST(Coulomb, RejectsAMissingFarAtomAndANan) {
  // A quarter of the greatest weak charge, in the opposite corner.
  for (const float change : {0.25f * (12.0f / 4 / 4096) / (12 * std::numbers::sqrt3_v<float>), NAN}) {
    EXPECT_FALSE(verify_damaged({"coulomb", "n=12 atoms=4096"}, [&](const NamedViews& views) {
                   Array<float>(views.at("potential"))[0] += change;
                 }).passed());
  }
}

/// Sums in f32 from the last atom to the first, with roots that are rounded to `bits` bits.
Check verify_with_roots_of(int bits, Index n, Index atoms, std::uint64_t seed) {
  return verify_damaged(
      {"coulomb", fmt::format("n={} atoms={}", n, atoms), {}, seed}, [&](const NamedViews& views) {
        const Array<float> given(views.at("atoms"));
        const Array<float> potential(views.at("potential"));
        for (Index point = 0; point < potential.size(); ++point) {
          const Index at[]{point % n, point / n % n, point / n / n};
          potential[point] = 0;
          for (Index i = given.size() - 4; i >= 0; i -= 4) {
            float square = 0;
            for (int axis = 0; axis < 3; ++axis)
              square += std::pow(given[i + axis] - static_cast<float>(at[axis]), 2.0f);
            int exponent = 0;
            const float fraction = std::frexp(1 / std::sqrt(square), &exponent);
            potential[point] +=
                given[i + 3] * std::ldexp(std::rint(std::ldexp(fraction, bits)), exponent - bits);
          }
        }
      });
}

TEST(Coulomb, RejectsRawEstimatesOfRootsButNotAnotherOrder) {
  for (const std::uint64_t seed : {1, 2, 3}) {
    for (const Index atoms : {512, 4096}) {
      EXPECT_TRUE(verify_with_roots_of(24, 6, atoms, seed).passed());
      EXPECT_FALSE(verify_with_roots_of(14, 6, atoms, seed).passed());
    }
  }
}

}  // namespace
}  // namespace fairspeed::test
