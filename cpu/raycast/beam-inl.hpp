// The space that a packet's rays pass through, with a stretch of it in each SIMD lane.
#if defined(FAIRSPEED_RAYCAST_BEAM) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_RAYCAST_BEAM
#undef FAIRSPEED_RAYCAST_BEAM
#else
#define FAIRSPEED_RAYCAST_BEAM
#endif

#include "cpu/raycast/occupancy.hpp"
#include "cpu/raycast/packet-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::raycast::HWY_NAMESPACE {

/// A stretch is `kSamples` samples of every ray.
template <int kSamples>
class Beam {
 public:
  /// Some ray of the packet hits.
  HWY_INLINE Beam(const Packet& packet, const Bricks& bricks, const std::int32_t* occupancy)
      : last(greatest(packet.hits, packet.last)), count_(bricks.count), occupancy_(occupancy) {
    for (int a = 0; a < 3; ++a) {
      origin_[a] = greatest(packet.hits, packet.origin[a]);
      least_step_[a] = least(packet.hits, packet.step[a]);
      greatest_step_[a] = greatest(packet.hits, packet.step[a]);
      const float width = (greatest_step_[a] - least_step_[a]) * (last + kSamples) +
                          std::abs(least_step_[a]) * (kSamples - 1);
      is_narrow = is_narrow && width < kWidest;
    }
  }

  /// Bit i is clear if nothing shows in the i-th stretch from sample `k`, which is not negative. Only for a
  /// narrow beam.
  HWY_INLINE std::uint32_t visible_stretches(float k) const {
    const Floats starts = hn::MulAdd(hn::Iota(df, 0), hn::Set(df, kSamples), hn::Set(df, k));
    Ints brick = hn::Zero(di);
    // The first and the last block of a stretch along each axis, counted from the start of `brick`.
    Ints low[3];
    Ints high[3];
    for (int a = 2; a >= 0; --a) {
      const Ints from = block(a, starts, least_step_[a], least_step_[a] < 0);
      const Ints to = block(a, starts, greatest_step_[a], greatest_step_[a] > 0);
      brick = hn::Add(hn::Mul(brick, hn::Set(di, count_[a])), hn::ShiftRight<1>(from));
      low[a] = hn::And(from, hn::Set(di, 1));
      high[a] = hn::Sub(to, hn::Sub(from, low[a]));
    }
    const Ints near = hn::GatherIndex(di, occupancy_, brick);
    const Ints far = hn::GatherIndex(di, occupancy_ + count_[0] * count_[1], brick);
    const Ints layers[] = {near, hn::ShiftRight<16>(near), far, hn::ShiftRight<16>(far)};
    Ints seen = hn::IfThenElseZero(hn::Eq(low[2], hn::Zero(di)), layers[0]);
    for (int z = 1; z < 4; ++z)
      seen = hn::Or(seen, hn::IfThenZeroElse(hn::Lt(high[2], hn::Set(di, z)), layers[z]));
    const Ints rows = hn::And(bits_of_run<2>(low[1], high[1]), hn::Set(di, 0x1111));
    const Ints layer = hn::Mul(rows, bits_of_run<0>(low[0], high[0]));
    std::uint8_t bytes[8] = {};
    hn::StoreMaskBits(di, hn::Ne(hn::And(seen, layer), hn::Zero(di)), bytes);
    return bytes[0] | bytes[1] << 8;
  }

  const float last;
  /// No stretch is wider than a brick.
  bool is_narrow = true;

 private:
  /// With room for roundings.
  static constexpr float kWidest = Bricks::kCells - 0.5f;

  /// Ones in the fields of 2^kShift bits from `low` to `high`, inclusive.
  template <int kShift>
  static HWY_INLINE Ints bits_of_run(Ints low, Ints high) {
    const Ints one = hn::Set(di, 1);
    return hn::Sub(hn::Shl(one, hn::ShiftLeft<kShift>(hn::Add(high, one))),
                   hn::Shl(one, hn::ShiftLeft<kShift>(low)));
  }

  /// Where a ray with that step is at one end of each stretch. It is rounded as the ray's own place is, so
  /// the extreme steps bound all the rays exactly.
  HWY_INLINE Ints block(int axis, Floats starts, float step, bool at_end) const {
    const Floats k = hn::Add(starts, hn::Set(df, at_end ? kSamples - 1 : 0));
    const Floats at = hn::MulAdd(k, hn::Set(df, step), hn::Set(df, origin_[axis]));
    const Floats inside = hn::Min(hn::Max(at, hn::Zero(df)),
                                  hn::Set(df, static_cast<float>(count_[axis] * Bricks::kCells - 1)));
    return hn::ShiftRight<Occupancy::kShift>(whole(inside));
  }

  Cell count_;
  const std::int32_t* occupancy_;
  Triple origin_;
  Triple least_step_;
  Triple greatest_step_;
};

}  // namespace fairspeed::raycast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
