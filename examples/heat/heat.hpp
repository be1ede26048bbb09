// What the two heat programs share: n by n cells, a hot square in the middle, and edges that stay cold.
#pragma once

#include <chrono>
#include <cstdio>
#include <vector>

constexpr float kDiffusion = 0.2F;

inline std::vector<float> hot_square(long n) {
  std::vector<float> field(n * n);
  for (long y = n / 4; y < 3 * n / 4; ++y) {
    for (long x = n / 4; x < 3 * n / 4; ++x) field[y * n + x] = 100;
  }
  return field;
}

inline double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

inline void print_result(const std::vector<float>& field, double seconds) {
  double squares = 0;
  for (const double cell : field) squares += cell * cell;
  std::printf("time: %.6f s\nchecksum: %.9e\n", seconds, squares);
}
