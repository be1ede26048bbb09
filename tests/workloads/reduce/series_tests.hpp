// What must hold for reduce and scan alike.
#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "common/core/random.hpp"
#include "tests/support/contenders.hpp"
#include "tests/support/npy_files.hpp"

namespace fairspeed::test {

inline void expect_sizes_added(const std::string& workload, const std::string& device,
                               const std::vector<Index>& sizes) {
  for (const std::string dtype : {"f32", "f64", "i64"}) {
    for (const Index n : sizes) {
      expect_verified({workload, "n=" + std::to_string(n) + " dtype=" + dtype}, device);
    }
  }
}

/// Numbers whose roundings do not cancel, whose sums do, and whose sizes differ widely.
inline void expect_awkward_files_added(const std::string& workload, const std::string& device) {
  const Index n = small_tests_only() ? 20'011 : 1'200'007;
  const Random random(1);
  NpyFiles files;
  const auto expect_added = [&](const auto& value_at) {
    std::vector<decltype(value_at(0))> values(n);
    for (Index i = 0; i < n; ++i) values[i] = value_at(i);
    expect_verified({workload, "", {files.write(values)}}, device);
  };
  expect_added([](Index) { return 0.1f; });
  expect_added([](Index i) { return i % 2 == 0 ? 1.1f : -1.1f; });
  expect_added([](Index i) { return i < 70 ? 1e-20f : 1e20f; });
  expect_added([&](Index i) { return std::exp(random.uniform(i, -30, 30)); });
  expect_added([](Index i) { return i == 0 ? std::int64_t{1} << 62 : std::int64_t{1}; });
}

}  // namespace fairspeed::test
