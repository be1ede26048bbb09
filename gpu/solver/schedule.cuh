// Puts a frame's contacts in the order of each region's visits, on the card. No body is twice in a colour, so
// a table by colour and body sorts the contacts into regions without atomics. Then a block numbers each
// region's visits.
#pragma once

#include "gpu/solver/mailbox.cuh"
#include "workloads/solver/kernels/relay.hpp"

namespace fairspeed::solver {

inline constexpr int kWarp = 32;
inline constexpr int kScheduleThreads = 256;
inline constexpr int kOrderThreads = 1024;
/// Of a region: each colour's outer visits, which have a hand-over, and then each colour's inner ones.
inline constexpr int kGroups = 2 * kMaxColours;

struct alignas(8) Home {
  std::int32_t place;  ///< In `Regions::order`.
  std::int32_t region;
};

/// A body's part in one colour.
struct alignas(8) Entry {
  static constexpr std::int32_t kLowerAtHome = kGround - 1;
  static constexpr std::int32_t kLowerAway = kGround - 2;
  static constexpr std::int32_t kIdle = kGround - 3;

  /// One of those, or for an upper body the lower one's place or kGround.
  std::int32_t role;
  /// An upper body's contact. For either end, if it receives, this then becomes the number of its mailbox.
  std::uint32_t number;
};

struct alignas(16) Ticket {
  std::int32_t upper, lower;  ///< Places, or kGround.
  std::int32_t contact, colour;
};

struct Schedule {
  __device__ Entry& entry(int colour, int place) const { return table[colour * bodies + place]; }

  const Home* homes;                ///< By body.
  const std::int32_t* first_place;  ///< Of each region, and the end.
  Entry* table;
  Relay* relays;              ///< By place.
  std::int32_t* visits_made;  ///< So far, by all regions.
  std::int32_t* first_visit;  ///< For each region: that of each group, and the end.
  Ticket* tickets;            ///< By visit.
  Mailboxes mailboxes;
  Index bodies, contacts;
};

/// How many of the colours start before `contact`. All lanes of a warp make the same call.
__device__ inline int colours_before(Index contact, const std::int32_t* colour_start) {
  const int lane = threadIdx.x % kWarp;
  return __popc(__ballot_sync(0xffffffff, lane < kMaxColours && colour_start[lane] < contact));
}

static __global__ void clear_table(const Schedule schedule, const std::int32_t* colour_start) {
  const int colours = colours_before(schedule.contacts, colour_start);
  const int place = blockIdx.x * kScheduleThreads + threadIdx.x;
  if (place >= schedule.bodies) return;
  for (int colour = 0; colour < colours; ++colour) schedule.entry(colour, place) = {Entry::kIdle};
}

static __global__ void enter_contacts(const Schedule schedule, const Pair* pairs,
                                      const std::int32_t* colour_start) {
  const Index i = Index{blockIdx.x} * kScheduleThreads + threadIdx.x;
  if (i == 0) *schedule.visits_made = 0;
  const Pair pair = pairs[min(i, schedule.contacts - 1)];
  int colour = colours_before(i - threadIdx.x % kWarp + 1, colour_start) - 1;
  if (i >= schedule.contacts) return;
  const Home upper = schedule.homes[pair.upper];
  const Home lower = pair.lower == kGround ? Home{kGround} : schedule.homes[pair.lower];
  while (colour_start[colour + 1] <= i) ++colour;
  schedule.entry(colour, upper.place) = {lower.place, static_cast<std::uint32_t>(i)};
  if (pair.lower == kGround) return;
  schedule.entry(colour,
                 lower.place) = {lower.region == upper.region ? Entry::kLowerAtHome : Entry::kLowerAway};
}

/// A visit, and which of its ends have hand-overs.
struct Errand {
  __device__ bool receives() const { return upper_receives || lower_receives; }
  __device__ int group() const { return receives() || sends ? ticket.colour : kMaxColours + ticket.colour; }

