// GJK, and then the expanding polytope, with a thread for each pair, which loops over the vertices in device
// memory and over the faces in its local memory.
#include "common/core/typed_contender.hpp"
#include "gpu/gjk/second_try.hpp"
#include "gpu/runtime/cuda.hpp"

namespace fairspeed::gjk {
namespace {

using namespace scalar;

constexpr int kThreads = 128;
/// The driver reserves a polytope for every thread that the card can hold.
constexpr int kCorners = 40;

__global__ void solve_each(const Batch batch) {
  const Index pair = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (pair < batch.pairs) solve_by_scanning(batch, pair);
}

__global__ void expand_each(const Depths batch) {
  const Index pair = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (pair >= batch.pairs) return;
  if (batch.distance[pair] > 0) return store_apart(batch, pair);
  const Frame frame = frame_of(batch, pair);
  const ScannedHulls hulls = scanned_hulls(batch, pair, frame);
  alignas(Plane) char memory[Polytope<Alone>::bytes(kCorners)];
  Polytope<Alone> polytope(memory, kCorners);
  const Overlap overlap = expand(hulls, polytope, frame.offset);
  if (overlap.doubtful) {
    batch.depth[pair] = kUnfinished;
  } else {
    store(overlap, batch, pair, frame, hulls.first_basis);
  }
}

class Naive {
 public:
  Naive(const Gjk& problem, const Gjk::Buffers& /*constants*/, Context& context)
      : second_try_(problem, context) {}

  void run(const Gjk& problem, const Gjk::Buffers& buffers, Context& context) const {
    const Depths batch(problem, buffers);
    const Index blocks = ceil_div(problem.pairs, kThreads);
    solve_each<<<blocks, kThreads, 0, cuda::stream(context)>>>(batch);
    if (!problem.wants_depth()) return;
    expand_each<<<blocks, kThreads, 0, cuda::stream(context)>>>(batch);
    second_try_.run(batch, context);
  }

 private:
  SecondTry second_try_;
};

FAIRSPEED_CONTENDER(Gjk, "cuda/naive", Tier::naive, with_setup<Naive>);

}  // namespace
}  // namespace fairspeed::gjk
