// Both products run on the tensor cores, a block of keys at a time, with a running softmax between them, so
// the scores never reach memory. Many queries are limited by the tensor cores. Few are limited by the reading
// of K and V, for which the keys are cut into enough parts to fill the card.
#include "common/core/typed_contender.hpp"
#include "gpu/attention/merge.cuh"
#include "gpu/attention/rows.cuh"
#include "gpu/runtime/cuda_kernels.hpp"
#include "workloads/attention/attention.hpp"

namespace fairspeed::attention {
namespace {

/// Starting a block, or the merge, takes as long as this many steps.
constexpr double kOverhead = 2;
/// With fewer keys, Hopper's kernel would spend its time starting, one block to a multiprocessor.
constexpr Index kLeastKeysForGroups = 256;

/// A block for each row.
__global__ void merge_parts(const Heads all, const Parts parts) {
  const Index slot = parts.slot(blockIdx.x, 0);
  all.out[blockIdx.x * all.dim + threadIdx.x] =
      merge_column(parts.weighings + slot, parts.sums + slot * all.dim + threadIdx.x, parts.count, all.dim);
}

class Tuned {
 public:
  Tuned(const Attention& problem, const Attention::Buffers& /*constants*/, Context& context)
      : kernel_(problem.keys >= kLeastKeysForGroups && cuda::compiled_for_wgmma(context)
                    ? with_wgmma(problem.dim)
                    : with_mma(problem.dim)),
        tiles_(problem.heads * ceil_div(problem.queries, kernel_.tile_queries)),
        parts_(cut_keys(problem.keys, kernel_.step_keys, tiles_,
                        kernel_.resident * cuda::attribute(cudaDevAttrMultiProcessorCount), kOverhead)),
        store_(context, parts_, problem.heads * problem.queries, problem.dim),
        q_(context, problem.heads, problem.queries, problem.dim, sizeof(BFloat16)),
        k_(context, problem.heads, problem.keys, problem.dim, sizeof(BFloat16)),
        v_(context, problem.heads, problem.keys, problem.dim, sizeof(BFloat16)) {}

  void run(const Attention& problem, const Attention::Buffers& buffers, Context& context) const {
    cudaStream_t stream = cuda::stream(context);
    const Heads all = problem.bind(buffers);
    kernel_.launch({all, parts_, score_scale(all.dim), q_.pad(all.q, stream), k_.pad(all.k, stream),
                    v_.pad(all.v, stream)},
                   tiles_ * parts_.count, stream);
    if (parts_.count > 1) merge_parts<<<all.count * all.queries, all.dim, 0, stream>>>(all, parts_);
  }

 private:
  Kernel kernel_;
  Index tiles_;
  Parts parts_;
  PartStore store_;
  cuda::Padder q_;
  cuda::Padder k_;
  cuda::Padder v_;
};

FAIRSPEED_CONTENDER(Attention, "cuda/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::attention
