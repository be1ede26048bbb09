// A solve is hundreds of short colours, each waiting for the last, so it is limited by latency: that of a
// launch or a grid-wide barrier, and of scattered loads and stores in L2.
//
// Here one kernel runs the whole solve, after a few short ones have scheduled the frame's contacts. Each
// multiprocessor has a region of the pile, whose bodies and impulses stay in shared memory while its contacts
// stream past, fetched a colour ahead. Blocks never meet: a body whose next contact is in another region goes
// through its mailbox.
#include <algorithm>

#include "common/core/typed_contender.hpp"
#include "gpu/solver/download.hpp"
#include "gpu/solver/mailbox.cuh"
#include "gpu/solver/schedule.cuh"
#include "workloads/solver/kernels/regions.hpp"
#include "workloads/solver/kernels/relax.hpp"

namespace fairspeed::solver {
namespace {

/// As many as can have 128 registers each, which hold two bodies, a contact and the next contact.
constexpr int kThreads = 512;
/// A smaller region gains less from its multiprocessor than it loses in hand-overs.
constexpr Index kLeastRegion = 128;

struct Plan {
  Schedule schedule;
  const std::int32_t* order;        ///< The body at each place.
  const std::int32_t* first_place;  ///< Of each region, and the end.
  const float2* inverses;           ///< Of the mass and inertia at each place.
  Mailbox* mailboxes;               ///< By place.
  /// In global memory, for the regions that have no room in shared memory.
  Half<float>* slots;
  float* impulses;
  int shared_visits;  ///< Those whose impulses fit in shared memory.
};

/// A region's own bodies.
struct Slots {
  Half<float>* linear;
  Half<float>* angular;
  unsigned first_place, count;
};

/// One end of a visit.
class End {
 public:
  __device__ End(const Slots& slots, const Plan& plan, Link link, int phase)
      : link_(link), slot_(link.place - slots.first_place), mailbox_(plan.mailboxes + link.place) {
    if (link.on_ground()) {
      slot_ = slots.count;
      return;
    }
    if (link.receives != 0) awaited_ = max(phase - static_cast<int>(link.receives), 0);
    if (slot_ < slots.count) {
      const Half<float> linear = slots.linear[slot_];
      const Half<float> angular = slots.angular[slot_];
      motion = {linear.velocity, linear.extra, angular.velocity, angular.extra};
    } else {
      const float2 inverses = __ldg(plan.inverses + link.place);
      motion.inverse_mass = inverses.x;
      motion.inverse_inertia = inverses.y;
    }
  }

  __device__ bool waiting() const { return awaited_ != kNothing; }
  __device__ Mailbox look() const {
    Mailbox mail;
    if (waiting()) mail = peek(mailbox_);
    return mail;
  }
  __device__ void accept(const Mailbox& mail) {
    if (!waiting() || !mail.is_from(awaited_)) return;
    motion.linear = mail.linear.velocity;
    motion.angular = mail.angular.velocity;
    awaited_ = kNothing;
  }

  __device__ void send(int phase) const {
    if (!link_.sends) return;
    post(&mailbox_->linear, motion.linear, phase);
    post(&mailbox_->angular, motion.angular, phase);
  }
  __device__ void keep(const Slots& slots) const {
    if (slot_ >= slots.count) return;
    slots.linear[slot_] = {motion.linear, motion.inverse_mass};
    slots.angular[slot_] = {motion.angular, motion.inverse_inertia};
  }

  Motion motion{};

