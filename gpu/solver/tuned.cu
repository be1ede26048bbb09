// A solve is hundreds of short colours, each waiting for the last, so it is limited by latency: that of a
// launch or a grid-wide barrier, and of scattered loads and stores in L2.
//
// Here one kernel runs the whole solve. Each multiprocessor has a region of the pile, whose bodies and
// impulses stay in shared memory while its contacts stream past, fetched a colour ahead. Blocks never meet.
// A body whose next contact is in another region goes through a mailbox in L2, as two 16-byte words that each
// carry the number of the phase that wrote them, so that a hand-over is one store and one polled load.
#include <algorithm>

#include "common/core/typed_contender.hpp"
#include "gpu/solver/download.hpp"
#include "workloads/solver/kernels/relax.hpp"
#include "workloads/solver/kernels/relay.hpp"

namespace fairspeed::solver {
namespace {

/// As many as can have 128 registers each, which hold two bodies, a contact and the next contact.
constexpr int kThreads = 512;
constexpr int kPackThreads = 256;
/// A smaller region gains less from its multiprocessor than it loses in hand-overs.
constexpr Index kLeastRegion = 128;

/// All that a visit reads, stored as four arrays of 16-byte words so that a warp's loads coalesce.
struct Record {
  static constexpr int kWords = 4;
  Visit visit;
  Contact contact;
};
struct RecordWords {
  uint4 words[Record::kWords];
};

/// Half of a velocity: in a slot with the inverse of its inertia, and in a mailbox with its stamp.
template <class Extra>
struct alignas(16) Half {
  Vector3 velocity;
  Extra extra;
};

struct alignas(32) Mailbox {
  Half<int> linear, angular;
};

/// The arrays of a region's slots and impulses, cut from one piece of shared memory or of global memory.
struct Workspace {
  static constexpr Index kSlotBytes = 2 * sizeof(Half<float>) + sizeof(std::int32_t);
  Half<float>* linear;
  Half<float>* angular;
  std::int32_t* body;
};

struct Plan {
  const uint4* records;
  const std::int32_t* first_visit;
  const Slot* slots;
  const std::int32_t* first_slot;
  Mailbox* mailboxes;
  /// In global memory, a piece for each block, unless the kernel keeps them in shared memory.
  char* slot_space;
  char* impulse_space;
  Index slot_bytes, impulse_bytes;
  Index contacts;
  int colours;
};

// Other threads are promised a whole 128-bit access only in the b128 form, which needs CUDA 12.3. Older
// toolkits get a vector access, which is the same machine instruction.
#if CUDART_VERSION >= 12030
#define FAIRSPEED_STORE_128 \
  "{ .reg .b128 word; mov.b128 word, {%1, %2}; st.relaxed.gpu.global.b128 [%0], word; }"
#define FAIRSPEED_LOAD_128 \
  "{ .reg .b128 word; ld.relaxed.gpu.global.b128 word, [%2]; mov.b128 {%0, %1}, word; }"
#else
#define FAIRSPEED_STORE_128 "st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};"
#define FAIRSPEED_LOAD_128 "ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
#endif

__device__ void post(Half<int>* to, Vector3 velocity, int stamp) {
  const auto halves = __builtin_bit_cast(ulonglong2, Half<int>{velocity, stamp});
  asm volatile(FAIRSPEED_STORE_128 : : "l"(to), "l"(halves.x), "l"(halves.y) : "memory");
}

__device__ Half<int> peek(const Half<int>* from) {
  ulonglong2 halves;
  asm volatile(FAIRSPEED_LOAD_128 : "=l"(halves.x), "=l"(halves.y) : "l"(from) : "memory");
  return __builtin_bit_cast(Half<int>, halves);
}

/// One end of a visit. Phases count from 1, and an empty mailbox is stamped 0.
class End {
 public:
  __device__ End(const Workspace& space, Mailbox* mailboxes, Link link, int phase)
      : link_(link), awaited_(link.receives == 0 ? 0 : phase - static_cast<int>(link.receives)) {
    const Half<float> linear = space.linear[link.slot];
    const Half<float> angular = space.angular[link.slot];
    motion = {linear.velocity, linear.extra, angular.velocity, angular.extra};
    if (link.receives || link.sends) mailbox_ = mailboxes + space.body[link.slot];
  }

  __device__ bool waiting() const { return awaited_ > 0; }
  __device__ Mailbox look() const {
    Mailbox mail;
    if (waiting()) mail = {peek(&mailbox_->linear), peek(&mailbox_->angular)};
    return mail;
  }
  __device__ void accept(const Mailbox& mail) {
    if (!waiting() || mail.linear.extra != awaited_ || mail.angular.extra != awaited_) return;
    motion.linear = mail.linear.velocity;
    motion.angular = mail.angular.velocity;
    awaited_ = 0;
  }