  Ticket ticket;
  bool upper_receives, lower_receives, sends;
};

/// The block's threads share out the visits of the region that has the places [begin, end).
template <class Act>
__device__ void for_each_errand(const Schedule& schedule, int begin, int end, int colours, Act act) {
  for (int upper = begin + threadIdx.x; upper < end; upper += kOrderThreads) {
    const Relay own = schedule.relays[upper];
    Entry coming = schedule.entry(0, upper);
#pragma unroll 1
    for (int colour = 0; colour < colours; ++colour) {
      const auto [lower, contact] = coming;
      if (colour + 1 < colours) coming = schedule.entry(colour + 1, upper);
      if (lower < kGround) continue;
      const bool at_home = lower >= begin && lower < end;
      const bool is_guest = !at_home && lower != kGround;
      const Relay other = at_home ? schedule.relays[lower] : Relay();
      act(Errand{.ticket = {upper, lower, static_cast<std::int32_t>(contact), colour},
                 .upper_receives = own.receives(colour),
                 .lower_receives = is_guest || other.receives(colour),
                 .sends = is_guest || own.sends(colour) || other.sends(colour)});
    }
  }
}

/// A block for each region. Visits that only send fill their group from its end, so that their warps never
/// poll.
static __global__ void __launch_bounds__(kOrderThreads)
    order_visits(const Schedule schedule, const std::int32_t* colour_start) {
  __shared__ int counts[kGroups];
  __shared__ int base;
  __shared__ int fronts[kGroups + 1];
  __shared__ int backs[kGroups + 1];
  const int thread = threadIdx.x;
  const int begin = schedule.first_place[blockIdx.x];
  const int end = schedule.first_place[blockIdx.x + 1];
  const int colours = colours_before(schedule.contacts, colour_start);
  if (thread < kGroups) counts[thread] = 0;
  for (int place = begin + thread; place < end; place += kOrderThreads) {
    std::uint32_t all = 0;
    std::uint32_t away = 0;
#pragma unroll
    for (int colour = 0; colour < kMaxColours; ++colour) {
      const std::int32_t role = colour < colours ? schedule.entry(colour, place).role : Entry::kIdle;
      if (role != Entry::kIdle) all |= 1U << colour;
      if (role == Entry::kLowerAway) away |= 1U << colour;
    }
    schedule.relays[place] = Relay(all, away);
  }
  __syncthreads();

  for_each_errand(schedule, begin, end, colours,
                  [&](const Errand& errand) { atomicAdd(&counts[errand.group()], 1); });
  __syncthreads();
  int before = 0;
  if (thread <= kGroups) {
    for (int group = 0; group < kGroups; ++group) before += group < thread ? counts[group] : 0;
  }
  if (thread == kGroups) base = atomicAdd(schedule.visits_made, before);
  __syncthreads();
  if (thread <= kGroups)
    schedule.first_visit[blockIdx.x * (kGroups + 1) + thread] = fronts[thread] = backs[thread] =
        base + before;
  __syncthreads();

  for_each_errand(schedule, begin, end, colours, [&](const Errand& errand) {
    const Ticket& ticket = errand.ticket;
    const int visit = errand.sends && !errand.receives() ? atomicSub(&backs[errand.group() + 1], 1) - 1
                                                         : atomicAdd(&fronts[errand.group()], 1);
    schedule.tickets[visit] = ticket;
    const auto set_up_mailbox = [&](int place, bool second) {
      const std::uint32_t mailbox = schedule.mailboxes.number(visit, second);
      schedule.entry(ticket.colour, place).number = mailbox;
      schedule.mailboxes.clear(mailbox);
    };
    if (errand.upper_receives) set_up_mailbox(ticket.upper, false);
    if (errand.lower_receives) set_up_mailbox(ticket.lower, errand.upper_receives);
  });
}

inline void launch_schedule(const Schedule& schedule, const Solver::Buffers& frame, int regions,
                            cudaStream_t stream) {
  const std::int32_t* const colour_start = frame.colour_start.data();
  clear_table<<<ceil_div(schedule.bodies, kScheduleThreads), kScheduleThreads, 0, stream>>>(schedule,
                                                                                            colour_start);
  enter_contacts<<<ceil_div(schedule.contacts, kScheduleThreads), kScheduleThreads, 0, stream>>>(
      schedule, rows_of<Pair>(frame.pair), colour_start);
  order_visits<<<regions, kOrderThreads, 0, stream>>>(schedule, colour_start);
}

}  // namespace fairspeed::solver
