// One lane's part in marching a packet of rays through the bricks. All lanes are always at the same sample
// number, so that they read the same few cache lines and never diverge.
#pragma once

#include "workloads/raycast/kernels/bricks.hpp"

namespace fairspeed::raycast {

/// The transfer table, as each knot's colour and its slope.
struct Segments {
  const Colour* start;
  const Colour* slope;
  float last_clear_knot;
};

class BrickRay {
 public:
  struct Place {
    Cell cell;
    Triple fraction;
    std::int32_t entry;
  };

  FAIRSPEED_HOST_DEVICE BrickRay(const Bricks& bricks, const Ray& ray) : bricks_(bricks), ray_(ray) {
    // A ray that misses stays in the grid's first cell.
    const bool hits = ray.first <= ray.last;
    for (int a = 0; a < 3; ++a) {
      per_voxel_[a] = 1 / ray.step[a];
      ray_.origin[a] = hits ? ray.origin[a] + Bricks::kMargin : 0;
      ray_.step[a] = hits ? ray.step[a] : 0;
    }
  }

  /// Before its first sample and after its last, the ray waits at those, where the field is 0.
  FAIRSPEED_HOST_DEVICE Place locate(float k) const {
    const float held = fminf(fmaxf(k, ray_.first), ray_.last);
    Place place{};
    int brick = 0;
    for (int a = 2; a >= 0; --a) {
      const float at = ray_.origin[a] + held * ray_.step[a];
      place.cell[a] = static_cast<int>(at);
      place.fraction[a] = at - static_cast<float>(place.cell[a]);
      brick = brick * bricks_.count[a] + (place.cell[a] >> Bricks::kShift);
    }
    place.entry = bricks_.map[brick];
    return place;
  }

  /// The first sample past the cube of empty bricks around `place`.
  FAIRSPEED_HOST_DEVICE float leave(const Place& place) const {
    constexpr int kHalf = Bricks::kCells / 2;
    const auto reach = static_cast<float>(-place.entry * Bricks::kCells - kHalf);
    float k = kNever;
    for (int a = 0; a < 3; ++a) {
      const auto centre = static_cast<float>((place.cell[a] & -Bricks::kCells) + kHalf);
      k = fminf(k, (centre + copysignf(reach, per_voxel_[a]) - ray_.origin[a]) * per_voxel_[a]);
    }
    return ceilf(k);
  }

  /// 0 in an empty brick, or if not `wanted`. It has no branch, so the loads of several calls overlap.
  FAIRSPEED_HOST_DEVICE float field(const Place& place, bool wanted) const {
    const auto within = [&](int axis) { return place.cell[axis] & (Bricks::kCells - 1); };
    const int offset = place.entry + (within(2) * Bricks::kRow + within(1)) * Bricks::kCells + within(0);
    const Edge* first = bricks_.edges + (wanted && place.entry >= 0 ? offset : 0);
    return across_edges(place.fraction, [&](int y, int z) {
      const Edge edge = first[(z * Bricks::kRow + y) * Bricks::kCells];
      return edge.start + place.fraction[0] * edge.rise;
    });
  }

 private:
  Bricks bricks_;
  Ray ray_;
  Triple per_voxel_{};
};

/// Fetches `kBatch` samples at a time. `Packet::any` and `Packet::least` combine a value from every lane, and
/// all lanes must call this together.
template <int kBatch, class Packet>
FAIRSPEED_HOST_DEVICE Colour march(const Bricks& bricks, Segments segments, const Ray& ray) {
  const BrickRay walker(bricks, ray);
  const bool hits = ray.first <= ray.last;
  Colour light;
  float transmittance = hits ? 1 : 0;
  float k = Packet::least(hits ? ray.first : kNever);
  BrickRay::Place place = walker.locate(k);
  while (k < kNever) {
    const bool live = transmittance > 0 && k <= ray.last;
    if (!Packet::any(live && place.entry >= 0)) {
      k = Packet::least(live ? fmaxf(k + 1, walker.leave(place)) : kNever);
      place = walker.locate(k);
      continue;
    }
    std::array<float, kBatch> values{};
    float most = 0;
    for (int i = 0; i < kBatch; ++i) {
      values[i] =
          (kKnots - 1) * walker.field(i == 0 ? place : walker.locate(k + static_cast<float>(i)), live);
      most = fmaxf(most, values[i]);
    }
    k += kBatch;
    place = walker.locate(k);
    if (!Packet::any(most > segments.last_clear_knot)) continue;
    for (const float value : values) {
      const int knot = static_cast<int>(value);
      const Colour sample = segments.start[knot].plus(value - static_cast<float>(knot), segments.slope[knot]);
      light = light.plus(transmittance, sample);
      transmittance -= transmittance * sample.opacity;
      if (transmittance < kCutoff) transmittance = 0;
    }
  }
  return light;
}

}  // namespace fairspeed::raycast
