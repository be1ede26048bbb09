#include "common/core/values.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "common/core/buffer.hpp"
#include "common/core/error.hpp"
#include "common/core/random.hpp"

namespace fairspeed {
namespace {

using testing::ElementsAre;

TEST(Params, IntegersAreReadAsPeopleWriteThem) {
  EXPECT_THAT(parse_integers("4096, 2^20,64Mi,10k,1e6,2^40", "n"),
              ElementsAre(4096, 1 << 20, 64 << 20, 10'000, 1'000'000, Index{1} << 40));
}

TEST(Params, ARangeDoublesAndEndsWithItsLastValue) {
  EXPECT_THAT(parse_integers("2^2..2^4", "n"), ElementsAre(4, 8, 16));
  EXPECT_THAT(parse_integers("3..13", "n"), ElementsAre(3, 6, 12, 13));
}

TEST(Params, WhatIsNotAnIntegerIsRefused) {
  for (const char* text : {"", "abc", "1.5", "2^64", "1e30", "12x", "4,", "8..4", "0..8", "2^-1", "nan"}) {
    EXPECT_THROW(parse_integers(text, "n"), InputError) << text;
  }
}

TEST(Params, ValuesAreHeldToTheirLimitsAndChoices) {
  const ParamSpec size{.name = "n", .initial = Index{1}, .min = 1, .max = 8};
  const ParamSpec type{.name = "dtype", .initial = "f32", .choices = {"f32", "f64"}};
  EXPECT_THAT(parse_values(size, "1,8"), ElementsAre(Value(Index{1}), Value(Index{8})));
  EXPECT_THAT(parse_values(type, "f64"), ElementsAre(Value("f64")));
  for (const char* text : {"0", "9", "-1"}) EXPECT_THROW(parse_values(size, text), InputError) << text;
  EXPECT_THROW(parse_values(type, "f16"), InputError);
}

TEST(Shape, CountsPastTwoToThe32AndRefusesOverflow) {
  EXPECT_EQ(Shape({1 << 20, 1 << 20}).elements(), Index{1} << 40);
  EXPECT_THROW(Shape({Index{1} << 40, Index{1} << 40}), InputError);
  EXPECT_THROW(Shape({-1}), InputError);
}

TEST(Random, AUniformDrawIsNeverZeroOrOne) {
  EXPECT_GT(Random::to_unit_interval(0), 0);
  EXPECT_LT(Random::to_unit_interval(~std::uint64_t{0}), 1);
}

TEST(Random, SeedsAndStreamsDiffer) {
  EXPECT_EQ(Random(1).bits(7), Random(1).bits(7));
  EXPECT_NE(Random(1).bits(7), Random(2).bits(7));
  EXPECT_NE(Random(1).stream(0).bits(7), Random(1).stream(1).bits(7));
}

}  // namespace
}  // namespace fairspeed