  __device__ void send(int phase) const {
    if (!link_.sends) return;
    post(&mailbox_->linear, motion.linear, phase);
    post(&mailbox_->angular, motion.angular, phase);
  }
  __device__ void keep(const Workspace& space) const {
    if (link_.slot == 0) return;
    space.linear[link_.slot] = {motion.linear, motion.inverse_mass};
    space.angular[link_.slot] = {motion.angular, motion.inverse_inertia};
  }

  Motion motion;

 private:
  Link link_;
  int awaited_;
  Mailbox* mailbox_ = nullptr;
};

/// All blocks must be resident at once. `kShared` says how many of slots and impulses are in shared memory.
template <int kShared>
__global__ void __launch_bounds__(kThreads, 1)
    solve_regions(const __grid_constant__ Plan plan, const __grid_constant__ InPlace out,
                  const Velocity* given, int iterations) {
  extern __shared__ uint4 shared_words[];
  __shared__ int first[kMaxColours + 1];
  char* const shared = reinterpret_cast<char*>(shared_words);
  const int thread = threadIdx.x;
  const Slot* const slots = plan.slots + plan.first_slot[blockIdx.x];
  const int slot_count = plan.first_slot[blockIdx.x + 1] - plan.first_slot[blockIdx.x];
  auto* const halves =
      reinterpret_cast<Half<float>*>(kShared > 0 ? shared : plan.slot_space + blockIdx.x * plan.slot_bytes);
  const Workspace space{halves, halves + slot_count,
                        reinterpret_cast<std::int32_t*>(halves + 2 * slot_count)};
  auto* const impulses = reinterpret_cast<float*>(
      kShared > 1 ? shared + plan.slot_bytes : plan.impulse_space + blockIdx.x * plan.impulse_bytes);

  const int base = plan.first_visit[blockIdx.x * plan.colours];
  if (thread <= plan.colours) first[thread] = plan.first_visit[blockIdx.x * plan.colours + thread] - base;
  for (int s = thread; s < slot_count; s += kThreads) {
    const std::int32_t body = slots[s].body;
    const Motion motion = body == kGround ? Motion{} : motion_of(out.bodies[body], given[body]);
    space.linear[s] = {motion.linear, motion.inverse_mass};
    space.angular[s] = {motion.angular, motion.inverse_inertia};
    space.body[s] = body;
  }
  __syncthreads();

  const int visits = first[plan.colours];
  RecordWords next;
  const auto fetch = [&](int i, int end) {
    if (i >= end) return;
#pragma unroll
    for (int w = 0; w < Record::kWords; ++w)
      next.words[w] = __ldg(plan.records + w * plan.contacts + base + i);
  };
  fetch(thread, first[1]);
  int phase = 0;
  for (int iteration = 0; iteration < iterations; ++iteration) {
    for (int colour = 0; colour < plan.colours; ++colour) {
      ++phase;
      const int end = first[colour + 1];
      const int following = colour + 1 == plan.colours ? 0 : colour + 1;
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
        End upper(space, plan.mailboxes, record.visit.upper, phase);
        End lower(space, plan.mailboxes, record.visit.lower, phase);
        while (upper.waiting() || lower.waiting()) {
          const Mailbox for_upper = upper.look();
          const Mailbox for_lower = lower.look();
          upper.accept(for_upper);
          lower.accept(for_lower);
        }
        relax(record.contact, out.friction, upper.motion, lower.motion, impulse);
        upper.send(phase);
        lower.send(phase);
        upper.keep(space);
        lower.keep(space);
#pragma unroll
        for (int row = 0; row < kRows; ++row) impulses[row * visits + i] = impulse[row];
        if (iteration + 1 == iterations) {
#pragma unroll
          for (int row = 0; row < kRows; ++row) out.impulses[record.visit.contact][row] = impulse[row];
        }
      }
      __syncthreads();
    }
  }

