// A packet of neighbouring rays, one in each SIMD lane, marches through the bricks together, and jumps where
// all of them are in empty space. What remains is limited by the gathers that fetch each cell's corners. The
// transfer table fits in registers, and a thread takes a tile of packets, whose bricks stay in its L2 cache.
#include <algorithm>
#include <bit>
#include <utility>

#include "common/core/typed_contender.hpp"
#include "cpu/runtime/prefetch.hpp"
#include "workloads/raycast/kernels/bricks.hpp"

// foreach_target.h includes this file again for each SIMD target, and must come before highway.h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/raycast/tuned.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/raycast/packet-inl.hpp"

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

HWY_INLINE float least(Mask among, Floats k) {
  return hn::GetLane(hn::MinOfLanes(df, hn::IfThenElse(among, k, hn::Set(df, kNever))));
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

HWY_INLINE Light march(const Packet& packet, const Table& table, Prefetcher& prefetcher) {
  Light light;
  for (Floats& sum : light.sum) sum = hn::Zero(df);
  light.transmittance = hn::IfThenElseZero(packet.hits, hn::Set(df, 1));
  float k = least(packet.hits, packet.first);
  while (k < kNever) {
    const Mask live = hn::And(hn::Gt(light.transmittance, hn::Zero(df)), hn::Le(hn::Set(df, k), packet.last));
    Place places[kBatch];
    places[0] = packet.locate(k);
    if (hn::AllFalse(df, visible(live, places[0]))) {
      k = std::max(k + 1, least(live, packet.leave(places[0])));
      continue;
    }
    for (int i = 1; i < kBatch; ++i) places[i] = packet.locate(k + static_cast<float>(i));
    // Packets go rightwards and down, so the last lane is the first in a new brick.
    prefetcher.reach(hn::ExtractLane(places[kBatch - 1].entry, kLanes - 1));
    Floats values[kBatch];
    for (int i = 0; i < kBatch; ++i) values[i] = packet.field(places[i], visible(live, places[i]));
    for (const Floats value : values) composite(table, value, light);
    k += kBatch;
  }
  return light;
}

void cast_packet(const Scene& scene, const Bricks& bricks, const Table& table, Prefetcher& prefetcher, int x,
                 int y) {
  const Light light = march(Packet(scene, bricks, x, y), table, prefetcher);
  Colour colours[kLanes];
  hn::StoreInterleaved4(light.sum[0], light.sum[1], light.sum[2], light.sum[3], df,
                        reinterpret_cast<float*>(colours));
  for (int lane = 0; lane < kLanes; ++lane) {
    const int column = x + lane % kPacketWidth;
    const int row = y + lane / kPacketWidth;
    if (column < scene.width && row < scene.height) scene.pixel(column, row) = colours[lane];
  }
}

void cast_all(const Scene& scene, const Bricks& bricks) {
  const Table table(scene);
  const Index across = ceil_div(scene.width, kTile);
  parallel_for(across * ceil_div(scene.height, kTile), [&](Index tile) {
    const auto left = static_cast<int>(tile % across * kTile);
    const auto top = static_cast<int>(tile / across * kTile);
    Prefetcher prefetcher(bricks);
    for (int y = top; y < std::min(top + kTile, scene.height); y += kPacketHeight) {
      for (int x = left; x < std::min(left + kTile, scene.width); x += kPacketWidth) {
        cast_packet(scene, bricks, table, prefetcher, x, y);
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
  }

  void run(const Raycast& problem, const Raycast::Buffers& buffers, Context& /*context*/) const {
    HWY_DYNAMIC_DISPATCH(cast_all)(Scene(problem, buffers), bricks_);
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
};

FAIRSPEED_CONTENDER(Raycast, "cpu/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::raycast
#endif  // HWY_ONCE
