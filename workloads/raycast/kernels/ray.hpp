// The parts of a ray caster in f32, and the textbook one that is made of them.
#pragma once

#include <array>
#include <cmath>

#include "workloads/raycast/raycast.hpp"

namespace fairspeed::raycast {

using Triple = std::array<float, 3>;
using Cell = std::array<int, 3>;

struct alignas(16) Colour {
  float red = 0;
  float green = 0;
  float blue = 0;
  float opacity = 0;

  /// This plus `weight` times `other`.
  FAIRSPEED_HOST_DEVICE Colour plus(float weight, const Colour& other) const {
    return {red + weight * other.red, green + weight * other.green, blue + weight * other.blue,
            opacity + weight * other.opacity};
  }
};

/// A case's buffers and sizes, to be passed to a kernel by value.
struct Scene {
  Scene(const Raycast& problem, const Raycast::Buffers& buffers)
      : size{static_cast<int>(problem.size[0]), static_cast<int>(problem.size[1]),
             static_cast<int>(problem.size[2])},
        width(static_cast<int>(problem.width)),
        height(static_cast<int>(problem.height)),
        volume(buffers.volume.data()),
        transfer(reinterpret_cast<const Colour*>(buffers.transfer.data())),
        camera(buffers.camera.data()),
        image(reinterpret_cast<Colour*>(buffers.image.data())) {}

  FAIRSPEED_HOST_DEVICE float voxel(int x, int y, int z) const {
    const auto within = [](unsigned at, unsigned side) { return at < side; };
    const bool inside = within(x, size[0]) && within(y, size[1]) && within(z, size[2]);
    return inside ? volume[(Index{z} * size[1] + y) * size[0] + x] : 0;
  }
  FAIRSPEED_HOST_DEVICE Colour& pixel(int x, int y) const { return image[Index{y} * width + x]; }
  /// From a knot to the next, or 0 from the last.
  FAIRSPEED_HOST_DEVICE Colour slope(int knot) const {
    return transfer[knot + 1 < kKnots ? knot + 1 : knot].plus(-1, transfer[knot]);
  }

  /// Nothing shows of a value up to this, in knots.
  FAIRSPEED_HOST_DEVICE float last_clear_knot() const {
    int knot = 0;
    while (knot + 1 < kKnots && transfer[knot + 1].opacity == 0) ++knot;
    return static_cast<float>(knot);
  }

  Cell size;
  int width;
  int height;
  const float* volume;
  const Colour* transfer;
  const float* camera;
  Colour* image;
};

/// Samples `first` and `last`, and all before and after them, are outside the field. Those two are no more
/// than three voxels from the volume along any axis, but for rounding. A ray that misses has first > last.
struct Ray {
  Triple origin;
  Triple step;
  float first;
  float last;
};

/// Stands in for a step of 0 along an axis, so that dividing by it gives no NaN.
inline constexpr float kLeastStep = 1e-20f;
/// Later than any sample.
inline constexpr float kNever = 1e9f;

FAIRSPEED_HOST_DEVICE inline Ray ray_through(const Scene& scene, int x, int y) {
  const float u = static_cast<float>(2 * x + 1 - scene.width) / static_cast<float>(scene.width);
  const float v = static_cast<float>(2 * y + 1 - scene.height) / static_cast<float>(scene.height);
  const auto camera = [&](CameraRow row, int axis) { return scene.camera[3 * row + axis]; };
  Triple way;
  for (int a = 0; a < 3; ++a) way[a] = camera(kForward, a) + u * camera(kRight, a) + v * camera(kDown, a);
  const float scale = 1 / sqrtf(way[0] * way[0] + way[1] * way[1] + way[2] * way[2]);

  Ray ray{};
  float enters = 0;
  float leaves = kNever;
  for (int a = 0; a < 3; ++a) {
    const float step = way[a] * scale * camera(kStride, a);
    ray.origin[a] = camera(kEye, a);
    ray.step[a] = fabsf(step) < kLeastStep ? kLeastStep : step;
    const float low = (-1 - ray.origin[a]) / ray.step[a];
    const float high = (static_cast<float>(scene.size[a]) - ray.origin[a]) / ray.step[a];
    enters = fmaxf(enters, fminf(low, high));
    leaves = fminf(leaves, fmaxf(low, high));
  }
  ray.first = enters < leaves ? floorf(enters) - 1 : 1;
  ray.last = enters < leaves ? ceilf(leaves) + 1 : 0;
  return ray;
}

/// `edge(y, z)` is the value on that one of a cell's edges along x, each 0 or 1.
template <class OnEdge>
FAIRSPEED_HOST_DEVICE inline float across_edges(const Triple& fraction, OnEdge edge) {
  const auto mix = [](float from, float to, float part) { return from + part * (to - from); };
  return mix(mix(edge(0, 0), edge(1, 0), fraction[1]), mix(edge(0, 1), edge(1, 1), fraction[1]), fraction[2]);
}

/// Takes every sample from where the ray enters the volume until it leaves or is opaque.
FAIRSPEED_HOST_DEVICE inline Colour cast_ray(const Scene& scene, int x, int y) {
  const Ray ray = ray_through(scene, x, y);
  Colour light;
  float transmittance = 1;
  for (int k = static_cast<int>(ray.first); k <= static_cast<int>(ray.last) && transmittance >= kCutoff;
       ++k) {
    Cell cell;
    Triple fraction;
    for (int a = 0; a < 3; ++a) {
      const float at = ray.origin[a] + static_cast<float>(k) * ray.step[a];
      cell[a] = static_cast<int>(floorf(at));
      fraction[a] = at - static_cast<float>(cell[a]);
    }
    const float place =
        (kKnots - 1) * across_edges(fraction, [&](int dy, int dz) {
          const float start = scene.voxel(cell[0], cell[1] + dy, cell[2] + dz);
          return start + fraction[0] * (scene.voxel(cell[0] + 1, cell[1] + dy, cell[2] + dz) - start);
        });
    const int knot = static_cast<int>(place);
    const Colour sample = scene.transfer[knot].plus(place - static_cast<float>(knot), scene.slope(knot));
    light = light.plus(transmittance, sample);
    transmittance *= 1 - sample.opacity;
  }
  return light;
}

}  // namespace fairspeed::raycast