 private:
  static constexpr int kNothing = -1;
  Link link_;
  unsigned slot_;  ///< Past the region's own for the ground, and for a body of another region.
  Mailbox* mailbox_;
  int awaited_ = kNothing;
};

/// Also clears what the schedule counts in.
__global__ void start_frame(const Plan plan, const Velocity* given, Index bodies, int regions) {
  const Index i = Index{blockIdx.x} * kScheduleThreads + threadIdx.x;
  if (i < regions * kGroups) plan.schedule.first_visit[i] = 0;
  if (i >= bodies) return;
  const Velocity velocity = given[plan.order[i]];
  plan.mailboxes[i] = {{velocity.linear, 0}, {velocity.angular, 0}};
  plan.schedule.touches[i] = {};
}

/// All blocks must be resident at once.
template <bool kSharedSlots>
__global__ void __launch_bounds__(kThreads, 1)
    solve_regions(const __grid_constant__ Plan plan, const __grid_constant__ InPlace out,
                  const Velocity* given, const std::int32_t* colour_start, int iterations) {
  extern __shared__ Half<float> shared[];
  __shared__ int first[kMaxColours + 1];
  const int thread = threadIdx.x;
  const unsigned first_place = plan.first_place[blockIdx.x];
  const unsigned count = plan.first_place[blockIdx.x + 1] - first_place;
  Half<float>* const halves = kSharedSlots ? shared : plan.slots + Index{2} * first_place;
  const Slots slots{halves, halves + count, first_place, count};

  const std::int32_t* const first_visit = plan.schedule.first_visit + blockIdx.x * kGroups;
  const int base = first_visit[0];
  if (thread <= kMaxColours) first[thread] = first_visit[2 * thread] - base;
  for (unsigned s = thread; s < count; s += kThreads) {
    const Velocity velocity = given[plan.order[first_place + s]];
    const float2 inverses = plan.inverses[first_place + s];
    slots.linear[s] = {velocity.linear, inverses.x};
    slots.angular[s] = {velocity.angular, inverses.y};
  }
  const int colours = count_colours(share_colours(colour_start));

  const int visits = first[kMaxColours];
  float* const impulses = visits <= plan.shared_visits
                              ? reinterpret_cast<float*>(shared + (kSharedSlots ? 2 * count : 0))
                              : plan.impulses + Index{kRows} * base;
  RecordWords next;
  const auto fetch = [&](int i, int end) {
    if (i >= end) return;
#pragma unroll
    for (int w = 0; w < Record::kWords; ++w)
      next.words[w] = __ldg(plan.schedule.records + w * plan.schedule.contacts + base + i);
  };
  fetch(thread, first[1]);
  int phase = 0;
  for (int iteration = 0; iteration < iterations; ++iteration) {
    for (int colour = 0; colour < colours; ++colour) {
      ++phase;
      const int end = first[colour + 1];
      const int following = colour + 1 == colours ? 0 : colour + 1;
      const int following_i = first[following] + thread;
      const int following_end = first[following + 1];
      int i = first[colour] + thread;
      if (i >= end) fetch(following_i, following_end);
      for (; i < end; i += kThreads) {
        const auto record = __builtin_bit_cast(Record, next);
        const bool more = i + kThreads < end;
        fetch(more ? i + kThreads : following_i, more ? end : following_end);
        float impulse[kRows];
#pragma unroll
        for (int row = 0; row < kRows; ++row) impulse[row] = iteration == 0 ? 0 : impulses[row * visits + i];
        End upper(slots, plan, record.upper, phase);
        End lower(slots, plan, record.lower, phase);
        while (upper.waiting() || lower.waiting()) {
          const Mailbox for_upper = upper.look();
          const Mailbox for_lower = lower.look();
          upper.accept(for_upper);
          lower.accept(for_lower);
        }
        relax(record.contact, out.friction, upper.motion, lower.motion, impulse);
        upper.send(phase);
        lower.send(phase);
        upper.keep(slots);
        lower.keep(slots);
#pragma unroll
        for (int row = 0; row < kRows; ++row) impulses[row * visits + i] = impulse[row];
        if (iteration + 1 == iterations) {
#pragma unroll
          for (int row = 0; row < kRows; ++row) out.impulses[record.number][row] = impulse[row];
        }
      }
      __syncthreads();
    }
  }

  for (unsigned s = thread; s < count; s += kThreads) {
    Velocity velocity{slots.linear[s].velocity, slots.angular[s].velocity};
    if (const int last = plan.schedule.touches[first_place + s].ends_away(); last >= 0) {
      Mailbox mail;
      do mail = peek(plan.mailboxes + first_place + s);
      while (!mail.is_from(phase - colours + last + 1));
      velocity = {mail.linear.velocity, mail.angular.velocity};
    }
    out.velocities[plan.order[first_place + s]] = velocity;
  }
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
                          .touches = keep<Touches>(problem.bodies, context),
                          .first_visit = keep<std::int32_t>(blocks_ * kGroups + 1, context),
                          .tickets = keep<Ticket>(problem.contacts, context),
                          .records = keep<uint4>(Record::kWords * problem.contacts, context),
                          .contacts = problem.contacts},
             .order = upload(regions.order(), context),
             .first_place = upload(first_place, context),
             .inverses = upload(inverses, context),
             .mailboxes = keep<Mailbox>(problem.bodies, context),
             .impulses = keep<float>(kRows * problem.contacts, context)};
    choose_kernel(problem, context);
  }

  void run(const Solver& problem, const Solver::Buffers& buffers, Context& context) {
    const cudaStream_t stream = cuda::stream(context);
    const Velocity* given = rows_of<Velocity>(buffers.velocity);
    const Index cleared = std::max<Index>(problem.bodies, blocks_ * kGroups);
    start_frame<<<ceil_div(cleared, kScheduleThreads), kScheduleThreads, 0, stream>>>(
        plan_, given, problem.bodies, blocks_);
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

  /// What does not fit in shared memory goes to global memory: the impulses first, as their use is in order.
  void choose_kernel(const Solver& problem, Context& context) {
    constexpr Index kStaticBytes = 256;
    constexpr Index kVisitBytes = kRows * sizeof(float);
    const Index room = cuda::attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - kStaticBytes;
    Index slot_bytes = ceil_div(problem.bodies, blocks_) * 2 * sizeof(Half<float>);
    if (slot_bytes > room) {
      kernel_ = solve_regions<false>;
      plan_.slots = keep<Half<float>>(2 * problem.bodies, context);
      slot_bytes = 0;
    }
    // Room for a quarter more than the mean region has. The rest is of more use as L1.
    const Index mean = ceil_div(problem.contacts, blocks_);
    const Index fitting = std::min(mean + mean / 4, (room - slot_bytes) / kVisitBytes);
    plan_.shared_visits = static_cast<int>(fitting >= mean ? fitting : 0);
    shared_bytes_ = slot_bytes + plan_.shared_visits * kVisitBytes;
    cuda::check(cudaFuncSetAttribute(reinterpret_cast<const void*>(kernel_),
                                     cudaFuncAttributeMaxDynamicSharedMemorySize, room),
                "cudaFuncSetAttribute");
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
