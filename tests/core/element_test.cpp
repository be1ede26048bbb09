#include "common/core/element.hpp"

#include <gmock/gmock.h>

#include <bit>
#include <cmath>

#include "common/core/error.hpp"

namespace fairspeed {
namespace {

TEST(Elements, EachIsFoundByItsName) {
  for (const ElementFacts& element : kElements) EXPECT_EQ(dtype_named(element.name), element.dtype);
  EXPECT_EQ(size_of(dtype_of<const std::complex<double>>()), 16);
  EXPECT_EQ(to_string(dtype_of<BFloat16>()), "bf16");
  EXPECT_THROW(dtype_named("f128"), InputError);
}

TEST(Elements, AListCallsWithTheNamedTypeAndSkipsTheRest) {
  using List = Types<std::int8_t, Float16, double>;
  const auto bytes = [](auto element) { return sizeof element; };
  EXPECT_EQ(List::with(DType::i8, bytes), 1);
  EXPECT_EQ(List::with(DType::f16, bytes), 2);
  EXPECT_EQ(List::with(DType::f64, bytes), 8);
  EXPECT_THAT([&] { List::with(DType::f32, bytes); },
              testing::ThrowsMessage<Skipped>("it takes i8 or f16 or f64, not f32"));
}

template <class Narrow>
void expect_exact_and_ties_to_even() {
  const auto value_of = [](int bits) {
    return static_cast<double>(std::bit_cast<Narrow>(static_cast<std::uint16_t>(bits)));
  };
  for (int bits = 0; std::isfinite(value_of(bits + 1)); ++bits) {
    const double tie = (value_of(bits) + value_of(bits + 1)) / 2;
    ASSERT_EQ(Narrow(-value_of(bits)).bits, bits | 0x8000);
    ASSERT_EQ(Narrow(tie).bits, bits + bits % 2);
    ASSERT_EQ(Narrow(std::nextafter(tie, 0)).bits, bits);
  }
  EXPECT_EQ(static_cast<double>(Narrow(1e300)), INFINITY);
  EXPECT_TRUE(std::isnan(static_cast<double>(Narrow(NAN))));
}

TEST(NarrowFloats, RoundToTheNearestValue) {
  expect_exact_and_ties_to_even<Float16>();
  expect_exact_and_ties_to_even<BFloat16>();
  EXPECT_EQ(Float16(65504).bits, 0x7bff);
  EXPECT_EQ(Float16(0x1p-24).bits, 1);
  EXPECT_EQ(BFloat16(-1.5).bits, std::bit_cast<std::uint32_t>(-1.5F) >> 16);
}

}  // namespace
}  // namespace fairspeed
