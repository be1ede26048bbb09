// Turns a frame's contacts into each region's stream of visits, on the card: mark which colours touch each
// body, count the visits of each group, sum the counts, and pack.
#pragma once

#include <cooperative_groups.h>

#include <cub/block/block_scan.cuh>

#include "workloads/solver/kernels/relay.hpp"

namespace fairspeed::solver {

inline constexpr int kScheduleThreads = 256;
/// Of a region: for each colour, the visits with a hand-over, and then the rest, whose warps never poll.
inline constexpr int kGroups = 2 * kMaxColours;

struct alignas(8) Home {
  std::int32_t place;  ///< In `Regions::order`.
  std::int32_t region;
};

/// All that a visit reads, stored as four arrays of 16-byte words so that a warp's loads coalesce.
struct Record {
  static constexpr int kWords = 4;
  Link upper, lower;
  std::int32_t number;
  Contact contact;
};
struct RecordWords {
  uint4 words[Record::kWords];
};

/// Where a contact goes, and how its ends are linked.
struct alignas(16) Ticket {
  Link upper, lower;
  std::int32_t group, rank;
};

struct Schedule {
  const Home* homes;  ///< By body.
  /// These two start each frame at 0. The latter ends as each group's first visit, and the end.
  Touches* touches;  ///< By place.
  std::int32_t* first_visit;
  Ticket* tickets;
  uint4* records;
  Index contacts;
};

/// Called by all threads of a block. The result holds `colour_start` for `colour_of`.
__device__ inline const std::int32_t* share_colours(const std::int32_t* colour_start) {
  __shared__ std::int32_t start[kMaxColours + 1];
  if (threadIdx.x <= kMaxColours) start[threadIdx.x] = colour_start[threadIdx.x];
  __syncthreads();
  return start;
}

__device__ inline int colour_of(Index contact, const std::int32_t* colour_start) {
  int colour = 0;
  while (colour_start[colour + 1] <= contact) ++colour;
  return colour;
}

__device__ inline Index own_contact() { return Index{blockIdx.x} * kScheduleThreads + threadIdx.x; }

static __global__ void mark_touches(const Schedule schedule, const Pair* pairs,
                                    const std::int32_t* colour_start) {
  const std::int32_t* const start = share_colours(colour_start);
  const Index i = own_contact();
  if (i >= schedule.contacts) return;
  const Pair pair = pairs[i];
  const std::uint32_t bit = 1U << colour_of(i, start);
  const Home upper = schedule.homes[pair.upper];
  atomicOr(&schedule.touches[upper.place].all, bit);
  if (pair.lower == kGround) return;
  const Home lower = schedule.homes[pair.lower];
  atomicOr(&schedule.touches[lower.place].all, bit);
  if (lower.region != upper.region) atomicOr(&schedule.touches[lower.place].away, bit);
}

static __global__ void issue_tickets(const Schedule schedule, const Pair* pairs,
                                     const std::int32_t* colour_start) {
  const std::int32_t* const start = share_colours(colour_start);
  const Index i = own_contact();
  if (i >= schedule.contacts) return;
  const Pair pair = pairs[i];
  const int colour = colour_of(i, start);
  const int colours = count_colours(start);
  const auto link = [&](std::int32_t body) {
    if (body == kGround) return Link{.place = 0, .receives = Link::kOnGround, .sends = 0};
    const std::int32_t place = schedule.homes[body].place;
    return link_of(place, schedule.touches[place], colour, colours);
  };
  Ticket ticket{link(pair.upper), link(pair.lower)};
  ticket.group = schedule.homes[pair.upper].region * kGroups + 2 * colour +
                 (ticket.upper.hands_over() || ticket.lower.hands_over() ? 0 : 1);
  // A warp's contacts of one group take consecutive ranks, so they are packed side by side.
  const auto peers =
      cooperative_groups::labeled_partition(cooperative_groups::coalesced_threads(), ticket.group);
  if (peers.thread_rank() == 0) ticket.rank = atomicAdd(&schedule.first_visit[ticket.group], peers.size());
  ticket.rank = peers.shfl(ticket.rank, 0) + peers.thread_rank();
  schedule.tickets[i] = ticket;
}

/// One block, with a thread for each region at a time.
static __global__ void sum_groups(std::int32_t* first_visit, int regions) {
  using Scan = cub::BlockScan<int, kScheduleThreads>;
  __shared__ Scan::TempStorage storage;
  int before = 0;
  for (int base = 0; base < regions; base += kScheduleThreads) {
    const int region = base + threadIdx.x;
    int counts[kGroups];
#pragma unroll
    for (int g = 0; g < kGroups; ++g) counts[g] = region < regions ? first_visit[region * kGroups + g] : 0;
    int total = 0;
    Scan(storage).ExclusiveSum(counts, counts, total);
#pragma unroll
    for (int g = 0; g < kGroups; ++g) {
      if (region < regions) first_visit[region * kGroups + g] = before + counts[g];
    }
    before += total;
    __syncthreads();
  }
  if (threadIdx.x == 0) first_visit[regions * kGroups] = before;
}

static __global__ void pack_records(const Schedule schedule, const Contact* contacts) {
  const Index i = own_contact();
  if (i >= schedule.contacts) return;
  const Ticket ticket = schedule.tickets[i];
  const auto packed = __builtin_bit_cast(
      RecordWords, Record{ticket.upper, ticket.lower, static_cast<std::int32_t>(i), contacts[i]});
  const Index visit = schedule.first_visit[ticket.group] + ticket.rank;
  for (int w = 0; w < Record::kWords; ++w) schedule.records[w * schedule.contacts + visit] = packed.words[w];
}

inline void launch_schedule(const Schedule& schedule, const Solver::Buffers& frame, int regions,
                            cudaStream_t stream) {
  const auto blocks = static_cast<unsigned>(ceil_div(schedule.contacts, kScheduleThreads));
  const Pair* const pairs = rows_of<Pair>(frame.pair);
  mark_touches<<<blocks, kScheduleThreads, 0, stream>>>(schedule, pairs, frame.colour_start.data());
  issue_tickets<<<blocks, kScheduleThreads, 0, stream>>>(schedule, pairs, frame.colour_start.data());
  sum_groups<<<1, kScheduleThreads, 0, stream>>>(schedule.first_visit, regions);
  pack_records<<<blocks, kScheduleThreads, 0, stream>>>(schedule, rows_of<Contact>(frame.contact));
}

}  // namespace fairspeed::solver
