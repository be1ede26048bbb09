// A solve is hundreds of short colours, each waiting for the last, so it is limited by latency: that of a
// launch or a grid-wide barrier, and of scattered loads and stores in L2.
//
// Here one kernel runs the whole solve, after a few short ones have scheduled the frame's contacts. Each
// multiprocessor has a region of the pile, whose bodies stay in shared memory. Its visits stay there and in
// registers as far as they fit, and the rest stream past, fetched a colour ahead. Blocks never meet: a body
// whose next contact is in another region goes through a mailbox.
#include <algorithm>
#include <array>

#include "common/core/typed_contender.hpp"
#include "gpu/solver/download.hpp"
#include "gpu/solver/region.cuh"
#include "workloads/solver/kernels/coupled_rows.hpp"
#include "workloads/solver/kernels/regions.hpp"

namespace fairspeed::solver {
namespace {

/// A smaller region gains less from its multiprocessor than it loses in hand-overs.
constexpr Index kLeastRegion = 128;

/// A region's visits of one colour. The outer ones rank first, so that few warps poll.
struct alignas(16) Turn {
  __device__ int visit(int rank) const {
    return rank < outer ? first_outer + rank : first_inner + rank - outer;
  }

  int outer, count, first_outer, first_inner;
};

/// A thread's first visit in each of two neighbouring colours, in registers. Those cannot be indexed, so all
/// choices are made word by word.
class KeptVisits {
 public:
  /// Takes the first colours that would mostly be streamed.
  template <class Region>
  __device__ KeptVisits(const Region& region, const Turn* turns, int colours, int held) {
    while (first_ + 2 < colours && turns[first_].first_inner < held - kThreads / 4) ++first_;
#pragma unroll
    for (int k = 0; k < 2; ++k) {
      const Turn turn = turns[first_ + k];
      if (threadIdx.x < turn.count) visits_[k] = region.shelf(turn.visit(threadIdx.x)).load();
    }
  }

  __device__ bool has(int colour, int rank) const {
    return rank < kThreads && static_cast<unsigned>(colour - first_) < 2;
  }

  __device__ Visit load(int colour) const {
    using Words = std::array<std::uint32_t, sizeof(Visit) / sizeof(std::uint32_t)>;
    Words words = __builtin_bit_cast(Words, visits_[0]);
    const Words others = __builtin_bit_cast(Words, visits_[1]);
#pragma unroll
    for (int w = 0; w < std::ssize(words); ++w) words[w] = colour == first_ ? words[w] : others[w];
    return __builtin_bit_cast(Visit, words);
  }

  __device__ void store_impulses(int colour, const Visit& visit) {
#pragma unroll
    for (int k = 0; k < 2; ++k) {
      float (&impulse)[kRows] = visits_[k].impulse;
      for (int row = 0; row < kRows; ++row)
        impulse[row] = colour == first_ + k ? visit.impulse[row] : impulse[row];
    }
  }

