// A packet of neighbouring rays, one in each SIMD lane, marches through the bricks together, and samples only
// the stretches where something may show. What remains is limited by the gathers that fetch each cell's
// corners. The transfer table fits in registers, and a thread takes a tile of packets, whose bricks stay in
// its L2 cache.
#include <algorithm>
#include <bit>
#include <utility>

#include "common/core/typed_contender.hpp"
#include "cpu/raycast/occupancy.hpp"
#include "cpu/runtime/prefetch.hpp"
#include "workloads/raycast/kernels/bricks.hpp"

// foreach_target.h includes this file again for each SIMD target, and must come before highway.h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/raycast/tuned.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/raycast/beam-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::raycast::HWY_NAMESPACE {
namespace {

/// Pixels along a tile's side.
constexpr int kTile = 32;
/// Samples that pass through each stage together. A stage is a long chain, and only short loops overlap in
/// the core.
constexpr int kBatch = 4;

/// The transfer table, a channel at a time.
struct Table {
  static constexpr int kEntries = std::max(kKnots, kLanes);

  explicit Table(const Scene& scene) {
    for (int knot = 0; knot < kKnots; ++knot) {
      const auto starts = std::bit_cast<std::array<float, kChannels>>(scene.transfer[knot]);
      const auto slopes = std::bit_cast<std::array<float, kChannels>>(scene.slope(knot));
      for (int c = 0; c < kChannels; ++c) {
        start[c][knot] = starts[c];
        slope[c][knot] = slopes[c];
      }
    }
  }

  alignas(64) float start[kChannels][kEntries]{};
  alignas(64) float slope[kChannels][kEntries]{};
};

HWY_INLINE Floats look_up(const float* entries, Ints knot) {
  if constexpr (kLanes >= kKnots)
    return hn::TableLookupLanes(hn::Load(df, entries), hn::IndicesFromVec(df, knot));
  return hn::GatherIndex(df, entries, knot);
}

struct Light {
  Floats sum[kChannels];
  Floats transmittance;  ///< 0 once the ray has stopped.
};

HWY_INLINE void composite(const Table& table, Floats value, Light& light) {
  const Floats place = hn::Mul(value, hn::Set(df, kKnots - 1));
  const Ints knot = whole(place);
  const Floats part = hn::Sub(place, hn::ConvertTo(df, knot));
  Floats sample;
  for (int c = 0; c < kChannels; ++c) {
    sample = hn::MulAdd(part, look_up(table.slope[c], knot), look_up(table.start[c], knot));
    light.sum[c] = hn::MulAdd(light.transmittance, sample, light.sum[c]);
  }
  // The last channel is the opacity.
  const Floats left = hn::NegMulAdd(light.transmittance, sample, light.transmittance);
  light.transmittance = hn::IfThenZeroElse(hn::Lt(left, hn::Set(df, kCutoff)), left);
}

HWY_INLINE Mask visible(Mask live, const Place& place) {
  return hn::And(live, hn::RebindMask(df, hn::Gt(place.entry, hn::Zero(di))));
}

/// Fetches a brick whole when a tile's rays first reach it, so that its misses overlap one another.
class Prefetcher {
 public:
  explicit Prefetcher(const Bricks& bricks) : voxels_(bricks.voxels) {}

  HWY_INLINE void reach(std::int32_t entry) {
    if (entry < 0 || std::exchange(recent_[entry % recent_.size()], entry) == entry) return;
    prefetch_to_l2(voxels_ + entry, Bricks::kVoxels);
  }

 private:
  const float* voxels_;
  std::array<std::int32_t, 512> recent_{};
};

/// Gathers the light of one packet.
class March {
 public:
  HWY_INLINE March(const Packet& packet, const Table& table, Prefetcher& prefetcher)
      : packet_(packet), table_(table), prefetcher_(prefetcher) {
    for (Floats& sum : light.sum) sum = hn::Zero(df);
    light.transmittance = hn::IfThenElseZero(packet.hits, hn::Set(df, 1));
  }

  /// For rays that stay close together. The batches that count are found a vector at a time.
  HWY_INLINE void along(const Beam<kBatch>& beam, float k) {
    while (k <= beam.last) {
      for (std::uint32_t left = beam.visible_stretches(k); left != 0; left &= left - 1) {
        const float start = k + static_cast<float>(kBatch * std::countr_zero(left));
        const Mask live = live_at(start);
        if (hn::AllFalse(df, live)) return;
        add_batch(start, live, packet_.locate(start));
      }
      k += kLanes * kBatch;
    }
  }

  /// For rays that are far apart. Each jump has to wait for the last.
  HWY_INLINE void by_jumps(float k) {
    while (k < kNever) {
      const Mask live = live_at(k);
      const Place place = packet_.locate(k);
      if (hn::AllFalse(df, visible(live, place))) {
        k = std::max(k + 1, least(live, packet_.leave(place)));
      } else {
        add_batch(k, live, place);
        k += kBatch;
      }
    }
  }

