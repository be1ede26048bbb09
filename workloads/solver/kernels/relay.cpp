#include "workloads/solver/kernels/relay.hpp"

#include <algorithm>
#include <utility>

namespace fairspeed::solver {
namespace {

/// Calls `visit(body, link)` for each end of a contact that is not the ground.
template <class Function>
void for_ends(Visit& contact, const Pair* pairs, Function visit) {
  const auto [upper, lower] = pairs[contact.contact];
  visit(upper, contact.upper);
  if (lower != kGround) visit(lower, contact.lower);
}

}  // namespace

Relay::Relay(const Regions& regions, const Pair* pairs, Index bodies) {
  const int colours = regions.colours();
  for (int region = 0; region < regions.count(); ++region) {
    for (int colour = 0; colour < colours; ++colour) {
      first_visit.push_back(first_visit.back() + std::ssize(regions.contacts(region, colour)));
    }
  }
  visits.resize(first_visit.back());
  const auto group = [&](int region, int colour) {
    const std::int32_t* first = &first_visit[region * colours + colour];
    return std::span(visits.data() + first[0], visits.data() + first[1]);
  };

  // Two iterations, so that each body's first contact learns of its last.
  struct Touch {
    Link* link = nullptr;
    int region = 0;
    int phase = 0;
  };
  std::vector<Touch> latest(bodies);
  for (int phase = 0; phase < 2 * colours; ++phase) {
    for (int region = 0; region < regions.count(); ++region) {
      const std::int32_t* contact = regions.contacts(region, phase % colours).data();
      for (Visit& visit : group(region, phase % colours)) {
        visit.contact = *contact++;
        for_ends(visit, pairs, [&](std::int32_t body, Link& link) {
          const Touch previous = std::exchange(latest[body], {&link, region, phase});
          if (previous.link == nullptr || previous.region == region) return;
          previous.link->sends = 1;
          link.receives = phase - previous.phase;
        });
      }
    }
  }

  // A body's latest slot, which is the current region's if it is past that region's ground.
  std::vector<std::int32_t> slot_of(bodies, 0);
  for (int region = 0; region < regions.count(); ++region) {
    const std::int32_t ground = first_slot.back();
    slots.push_back({kGround, false});
    const auto slot_for = [&](std::int32_t body) {
      if (slot_of[body] <= ground) {
        slot_of[body] = std::ssize(slots);
        const int last_region = latest[body].link == nullptr ? region : latest[body].region;
        slots.push_back({body, last_region == region});
      }
      return slot_of[body] - ground;
    };
    for (const std::int32_t body : regions.bodies(region)) slot_for(body);
    for (int colour = 0; colour < colours; ++colour) {
      for (Visit& visit : group(region, colour)) {
        for_ends(visit, pairs, [&](std::int32_t body, Link& link) { link.slot = slot_for(body); });
      }
      std::ranges::stable_partition(group(region, colour), [](const Visit& visit) {
        return visit.upper.receives || visit.upper.sends || visit.lower.receives || visit.lower.sends;
      });
    }
    first_slot.push_back(std::ssize(slots));
  }
}

}  // namespace fairspeed::solver