  for (int s = thread; s < slot_count; s += kThreads) {
    if (slots[s].holds_result)
      out.velocities[slots[s].body] = {space.linear[s].velocity, space.angular[s].velocity};
  }
}

__global__ void pack_records(const Visit* visits, const Contact* contacts, Index count, uint4* records) {
  const Index i = Index{blockIdx.x} * kPackThreads + threadIdx.x;
  if (i >= count) return;
  const auto packed = __builtin_bit_cast(RecordWords, Record{visits[i], contacts[visits[i].contact]});
  for (int w = 0; w < Record::kWords; ++w) records[w * count + i] = packed.words[w];
}

template <class T>
Scratch<T> upload(const std::vector<T>& values, Context& context) {
  Scratch<T> copy = context.allocate<T>(std::ssize(values));
  cuda::check(cudaMemcpyAsync(copy.data(), values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice,
                              cuda::stream(context)),
              "cudaMemcpyAsync");
  return copy;
}

/// The greatest difference between values that are `step` apart.
Index largest_piece(const std::vector<std::int32_t>& starts, std::size_t step) {
  Index largest = 0;
  for (std::size_t i = step; i < starts.size(); i += step)
    largest = std::max<Index>(largest, starts[i] - starts[i - step]);
  return largest;
}

class Tuned {
 public:
  Tuned(const Solver& problem, const Solver::Buffers& constants, Context& context)
      : blocks_(std::min<Index>(cuda::attribute(cudaDevAttrMultiProcessorCount),
                                ceil_div(problem.bodies, kLeastRegion))),
        records_(context.allocate<uint4>(Record::kWords * problem.contacts)),
        mailboxes_(context.allocate<Mailbox>(problem.bodies)) {
    const cudaStream_t stream = cuda::stream(context);
    const auto pairs = download(rows_of<Pair>(constants.pair), problem.contacts, stream);
    const Regions regions(download(rows_of<Body>(constants.body), problem.bodies, stream), pairs.data(),
                          download(constants.colour_start.data(), kMaxColours + 1, stream).data(), blocks_);
    const Relay relay(regions, pairs.data(), problem.bodies);
    first_visit_ = upload(relay.first_visit, context);
    slots_ = upload(relay.slots, context);
    first_slot_ = upload(relay.first_slot, context);
    const Scratch<Visit> visits = upload(relay.visits, context);
    pack_records<<<ceil_div(problem.contacts, kPackThreads), kPackThreads, 0, stream>>>(
        visits.data(), rows_of<Contact>(constants.contact), problem.contacts, records_.data());
    cuda::check(cudaGetLastError(), "packing the contacts");
    cuda::check(cudaStreamSynchronize(stream), "cudaStreamSynchronize");

    plan_ = {
        .records = records_.data(),
        .first_visit = first_visit_.data(),
        .slots = slots_.data(),
        .first_slot = first_slot_.data(),
        .mailboxes = mailboxes_.data(),
        .slot_bytes = round_up(largest_piece(relay.first_slot, 1) * Workspace::kSlotBytes, sizeof(uint4)),
        .impulse_bytes = round_up(largest_piece(relay.first_visit, regions.colours()) * kRows * sizeof(float),
                                  sizeof(uint4)),
        .contacts = problem.contacts,
        .colours = regions.colours()};
    choose_kernel(context);
  }

  void run(const Solver& problem, const Solver::Buffers& buffers, Context& context) {
    const cudaStream_t stream = cuda::stream(context);
    cuda::check(cudaMemsetAsync(mailboxes_.data(), 0, mailboxes_.size() * sizeof(Mailbox), stream),
                "cudaMemsetAsync");
    InPlace out(problem, buffers);
    const Velocity* given = rows_of<Velocity>(buffers.velocity);
    auto iterations = static_cast<int>(problem.iterations);
    void* arguments[] = {&plan_, &out, &given, &iterations};
    cuda::check(cudaLaunchCooperativeKernel(kernel_, blocks_, kThreads, arguments, shared_bytes_, stream),
                "cudaLaunchCooperativeKernel");
  }

 private:
  /// What does not fit in shared memory goes to global memory: the impulses first, as their use is in order.
  void choose_kernel(Context& context) {
    constexpr Index kStaticBytes = 128;
    const Index room = cuda::attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - kStaticBytes;
    if (plan_.slot_bytes + plan_.impulse_bytes <= room) {
      kernel_ = solve_regions<2>;
      shared_bytes_ = plan_.slot_bytes + plan_.impulse_bytes;
    } else if (plan_.slot_bytes <= room) {
      kernel_ = solve_regions<1>;
      shared_bytes_ = plan_.slot_bytes;
    } else {
      kernel_ = solve_regions<0>;
    }
    if (plan_.slot_bytes + plan_.impulse_bytes > room) {
      overflow_ = context.allocate<char>(blocks_ * (plan_.slot_bytes + plan_.impulse_bytes));
      plan_.slot_space = overflow_.data();
      plan_.impulse_space = overflow_.data() + blocks_ * plan_.slot_bytes;
    }
    cuda::check(cudaFuncSetAttribute(kernel_, cudaFuncAttributeMaxDynamicSharedMemorySize, room),
                "cudaFuncSetAttribute");
  }

  int blocks_;
  Scratch<uint4> records_;
  Scratch<Mailbox> mailboxes_;
  Scratch<std::int32_t> first_visit_;
  Scratch<Slot> slots_;
  Scratch<std::int32_t> first_slot_;
  Scratch<char> overflow_;
  Plan plan_{};
  void (*kernel_)(Plan, InPlace, const Velocity*, int) = nullptr;
  std::size_t shared_bytes_ = 0;
};

FAIRSPEED_CONTENDER(Solver, "cuda/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::solver
