// For Hopper, after Shah et al. ("FlashAttention-3", NeurIPS 2024). One thread feeds keys and values through
// the copy engine to two groups of warps, which have 64 queries each.
//
// The exponentials take half as long as the products, so the two must overlap. A group starts the scores of
// one block and the weighted values of the last together, and weighs those scores while the values are still
// being summed. The groups also take turns to start their products, so that one weighs while the other
// multiplies.
#include "gpu/runtime/wgmma.cuh"

#include "gpu/attention/rows.cuh"
#include "gpu/runtime/tma.cuh"

namespace fairspeed::attention {
namespace {

namespace wgmma = cuda::wgmma;

constexpr int kGroups = 2;
constexpr int kQueries = kGroups * wgmma::kRows;
constexpr int kMultiplying = kGroups * wgmma::kGroupThreads;
/// The feeding thread has a whole group, so that it can give its registers to the others.
constexpr int kThreads = kMultiplying + wgmma::kGroupThreads;
constexpr int kBoxColumns = wgmma::kRowBytes / sizeof(BFloat16);

/// Rows are padded with zeros to `Dim`. Shared memory holds the queries, then the stages of keys, then those
/// of values.
template <int Dim, int Keys, int Stages>
struct Tiling {
  static constexpr int kDim = Dim;
  static constexpr int kKeys = Keys;
  static constexpr int kStages = Stages;
  static constexpr int kBoxes = kDim / kBoxColumns;
  static constexpr int kQueryBytes = kBoxes * kQueries * wgmma::kRowBytes;
  static constexpr int kStageBytes = kBoxes * Keys * wgmma::kRowBytes;
  static constexpr int kSharedBytes = kQueryBytes + 2 * kStages * kStageBytes + wgmma::kAlignment;
};

#if FAIRSPEED_WGMMA
template <class P>
struct Barriers {
  cuda::Ring<1> queries;
  cuda::Ring<P::kStages> keys;
  cuda::Ring<P::kStages> values;
};

template <class P>
class Block {
 public:
  __device__ Block(const Job& job, Barriers<P>& barriers, unsigned shared)
      : job_(job), task_(job), barriers_(barriers), shared_(shared) {}

  __device__ void feed(const CUtensorMap& q, const CUtensorMap& k, const CUtensorMap& v) const {
    load<kQueries>(shared_, q, task_.first_query, barriers_.queries.claim({}, P::kQueryBytes));
    Turn turn;
    for (int step = 0; step < task_.steps; ++step, turn.advance()) {
      const int first_key = task_.first_key + step * P::kKeys;
      load<P::kKeys>(keys_at(turn), k, first_key, barriers_.keys.claim(turn, P::kStageBytes));
      load<P::kKeys>(values_at(turn), v, first_key, barriers_.values.claim(turn, P::kStageBytes));
    }
  }

  __device__ void attend(int group) const {
    Rows rows(job_, task_.first_query + threadIdx.x / 32 * 16);
    float scores[P::kKeys / 2] = {};
    unsigned weights[P::kKeys / 4];
    float sums[P::kDim / 2] = {};
    Turn turn;
    if (group == 1) pass_turn(group);

    barriers_.queries.await({});
    start_scores(scores, group, turn);
    wgmma::wait<0>();
    wgmma::pin(scores);
    barriers_.keys.release(turn.stage);
    rows.weigh<true>(scores, task_.first_key);
    pack(scores, weights);
    int step = 1;
    const auto step_until = [&](int end, auto masked) {
#pragma unroll 1
      for (; step < end; ++step) {
        const Turn last = turn;
        turn.advance();
        take_turn(group);
        start_scores(scores, group, turn);
        start_sums(sums, weights, last);
        pass_turn(group);
        wgmma::wait<1>();
        wgmma::pin(scores);
        barriers_.keys.release(turn.stage);
        rows.weigh<masked>(scores, task_.first_key + step * P::kKeys);
        wgmma::pin(scores);
        // This wait is a loop, which keeps the assembler from moving the next one above the exponentials.
        barriers_.values.await(turn);
        wgmma::wait<0>();
        wgmma::pin(sums);
        wgmma::pin(weights);
        barriers_.values.release(last.stage);
        rows.rescale(sums);
        pack(scores, weights);
      }
    };
    barriers_.values.await(turn);
    step_until(task_.whole_steps, std::false_type());
    step_until(task_.steps, std::true_type());
    // No arrival at a barrier is left unanswered.
    if (group == 0) take_turn(group);
    start_sums(sums, weights, turn);
    wgmma::wait<0>();
    wgmma::pin(sums);
    rows.write(sums, task_.head, task_.part);
  }

