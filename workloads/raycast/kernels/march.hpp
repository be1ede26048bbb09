// One lane's part in marching a packet of rays through the bricks. All lanes are always at the same sample
// number, so that they read the same few cache lines and never diverge.
#pragma once

#include "workloads/raycast/kernels/bricks.hpp"
#include "workloads/raycast/kernels/ramps.hpp"

namespace fairspeed::raycast {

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
    const Edge* first = bricks_.edges + static_cast<unsigned>(wanted & (place.entry >= 0) ? offset : 0);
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

/// Fetches `kBatch` samples at a time, and looks up the bricks of the next batch before it composites them.
/// `Packet::any` and `Packet::least` combine a value from every lane, and all lanes must call this together.
template <int kBatch, class Packet>
FAIRSPEED_HOST_DEVICE Colour march(const Bricks& bricks, const Ramps& ramps, const Ray& ray) {
  // Most of a volume is faint, and so reaches only the first ramps.
  constexpr int kFaint = 3;
  const BrickRay walker(bricks, ray);
  const bool hits = ray.first <= ray.last;
  Exposure exposure{.transmittance = hits ? 1.0f : 0.0f};
  float k = Packet::least(hits ? ray.first : kNever);
  std::array<BrickRay::Place, kBatch> places{walker.locate(k)};
  const auto is_live = [&] { return exposure.transmittance > 0 && k <= ray.last; };
  const auto in_empty_space = [&] { return !Packet::any(is_live() && places[0].entry >= 0); };
  while (k < kNever) {
    if (in_empty_space()) {
      k = Packet::least(is_live() ? fmaxf(k + 1, walker.leave(places[0])) : kNever);
      places[0] = walker.locate(k);
      continue;
    }
    for (int i = 1; i < kBatch; ++i) places[i] = walker.locate(k + static_cast<float>(i));
    do {
      std::array<float, kBatch> values{};
      float most = 0;
      for (int i = 0; i < kBatch; ++i) {
        values[i] = walker.field(places[i], is_live());
        most = fmaxf(most, values[i]);
      }
      k += kBatch;
      for (int i = 0; i < kBatch; ++i) places[i] = walker.locate(k + static_cast<float>(i));
      if (!Packet::any(most > ramps.last_clear_value)) continue;
      if (Packet::any(most > Ramps::value_at(kFaint))) {
        for (const float value : values) exposure.add<Ramps::kCount>(ramps, value);
      } else {
        for (const float value : values) exposure.add<kFaint>(ramps, value);
      }
    } while (!in_empty_space());
  }
  return exposure.light(ramps);
}

}  // namespace fairspeed::raycast
