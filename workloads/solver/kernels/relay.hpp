// A schedule with no barrier between regions. A body stays in its home region, except for the contacts that
// another region visits. Before and after each of those, its velocity is handed over through a mailbox.
// Two masks for each body decide all hand-overs, so a frame's schedule is made in parallel.
#pragma once

#include <bit>
#include <cstdint>

#include "workloads/solver/solver.hpp"

namespace fairspeed::solver {

/// `bits` is not 0.
FAIRSPEED_HOST_DEVICE inline int highest_bit(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return 31 - __clz(static_cast<int>(bits));
#else
  return 31 - std::countl_zero(bits);
#endif
}

FAIRSPEED_HOST_DEVICE inline int lowest_bit(std::uint32_t bits) { return highest_bit(bits & (0 - bits)); }

/// One body's hand-overs. A `colour` is that of one of its contacts.
class alignas(16) Relay {
 public:
  Relay() = default;
  /// Each mask has a bit for each colour: of all the body's contacts, and of those that another region
  /// visits.
  FAIRSPEED_HOST_DEVICE Relay(std::uint32_t all, std::uint32_t away)
      : all_(all), receiving_(away), sending_(away) {
    for (; away != 0; away &= away - 1) {
      receiving_ |= 1U << after(lowest_bit(away));
      sending_ |= 1U << before(lowest_bit(away));
    }
  }

  FAIRSPEED_HOST_DEVICE bool receives(int colour) const { return (receiving_ >> colour & 1) != 0; }
  FAIRSPEED_HOST_DEVICE bool sends(int colour) const { return (sending_ >> colour & 1) != 0; }
  FAIRSPEED_HOST_DEVICE bool is_first(int colour) const { return colour == lowest_bit(all_); }
  /// Between iterations, and so at the start and the end, the body is in the mailbox of its first contact.
  FAIRSPEED_HOST_DEVICE bool rests_in_mailbox() const { return all_ != 0 && receives(lowest_bit(all_)); }

  /// The colour of the next contact. Unless it is greater, that is in the next iteration.
  FAIRSPEED_HOST_DEVICE int after(int colour) const {
    const std::uint32_t later = all_ & ~((2U << colour) - 1);
    return lowest_bit(later != 0 ? later : all_);
  }

 private:
  FAIRSPEED_HOST_DEVICE int before(int colour) const {
    const std::uint32_t earlier = all_ & ((1U << colour) - 1);
    return highest_bit(earlier != 0 ? earlier : all_);
  }

  std::uint32_t all_ = 0;
  std::uint32_t receiving_ = 0;
  std::uint32_t sending_ = 0;
};

}  // namespace fairspeed::solver
