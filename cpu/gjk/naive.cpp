// GJK, and then the expanding polytope, for one pair after another, with scalar loops over the vertices and
// faces, on one core and on all of them.
#include "common/core/typed_contender.hpp"
#include "cpu/gjk/polytope_memory.hpp"

namespace fairspeed::gjk {
namespace {

using namespace scalar;

/// Pairs times vertices in a task.
constexpr Index kGrain = 1 << 14;

template <bool kThreaded>
class Scanning {
 public:
  Scanning(const Gjk& problem, const Gjk::Buffers& /*constants*/, Context& context)
      : memory_(problem, context) {}

  void run(const Gjk& problem, const Gjk::Buffers& buffers, Context& /*context*/) const {
    const Depths batch(problem, buffers);
    const bool wants_depth = problem.wants_depth();
    const auto solve_range = [&](Index begin, Index end) {
      for (Index pair = begin; pair < end; ++pair) {
        solve_by_scanning(batch, pair);
        if (wants_depth) find_depth(batch, pair);
      }
    };
    if constexpr (kThreaded) {
      parallel_for(problem.pairs, ceil_div(kGrain, problem.vertices), solve_range);
    } else {
      solve_range(0, problem.pairs);
    }
  }

 private:
  void find_depth(const Depths& batch, Index pair) const {
    if (batch.distance[pair] > 0) return store_apart(batch, pair);
    const Frame frame = frame_of(batch, pair);
    const ScannedHulls hulls = scanned_hulls(batch, pair, frame);
    Polytope<Alone> polytope = memory_.polytope();
    const Overlap overlap = expand(hulls, polytope, frame.offset);
    store(overlap.doubtful ? memory_.expand_again(hulls, frame) : overlap, batch, pair, frame,
          hulls.first_basis);
  }

  PolytopeMemory memory_;
};

FAIRSPEED_CONTENDER(Gjk, "cpu/naive", Tier::naive, with_setup<Scanning<false>>);
FAIRSPEED_CONTENDER(Gjk, "cpu/threaded", Tier::threaded, with_setup<Scanning<true>>);

}  // namespace
}  // namespace fairspeed::gjk
