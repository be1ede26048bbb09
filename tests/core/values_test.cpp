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

TEST(Params, AnyIntegerReadsBackInEachSpelling) {
  const Random random(7);
  for (Index i = 0; i < 500; ++i) {
    const Index number = 1 + random.below(2 * i, Index{1} << 20);
    const Index power = random.below(2 * i + 1, 53);
    const std::string digits = std::to_string(number);
    EXPECT_EQ(parse_integer(digits, "n"), number);
    EXPECT_EQ(parse_integer(digits + "k", "n"), 1000 * number);
    EXPECT_EQ(parse_integer(digits + "Mi", "n"), number << 20);
    EXPECT_EQ(parse_integer(digits + "e3", "n"), 1000 * number);
    EXPECT_EQ(parse_integer("2^" + std::to_string(power), "n"), Index{1} << power);
  }
}

TEST(Params, AnyTextGivesValuesWithinTheLimitsOrAnInputError) {
  constexpr std::string_view kSigns = "0123456789012..,,^e-+kMi _";
  const Random random(8);
  int accepted = 0;
  for (Index i = 0; i < 4000; ++i) {
    std::string text;
    for (Index k = 0; k <= i % 8; ++k) text += kSigns[random.below(8 * i + k, kSigns.size())];
    for (const Value& kind : {Value(Index{1}), Value(1.0)}) {
      const ParamSpec spec{.name = "n", .initial = kind, .min = 1, .max = 1e6};
      try {
        for (const Value& value : parse_values(spec, text)) {
          EXPECT_EQ(value.index(), kind.index()) << text;
          EXPECT_THAT(parse_values(spec, to_string(value)), ElementsAre(value)) << text;
        }
        ++accepted;
      } catch (const InputError& error) {
        EXPECT_THAT(error.what(), testing::Not(testing::HasSubstr("\n")));
      }
    }
  }
  EXPECT_GT(accepted, 500);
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
