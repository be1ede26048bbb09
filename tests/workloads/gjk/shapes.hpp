// Meshes for gjk's tests, and cases that read them from files.
#pragma once

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <fstream>
#include <numbers>
#include <vector>

#include "common/core/random.hpp"
#include "tests/support/contenders.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fairspeed::test {

using Point = std::array<double, 3>;
using Mesh = std::vector<Point>;

inline std::span<float> floats_of(const NamedViews& views, const std::string& name) {
  return Array<float>(views.at(name)).span();
}

/// Flat along the axes where `low` and `high` agree, with its corners repeated.
inline Mesh box(const Point& low, const Point& high) {
  Mesh mesh;
  for (int i = 0; i < 8; ++i) {
    mesh.push_back({(i & 1 ? high : low)[0], (i & 2 ? high : low)[1], (i & 4 ? high : low)[2]});
  }
  return mesh;
}

inline Mesh cube(const Point& low, double side = 1) {
  return box(low, {low[0] + side, low[1] + side, low[2] + side});
}

/// Around the z axis, with its apex at 1 and a rim of radius 1 at 0.
inline Mesh cone(int rim) {
  Mesh mesh{{0, 0, 1}};
  for (int i = 0; i < rim; ++i) {
    mesh.push_back({std::cos(2 * std::numbers::pi * i / rim), std::sin(2 * std::numbers::pi * i / rim), 0});
  }
  return mesh;
}

inline std::vector<Mesh> slivers() {
  return {cone(120),
          cube({5, 5, 5}),
          box({0, 0, 0}, {2, 1, 1e-3}),
          box({0, 0, 0}, {2, 1, 0}),
          box({0, 0, 0}, {3, 1e-2, 1e-2}),
          cube({0, 0, 0}, 1e-3),
          {{1, 2, 3}}};
}

/// Boxes on a slanted grid, many of them flush but for `noise`.
inline std::vector<Mesh> assembly(int count, double noise) {
  const Random random(7);
  Index draw = 0;
  std::vector<Mesh> meshes;
  for (int i = 0; i < count; ++i) {
    Point low;
    Point high;
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = static_cast<double>(random.below(draw++, 3));
      high[axis] = low[axis] + static_cast<double>(random.below(draw++, 3));
    }
    for (Point& point : meshes.emplace_back(box(low, high))) {
      const auto [x, y, z] = point;
      point = {(2 * x + 3 * y + 6 * z) / 7, (3 * x - 6 * y + 2 * z) / 7, (6 * x + 2 * y - 3 * z) / 7};
      for (double& coordinate : point) coordinate += random.uniform(draw++, -noise, noise);
    }
  }
  return meshes;
}

class Files {
 public:
  TestCase case_of(const std::vector<Mesh>& meshes, const std::string& settings = "poses=none") const {
    TestCase made{"gjk", settings};
    for (const Mesh& mesh : meshes) {
      made.files.push_back(folder_ / fmt::format("hull{}.obj", made.files.size()));
      std::ofstream file(made.files.back());
      for (const auto& [x, y, z] : mesh) file << fmt::format("v {} {} {}\n", x, y, z);
    }
    return made;
  }

 private:
  TemporaryDirectory folder_;
};

}  // namespace fairspeed::test