 private:
  using Turn = cuda::Turn<P::kStages>;
  static constexpr int kBoxBytes = P::kKeys * wgmma::kRowBytes;
  static constexpr int kSteps = wgmma::kRowBytes / wgmma::kStepBytes;

  __device__ unsigned keys_at(Turn turn) const {
    return shared_ + P::kQueryBytes + turn.stage * P::kStageBytes;
  }
  __device__ unsigned values_at(Turn turn) const { return keys_at(turn) + P::kStages * P::kStageBytes; }

  template <int kRows>
  __device__ void load(unsigned to, const CUtensorMap& map, int first_row, cuda::AsyncBarrier& landed) const {
#pragma unroll
    for (int box = 0; box < P::kBoxes; ++box) {
      cuda::load_box(to + box * kRows * wgmma::kRowBytes, map, box * kBoxColumns, first_row, task_.head,
                     landed);
    }
  }

  // Barrier 0 is that of `__syncthreads`.
  __device__ static void take_turn(int group) {
    asm volatile("bar.sync %0, %1;" ::"r"(1 + group), "n"(kMultiplying) : "memory");
  }
  __device__ static void pass_turn(int group) {
    asm volatile("bar.arrive %0, %1;" ::"r"(2 - group), "n"(kMultiplying) : "memory");
  }

  __device__ void start_scores(float (&scores)[P::kKeys / 2], int group, Turn turn) const {
    barriers_.keys.await(turn);
    wgmma::pin(scores);
    wgmma::begin();
#pragma unroll
    for (int box = 0; box < P::kBoxes; ++box) {
      const unsigned queries = shared_ + (box * kQueries + group * wgmma::kRows) * wgmma::kRowBytes;
#pragma unroll
      for (int i = 0; i < kSteps; ++i) {
        wgmma::multiply<BFloat16, wgmma::Along::depth>(
            scores, wgmma::describe_along(queries, i),
            wgmma::describe_along(keys_at(turn) + box * kBoxBytes, i), box > 0 || i > 0);
      }
    }
    wgmma::commit();
  }

  __device__ void start_sums(float (&sums)[P::kDim / 2], unsigned (&weights)[P::kKeys / 4], Turn turn) const {
    wgmma::pin(sums);
    wgmma::pin(weights);
    wgmma::begin();
#pragma unroll
    for (int i = 0; i < P::kKeys / 16; ++i) {
      wgmma::multiply_add(sums, weights + 4 * i, wgmma::describe_across(values_at(turn), kBoxBytes, i));
    }
    wgmma::commit();
  }

  const Job& job_;
  const Task<kQueries, P::kKeys> task_;
  Barriers<P>& barriers_;
  const unsigned shared_;
};
#endif

template <class P>
__global__ void __launch_bounds__(kThreads, 1)
    attend_with_groups(const __grid_constant__ CUtensorMap q, const __grid_constant__ CUtensorMap k,
                       const __grid_constant__ CUtensorMap v, const __grid_constant__ Job job) {
#if FAIRSPEED_WGMMA
  extern __shared__ uint4 shared[];
  __shared__ Barriers<P> barriers;
  if (threadIdx.x == 0) {
    barriers.queries.start(kMultiplying / 32);
    barriers.keys.start(kMultiplying / 32);
    barriers.values.start(kMultiplying / 32);
  }
  cuda::publish_barriers();
  const Block<P> block(job, barriers, wgmma::aligned(cuda::shared_address(shared)));
  if (const int group = wgmma::own_group(); group == kGroups) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    if (threadIdx.x == kMultiplying) block.feed(q, k, v);
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
    block.attend(group);
  }
#endif
}

template <class P>
Kernel with_tiling() {
  return {kQueries, P::kKeys, cuda::prepare_kernel(attend_with_groups<P>, kThreads, P::kSharedBytes),
          [](const Job& job, unsigned blocks, cudaStream_t stream) {
            attend_with_groups<P><<<blocks, kThreads, P::kSharedBytes, stream>>>(
                cuda::map_boxes(job.q, kQueries), cuda::map_boxes(job.k, P::kKeys),
                cuda::map_boxes(job.v, P::kKeys), job);
          }};
}

}  // namespace

Kernel with_wgmma(Index dim) {
  if (dim <= 64) return with_tiling<Tiling<64, 128, 4>>();
  return dim <= 128 ? with_tiling<Tiling<128, 128, 3>>() : with_tiling<Tiling<256, 64, 2>>();
}

}  // namespace fairspeed::attention