 private:
  int first_ = 0;
  Visit visits_[2]{};
};

/// Makes visit `i`, once its bodies have come.
template <class Region>
__device__ void make_visit(Visit& visit, int i, const Region& region, const Mailboxes& mailboxes,
                           float friction, int iteration) {
  bool upper_waits = visit.upper.receives();
  bool lower_waits = visit.lower.receives();
  Motion upper{};
  Motion lower{};
  if (!upper_waits) upper = region.load(visit.upper.from);
  if (!lower_waits) lower = region.load(visit.lower.from);
  // No sooner: a look that comes before the mail holds it up.
  const auto look = [&] {
    if (upper_waits) upper = mailboxes.peek(region.mailbox(i, false));
    if (lower_waits) lower = mailboxes.peek(region.mailbox(i, visit.upper.receives()));
  };
  look();
  const CoupledRows rows(visit.contact);
  while (true) {
    upper_waits &= !Mailboxes::is_for(upper, iteration);
    lower_waits &= !Mailboxes::is_for(lower, iteration);
    if (!(upper_waits | lower_waits)) break;
    look();
  }
  upper = Mailboxes::opened(upper);
  lower = Mailboxes::opened(lower);
  rows.relax(friction, upper, lower, visit.impulse);
  if (visit.upper.sends()) mailboxes.post(visit.upper.mailbox(), upper, iteration + visit.upper.wraps());
  if (visit.lower.sends()) mailboxes.post(visit.lower.mailbox(), lower, iteration + visit.lower.wraps());
  if (visit.upper.keeps()) region.store(visit.upper.to, upper);
  if (visit.lower.keeps()) region.store(visit.lower.to, lower);
}

/// All blocks must be resident at once.
template <bool kSharedSlots>
__global__ void __launch_bounds__(kThreads, 1)
    solve_regions(const __grid_constant__ Plan plan, const __grid_constant__ InPlace out,
                  const Velocity* given, const std::int32_t* colour_start, int iterations) {
  extern __shared__ uint4 shared[];
  __shared__ Turn turns[kMaxColours];
  const Region<kSharedSlots> region(plan, shared);
  const int thread = threadIdx.x;
  const int colours = colours_before(plan.schedule.contacts, colour_start);
  if (thread < kMaxColours) {
    const auto size_of = [&](int group) { return region.first_of(group + 1) - region.first_of(group); };
    turns[thread] = {size_of(thread), size_of(thread) + size_of(kMaxColours + thread),
                     region.first_of(thread), region.first_of(kMaxColours + thread)};
  }
  region.fill(out.contacts, given);
  KeptVisits kept(region, turns, colours, plan.held);

  Turn turn = turns[0];
  Visit visit;
  Shelf shelf;
  int i = 0;
  const auto fetch = [&](int colour, int rank) {
    if (rank >= turn.count) return;
    i = turn.visit(rank);
    if (kept.has(colour, rank)) {
      visit = kept.load(colour);
    } else {
      shelf = region.shelf(i);
      visit = shelf.load();
    }
  };
  fetch(0, thread);
  for (int iteration = 0; iteration < iterations; ++iteration) {
    const bool is_last = iteration + 1 == iterations;
    for (int colour = 0; colour < colours; ++colour) {
      const int following = colour + 1 == colours ? 0 : colour + 1;
      const Turn coming = turns[following];
      for (int rank = thread; rank < turn.count; rank += kThreads) {
        const int contact = is_last ? region.contact(i) : 0;
        make_visit(visit, i, region, plan.schedule.mailboxes, out.friction, iteration);
        if (is_last) {
          for (int row = 0; row < kRows; ++row) out.impulses[contact][row] = visit.impulse[row];
        } else if (kept.has(colour, rank)) {
          kept.store_impulses(colour, visit);
        } else {
          shelf.store_impulses(visit);
        }
        fetch(colour, rank + kThreads);
      }
      turn = coming;
      fetch(following, thread);
      __syncthreads();
    }
  }
  region.write(out.velocities, iterations);
}

class Tuned {
 public:
  Tuned(const Solver& problem, const Solver::Buffers& constants, Context& context)
      : blocks_(std::min<Index>(cuda::attribute(cudaDevAttrMultiProcessorCount),
                                ceil_div(problem.bodies, kLeastRegion))) {
    const auto bodies = download(rows_of<Body>(constants.body), problem.bodies, cuda::stream(context));
    const Regions regions(bodies, blocks_);
    std::vector<Home> homes(bodies.size());
    std::vector<float2> inverses;
    std::vector<std::int32_t> first_place{0};
    for (int region = 0; region < blocks_; ++region) {
      for (const std::int32_t body : regions.bodies(region)) {
        homes[body] = {static_cast<std::int32_t>(inverses.size()), region};
        inverses.push_back({bodies[body].inverse_mass, bodies[body].inverse_inertia});
      }
      first_place.push_back(static_cast<std::int32_t>(inverses.size()));
    }
    plan_ = {.schedule = {.homes = upload(homes, context),
                          .first_place = upload(first_place, context),
                          .table = keep<Entry>(kMaxColours * problem.bodies, context),
                          .relays = keep<Relay>(problem.bodies, context),
                          .visits_made = keep<std::int32_t>(1, context),
                          .first_visit = keep<std::int32_t>(blocks_ * (kGroups + 1), context),
                          .tickets = keep<Ticket>(problem.contacts, context),
                          .mailboxes = {keep<Half>(4 * problem.contacts, context),
                                        static_cast<std::uint32_t>(problem.contacts)},
                          .bodies = problem.bodies,
                          .contacts = problem.contacts},
             .order = upload(regions.order(), context),
             .inverses = upload(inverses, context),
             .tiles = keep<uint4>(Shelf::kWords * round_up(problem.contacts, Shelf::kTileVisits), context)};
    choose_kernel(problem, context);
  }

  void run(const Solver& problem, const Solver::Buffers& buffers, Context& context) {
    const cudaStream_t stream = cuda::stream(context);
    const Velocity* given = rows_of<Velocity>(buffers.velocity);
    launch_schedule(plan_.schedule, buffers, blocks_, stream);
    InPlace out(problem, buffers);
    const std::int32_t* colour_start = buffers.colour_start.data();
    auto iterations = static_cast<int>(problem.iterations);
    void* arguments[] = {&plan_, &out, &given, &colour_start, &iterations};
    cuda::check(cudaLaunchCooperativeKernel(reinterpret_cast<const void*>(kernel_), blocks_, kThreads,
                                            arguments, shared_bytes_, stream),
                "cudaLaunchCooperativeKernel");
  }

 private:
  template <class T>
  T* keep(Index count, Context& context) {
    return static_cast<T*>(memory_.emplace_back(context.device().allocate(count * sizeof(T))).get());
  }

  /// A copy from ordinary memory has read it when it returns.
  template <class T>
  const T* upload(const std::vector<T>& values, Context& context) {
    T* const copy = keep<T>(std::ssize(values), context);
    cuda::check(cudaMemcpyAsync(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice,
                                cuda::stream(context)),
                "cudaMemcpyAsync");
    return copy;
  }

  /// Shared memory goes to the bodies first. If they do not fit, it is of more use as L1.
  void choose_kernel(const Solver& problem, Context& context) {
    constexpr Index kTileBytes = Shelf::kTileVisits * sizeof(Visit);
    const Index room = cuda::attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - kMaxColours * sizeof(Turn);
    const Index slot_bytes = (ceil_div(problem.bodies, blocks_) + 1) * 2 * sizeof(Half);
    if (slot_bytes > room) {
      kernel_ = solve_regions<false>;
      plan_.slots = keep<Half>(2 * (problem.bodies + blocks_), context);
      return;
    }
    // Enough for a quarter more than the mean region has.
    const Index wanted = ceil_div(problem.contacts + problem.contacts / 4, blocks_ * Shelf::kTileVisits);
    const Index tiles = std::min(wanted, (room - slot_bytes) / kTileBytes);
    plan_.held = static_cast<int>(tiles * Shelf::kTileVisits);
    shared_bytes_ = slot_bytes + tiles * kTileBytes;
    cuda::allow_shared_bytes(kernel_, room);
  }

  int blocks_;
  std::vector<Allocation> memory_;
  Plan plan_{};
  void (*kernel_)(Plan, InPlace, const Velocity*, const std::int32_t*, int) = solve_regions<true>;
  std::size_t shared_bytes_ = 0;
};

FAIRSPEED_CONTENDER(Solver, "cuda/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::solver
