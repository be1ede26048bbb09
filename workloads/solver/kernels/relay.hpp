// A schedule with no barrier between regions. A body stays in its home region, except for the contacts that
// another region visits. Before and after each of those, its velocity is handed over through its mailbox.
// Two masks for each body decide all hand-overs, so a frame's schedule is made in parallel.
#pragma once

#include <bit>
#include <cstdint>

#include "workloads/solver/solver.hpp"

namespace fairspeed::solver {

/// The colours of a body's contacts, a bit for each.
struct alignas(8) Touches {
  std::uint32_t all = 0;
  std::uint32_t away = 0;  ///< Those that another region visits.

  /// The colour of the body's last contact, if that is away; otherwise -1.
  FAIRSPEED_HOST_DEVICE int ends_away() const;
};

/// One end of a contact.
struct Link {
  /// A value of `receives` that is no count of colours.
  static constexpr std::uint32_t kOnGround = 31;

  std::uint32_t place : 26;  ///< Of the body, in `Regions::order`.
  /// Unless 0, the velocity comes from the contact this many colours earlier, counting back into the previous
  /// iteration. Before the first iteration, the mailbox holds the starting velocity.
  std::uint32_t receives : 5;
  std::uint32_t sends : 1;

  FAIRSPEED_HOST_DEVICE bool on_ground() const { return receives == kOnGround; }
  FAIRSPEED_HOST_DEVICE bool hands_over() const { return !on_ground() && (receives != 0 || sends != 0); }
};

/// `bits` is not 0.
FAIRSPEED_HOST_DEVICE inline int highest_bit(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return 31 - __clz(static_cast<int>(bits));
#else
  return 31 - std::countl_zero(bits);
#endif
}

FAIRSPEED_HOST_DEVICE inline int Touches::ends_away() const {
  return away > (all & ~away) ? highest_bit(away) : -1;
}

/// For the body's contact of one colour, in a frame that has `colours`.
FAIRSPEED_HOST_DEVICE inline Link link_of(std::uint32_t place, Touches touches, int colour, int colours) {
  const std::uint32_t own = 1U << colour;
  const std::uint32_t earlier = touches.all & (own - 1);
  const std::uint32_t later = touches.all & ~(2 * own - 1);
  const int previous = highest_bit(earlier != 0 ? earlier : touches.all);
  const std::uint32_t coming = later != 0 ? later : touches.all;
  const std::uint32_t next = coming & (0 - coming);
  const auto wait = static_cast<std::uint32_t>(colour - previous + (earlier != 0 ? 0 : colours));
  return {.place = place,
          .receives = (touches.away & (own | 1U << previous)) != 0 ? wait : 0,
          .sends = (touches.away & (own | next)) != 0};
}

}  // namespace fairspeed::solver
