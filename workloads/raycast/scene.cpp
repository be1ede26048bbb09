#include "workloads/raycast/scene.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace fairspeed::raycast {
namespace {

using Vector = std::array<double, 3>;

/// A step is as long as the closest spacing, but a small volume gets shorter ones, or it would show bands.
double steps_on_diagonal(const Raycast& problem) { return std::max(diagonal(problem), 256.0); }

double dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

/// 1 well inside a shape and 0 outside it, from the distance to its surface.
float inside(float depth) { return std::clamp(depth * 40, 0.0f, 1.0f); }

/// A place on one axis, from -1 to 1, with the waves of the core's gyroid.
struct Coordinate {
  float at;
  float sine;
  float cosine;
};

float phantom(const Coordinate& x, const Coordinate& y, const Coordinate& z) {
  const auto square = [](float value) { return value * value; };
  const auto ring = [&](float a, float b, float across) {
    return inside(0.1f - std::sqrt(square(std::sqrt(a * a + b * b) - 0.72f) + across * across));
  };
  const float gyroid = x.sine * y.cosine + y.sine * z.cosine + z.sine * x.cosine;
  const float radius = std::sqrt(square(x.at) + square(y.at) + square(z.at));
  if (radius < 0.55f) return inside(std::min(0.55f - radius, (gyroid - 0.3f) / 16)) * (1.3f - 1.2f * radius);
  if (radius < 0.85f) {
    const float rings = std::max({ring(x.at, y.at, z.at), ring(y.at, z.at, x.at), ring(z.at, x.at, y.at)});
    return rings * (0.55f + 0.1f * gyroid);
  }
  const float box = std::sqrt(std::sqrt(square(square(x.at)) + square(square(y.at)) + square(square(z.at))));
  return 0.27f * inside(0.035f - std::abs(box - 0.95f));
}

}  // namespace

double diagonal(const Raycast& problem) {
  const auto side = [&](int axis) {
    return static_cast<double>(problem.size[axis] + 1) * problem.spacing[axis];
  };
  return std::hypot(side(0), side(1), side(2));
}

void draw_phantom(Index n, const Random& random, std::span<float> volume) {
  std::vector<Coordinate> axis(n);
  for (Index i = 0; i < n; ++i) {
    const float at = static_cast<float>(2 * i + 1) / static_cast<float>(n) - 1;
    axis[i] = {at, std::sin(14 * at), std::cos(14 * at)};
  }
  parallel_for(n * n, 64, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      for (Index x = 0; x < n; ++x) {
        const auto noise = static_cast<float>(random.uniform(row * n + x, 0, 0.03));
        volume[row * n + x] = std::min(phantom(axis[x], axis[row % n], axis[row / n]) + noise, 1.0f);
      }
    }
  });
}

void place_camera(const Raycast& problem, Turn turn, std::span<float> camera) {
  const double azimuth = 0.6 + turn.azimuth;
  const double elevation = 0.45 + turn.elevation;
  const Vector right{std::cos(azimuth), std::sin(azimuth), 0};
  const Vector forward{-right[1] * std::cos(elevation), right[0] * std::cos(elevation), -std::sin(elevation)};
  const Vector down{right[1] * std::sin(elevation), -right[0] * std::sin(elevation), -std::cos(elevation)};
  const double distance = 2 * diagonal(problem);
  const auto width = static_cast<double>(problem.width);
  const auto height = static_cast<double>(problem.height);

  double half_pixel = 0;
  for (int corner = 0; corner < 8; ++corner) {
    Vector at;
    for (int axis = 0; axis < 3; ++axis) {
      at[axis] =
          ((corner >> axis & 1) - 0.5) * static_cast<double>(problem.size[axis] + 1) * problem.spacing[axis];
    }
    const double reach = std::max(std::abs(dot(at, right)) / width, std::abs(dot(at, down)) / height);
    half_pixel = std::max(half_pixel, reach / (distance + dot(at, forward)));
  }

  for (int axis = 0; axis < 3; ++axis) {
    const auto set = [&](CameraRow row, double value) { camera[3 * row + axis] = static_cast<float>(value); };
    const double centre = static_cast<double>(problem.size[axis] - 1) / 2;
    set(kEye, centre - distance * forward[axis] / problem.spacing[axis]);
    set(kForward, forward[axis]);
    set(kRight, right[axis] * half_pixel * width);
    set(kDown, down[axis] * half_pixel * height);
    set(kStride, diagonal(problem) / steps_on_diagonal(problem) / problem.spacing[axis]);
  }
}

void fill_transfer(const Raycast& problem, std::span<float> transfer) {
  struct Material {
    Vector colour;
    double depth;  ///< The optical depth of a layer as thick as the diagonal is long.
  };
  constexpr std::array<Material, kKnots> kMaterials{{{{0, 0, 0}, 0},
                                                     {{0, 0, 0}, 0},
                                                     {{0.15, 0.35, 0.9}, 12},
                                                     {{0.1, 0.7, 0.6}, 30},
                                                     {{0.85, 0.15, 0.1}, 90},
                                                     {{1, 0.55, 0.1}, 160},
                                                     {{1, 0.9, 0.4}, 260},
                                                     {{1, 1, 1}, 400}}};
  for (int knot = 0; knot < kKnots; ++knot) {
    const auto& [colour, depth] = kMaterials[knot];
    const double opacity = -std::expm1(-depth / steps_on_diagonal(problem));
    for (int c = 0; c < kChannels; ++c) {
      transfer[knot * kChannels + c] = static_cast<float>(c < 3 ? colour[c] * opacity : opacity);
    }
  }
}

}  // namespace fairspeed::raycast