  Light light;

 private:
  HWY_INLINE Mask live_at(float k) const {
    return hn::And(hn::Gt(light.transmittance, hn::Zero(df)), hn::Le(hn::Set(df, k), packet_.last));
  }

  HWY_INLINE void add_batch(float k, Mask live, const Place& first) {
    Place places[kBatch] = {first};
    for (int i = 1; i < kBatch; ++i) places[i] = packet_.locate(k + static_cast<float>(i));
    // Packets go rightwards and down, so the last lane is the first in a new brick.
    prefetcher_.reach(hn::ExtractLane(places[kBatch - 1].entry, kLanes - 1));
    Floats values[kBatch];
    for (int i = 0; i < kBatch; ++i) values[i] = packet_.field(places[i], visible(live, places[i]));
    for (const Floats value : values) composite(table_, value, light);
  }

  const Packet& packet_;
  const Table& table_;
  Prefetcher& prefetcher_;
};

void cast_packet(const Scene& scene, const Bricks& bricks, const std::int32_t* occupancy, const Table& table,
                 Prefetcher& prefetcher, int x, int y) {
  const Packet packet(scene, bricks, x, y);
  March march(packet, table, prefetcher);
  if (!hn::AllFalse(df, packet.hits)) {
    const float first = std::max(least(packet.hits, packet.first), 0.0f);
    const Beam<kBatch> beam(packet, bricks, occupancy);
    if (beam.is_narrow) {
      march.along(beam, first);
    } else {
      march.by_jumps(first);
    }
  }
  const Light& light = march.light;
  Colour colours[kLanes];
  hn::StoreInterleaved4(light.sum[0], light.sum[1], light.sum[2], light.sum[3], df,
                        reinterpret_cast<float*>(colours));
  for (int lane = 0; lane < kLanes; ++lane) {
    const int column = x + lane % kPacketWidth;
    const int row = y + lane / kPacketWidth;
    if (column < scene.width && row < scene.height) scene.pixel(column, row) = colours[lane];
  }
}

void cast_all(const Scene& scene, const Bricks& bricks, const std::int32_t* occupancy) {
  const Table table(scene);
  const Index across = ceil_div(scene.width, kTile);
  parallel_for(across * ceil_div(scene.height, kTile), [&](Index tile) {
    const auto left = static_cast<int>(tile % across * kTile);
    const auto top = static_cast<int>(tile / across * kTile);
    Prefetcher prefetcher(bricks);
    for (int y = top; y < std::min(top + kTile, scene.height); y += kPacketHeight) {
      for (int x = left; x < std::min(left + kTile, scene.width); x += kPacketWidth) {
        cast_packet(scene, bricks, occupancy, table, prefetcher, x, y);
      }
    }
  });
}

}  // namespace
}  // namespace fairspeed::raycast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairspeed::raycast {
namespace {

HWY_EXPORT(cast_all);

constexpr Index kBuildGrain = 256;

class Tuned {
 public:
  Tuned(const Raycast& problem, const Raycast::Buffers& constants, Context& context)
      : bricks_(Scene(problem, constants).size), map_(context.allocate<std::int32_t>(bricks_.total())) {
    const Scene scene(problem, constants);
    for_each_brick([&](int brick) { map_.data()[brick] = bricks_.is_visible(scene, brick); });
    voxels_ = context.allocate<float>(bricks_.plan(std::span(map_.data(), map_.size()), Bricks::kVoxels));
    bricks_.map = map_.data();
    bricks_.voxels = voxels_.data();
    for_each_brick([&](int brick) { bricks_.store(scene, brick, voxels_.data()); });
    occupancy_ = context.allocate<std::int32_t>(Occupancy::size(bricks_));
    std::fill_n(occupancy_.data(), occupancy_.size(), 0);
    for_each_brick([&](int brick) { occupancy_.data()[brick] = Occupancy::own_bits(scene, bricks_, brick); });
    Occupancy::add_neighbours(bricks_, occupancy_.data());
  }

  void run(const Raycast& problem, const Raycast::Buffers& buffers, Context& /*context*/) const {
    HWY_DYNAMIC_DISPATCH(cast_all)(Scene(problem, buffers), bricks_, occupancy_.data());
  }

 private:
  void for_each_brick(FunctionRef<void(int)> body) const {
    parallel_for(bricks_.total(), kBuildGrain, [&](Index begin, Index end) {
      for (Index brick = begin; brick < end; ++brick) body(static_cast<int>(brick));
    });
  }

  Bricks bricks_;
  Scratch<std::int32_t> map_;
  Scratch<float> voxels_;
  Scratch<std::int32_t> occupancy_;
};

FAIRSPEED_CONTENDER(Raycast, "cpu/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::raycast
#endif  // HWY_ONCE
