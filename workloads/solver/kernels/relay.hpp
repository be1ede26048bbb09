// A schedule with no barrier between regions. Each region keeps a copy, a slot, of every body that its
// contacts touch. Where a body's next contact is in another region, its velocity is handed over.
#pragma once

#include <cstdint>
#include <vector>

#include "workloads/solver/kernels/regions.hpp"

namespace fairspeed::solver {

/// One end of a contact. Slot 0 of each region is the ground.
struct Link {
  std::uint32_t slot : 26;
  /// Unless 0, the velocity comes from another region's contact this many colours earlier, counting back
  /// into the previous iteration. Before the first iteration, the slot's own starting velocity holds.
  std::uint32_t receives : 5;
  std::uint32_t sends : 1;
};

struct Visit {
  Link upper, lower;
  std::int32_t contact;
};

struct Slot {
  std::int32_t body;
  bool holds_result;  ///< True for one slot of each body.
};

struct Relay {
  Relay(const Regions& regions, const Pair* pairs, Index bodies);

  std::vector<Visit> visits;                 ///< By region and then by colour, those with a hand-over first.
  std::vector<std::int32_t> first_visit{0};  ///< Of each region's each colour, and the end.
  std::vector<Slot> slots;
  std::vector<std::int32_t> first_slot{0};  ///< Of each region, and the end.
};

}  // namespace fairspeed::solver
