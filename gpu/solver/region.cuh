// A block's region of the pile: how its bodies and visits get into shared memory, and its velocities out.
#pragma once

#include <array>

#include "gpu/solver/schedule.cuh"
#include "gpu/solver/visit.cuh"

namespace fairspeed::solver {

/// As many as can have 128 registers each, which hold two bodies and three visits.
inline constexpr int kThreads = 512;

struct Plan {
  Schedule schedule;
  const std::int32_t* order;  ///< The body at each place.
  const float2* inverses;     ///< Of the mass and inertia at each place.
  /// In global memory, for what has no room in shared memory.
  Half* slots;
  uint4* tiles;
  int held;  ///< The visits of a region that are in shared memory, in whole tiles.
};

/// Reads the four aligned words that a contact lies in, which takes far fewer requests than its floats would.
/// The last contact's words may reach past the buffer.
__device__ inline Contact load_contact(const Contact* contacts, Index number, Index count) {
  constexpr int kFloats = sizeof(Contact) / sizeof(float);
  static_assert(kFloats == 13, "each contact starts one float further into a word");
  if (number + 1 == count) return contacts[number];
  const float4* const from = reinterpret_cast<const float4*>(contacts) + number * kFloats / 4;
  const std::array words{__ldg(from), __ldg(from + 1), __ldg(from + 2), __ldg(from + 3)};
  using Floats = std::array<float, 16>;
  Floats floats = __builtin_bit_cast(Floats, words);
#pragma unroll
  for (int i = 0; i <= kFloats; ++i) floats[i] = number & 2 ? floats[i + 2] : floats[i];
  std::array<float, kFloats> own;
#pragma unroll
  for (int i = 0; i < kFloats; ++i) own[i] = number & 1 ? floats[i + 1] : floats[i];
  return __builtin_bit_cast(Contact, own);
}

/// Slot 0 is the ground, and the region's own bodies follow. Visits are numbered from the region's first.
template <bool kSharedSlots>
class Region {
 public:
  __device__ Region(const Plan& plan, uint4* shared)
      : plan_(plan),
        first_visit_(plan.schedule.first_visit + blockIdx.x * (kGroups + 1)),
        base_(first_visit_[0]),
        first_place_(plan.schedule.first_place[blockIdx.x]),
        bodies_(plan.schedule.first_place[blockIdx.x + 1] - first_place_),
        held_tiles_(shared),
        linear_(kSharedSlots ? reinterpret_cast<Half*>(shared + Shelf::kWords * plan.held)
                             : plan.slots + 2 * (first_place_ + blockIdx.x)),
        angular_(linear_ + bodies_ + 1) {}

  __device__ int first_of(int group) const { return first_visit_[group] - base_; }
  __device__ Shelf shelf(int i) const {
    return {i < plan_.held ? held_tiles_ : plan_.tiles,
            static_cast<unsigned>(i < plan_.held ? i : base_ + i)};
  }
  __device__ std::uint32_t mailbox(int i, bool second) const {
    return plan_.schedule.mailboxes.number(base_ + i, second);
  }
  __device__ int contact(int i) const { return __ldg(&plan_.schedule.tickets[base_ + i].contact); }

  __device__ Motion load(int slot) const {
    const Half linear = linear_[slot];
    const Half angular = angular_[slot];
    return {linear.velocity, linear.inverse, angular.velocity, angular.inverse};
  }
  __device__ void store(int slot, const Motion& motion) const {
    linear_[slot] = {motion.linear, motion.inverse_mass};
    angular_[slot] = {motion.angular, motion.inverse_inertia};
  }

  /// Called by all threads of the block.
  __device__ void fill(const Contact* contacts, const Velocity* given) const {
    if (threadIdx.x == 0) store(0, {});
    for (int s = threadIdx.x; s < bodies_; s += kThreads) store(s + 1, starting(first_place_ + s, given));
    const int visits = first_of(kGroups);
    const int outer_visits = first_of(kMaxColours);
    const auto ticket_of = [&](int i) { return i < visits ? plan_.schedule.tickets[base_ + i] : Ticket{}; };
    Ticket coming = ticket_of(threadIdx.x);
    for (int i = threadIdx.x; i < visits; i += kThreads) {
      const Ticket ticket = coming;
      coming = ticket_of(i + kThreads);
      Visit visit{at_home(ticket.upper), at_home(ticket.lower),
                  load_contact(contacts, ticket.contact, plan_.schedule.contacts)};
      if (i < outer_visits) connect(visit, i, ticket, given);
      shelf(i).store(visit);
    }
    __syncthreads();
  }

  /// Called by all threads of the block, after that many iterations.
  __device__ void write(Velocity* solved, int iterations) const {
    for (int s = threadIdx.x; s < bodies_; s += kThreads) {
      const int body = plan_.order[first_place_ + s];
      const Motion motion = load(s + 1);
      if (!plan_.schedule.relays[first_place_ + s].rests_in_mailbox())
        solved[body] = {motion.linear, motion.angular};
    }
    const int outer_visits = first_of(kMaxColours);
    for (int i = threadIdx.x; i < outer_visits; i += kThreads) {
      const Visit visit = shelf(i).load();
      const auto collect = [&](const Route& route, bool second) {
        if (!route.receives() || route.from == Route::kByMail) return;
        const int body = plan_.order[~route.from];
        Motion mail;
        do mail = plan_.schedule.mailboxes.peek(mailbox(i, second));
        while (!Mailboxes::is_for(mail, iterations));
        solved[body] = {mail.linear, mail.angular};
      };
      collect(visit.upper, false);
      collect(visit.lower, visit.upper.receives());
    }
  }

 private:
  __device__ Motion starting(int place, const Velocity* given) const {
    const Velocity velocity = given[__ldg(plan_.order + place)];
    const float2 inverses = __ldg(plan_.inverses + place);
    return {velocity.linear, inverses.x, velocity.angular, inverses.y};
  }

  __device__ Route at_home(int place) const {
    const int slot = place - first_place_ + 1;
    return place == kGround ? Route{0, Route::kNowhere} : Route{slot, slot};
  }

  /// Puts the hand-overs into the routes of visit `i`, and posts the starting velocities that it waits for.
  __device__ void connect(Visit& visit, int i, const Ticket& ticket, const Velocity* given) const {
    const Schedule& schedule = plan_.schedule;
    const int colour = ticket.colour;
    const Relay upper = schedule.relays[ticket.upper];
    const Relay lower = ticket.lower == kGround ? Relay() : schedule.relays[ticket.lower];
    const auto send = [&](Route& route, int place, const Relay& relay) {
      const int after = relay.after(colour);
      route.to = Route::towards(schedule.entry(after, place).number, after <= colour);
    };
    const auto receive = [&](Route& route, int place, const Relay& relay, bool second) {
      route.from = relay.is_first(colour) ? ~place : Route::kByMail;
      if (relay.is_first(colour)) schedule.mailboxes.post(mailbox(i, second), starting(place, given), 0);
    };
    if (upper.sends(colour)) send(visit.upper, ticket.upper, upper);
    if (lower.sends(colour)) send(visit.lower, ticket.lower, lower);
    if (upper.receives(colour)) receive(visit.upper, ticket.upper, upper, false);
    if (lower.receives(colour)) receive(visit.lower, ticket.lower, lower, upper.receives(colour));
  }

  const Plan& plan_;
  const std::int32_t* first_visit_;
  int base_;
  int first_place_;
  int bodies_;
  uint4* held_tiles_;
  Half* linear_;
  Half* angular_;
};

}  // namespace fairspeed::solver
