// What must hold for both conv and bilateral.
#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "common/core/random.hpp"
#include "tests/support/contenders.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fairspeed::test {

inline std::span<float> floats_of(const NamedViews& views, const std::string& name) {
  return Array<float>(views.at(name)).span();
}

inline std::string filter_size(Index width, Index height, Index radius) {
  return fmt::format("width={} height={} radius={}", width, height, radius);
}

inline void expect_filters_any_size(const std::string& workload, const std::string& device) {
  for (const std::string& size : {filter_size(1, 1, 2), filter_size(1, 141, 3), filter_size(257, 1, 1),
                                  filter_size(129, 33, 2), filter_size(517, 9, 2)}) {
    expect_verified({workload, size}, device);
  }
  if (small_tests_only()) return;
  expect_verified({workload, filter_size(384, 16, 2)}, device);
  expect_verified({workload, filter_size(1100, 40, 5)}, device);
  const Random random(2010);
  for (Index i = 0; i < 6; ++i) {
    expect_verified(
        {workload, filter_size(1 + random.below(2 * i, 600), 1 + random.below(2 * i + 1, 70), i % 3)},
        device);
  }
}

inline void expect_filters_any_radius(const std::string& workload, const std::string& device) {
  // A CPU has one kernel for all radii, and is slow at the large ones.
  const bool wide = device != "cpu";
  for (Index radius = 0; radius <= 15; radius += small_tests_only() ? 5 : 1) {
    expect_verified({workload, wide ? filter_size(131, 35, radius) : filter_size(19, 9, radius)}, device);
  }
  expect_verified({workload, filter_size(290, 2, 15)}, device);
}

/// Black, where the tolerance is 0, beside white and the faintest 16-bit grey.
inline void expect_filters_extreme_pixels(const std::string& workload, const std::string& settings,
                                          const std::string& device) {
  std::string text = "P2 40 12 65535\n";
  for (int i = 0; i < 40 * 12; ++i)
    text += i % 40 < 20 ? "0 " : i % 7 == 0 ? "65535 " : i % 3 == 0 ? "1 " : "0 ";
  const TemporaryDirectory folder;
  expect_verified({workload, settings, {folder.write("extreme.pgm", text)}}, device);
}

/// The image is large enough to be sampled.
inline void expect_rejects_damage(const std::string& workload) {
  constexpr Index kWidth = 300;
  constexpr Index kHeight = 120;
  const auto check = [&](Index x, Index y, Index side, float change) {
    return verify_damaged({workload, filter_size(kWidth, kHeight, 5)}, [&](const NamedViews& views) {
      const auto filtered = floats_of(views, "filtered");
      for (Index i = 0; i < side * side; ++i) filtered[(y + i / side) * kWidth + x + i % side] += change;
    });
  };
  EXPECT_TRUE(check(0, 0, 0, 0).passed());
  EXPECT_THAT(check(kWidth - 1, 77, 1, 1e-4f).detail, testing::HasSubstr("filtered[77, 299]"));
  EXPECT_FALSE(check(150, kHeight - 1, 1, -1e-4f).passed());
  EXPECT_FALSE(check(100, 50, 8, 1e-4f).passed());
  EXPECT_FALSE(check(101, 50, 1, NAN).passed());
  EXPECT_FALSE(check(101, 50, 1, INFINITY).passed());
}

}  // namespace fairspeed::test
