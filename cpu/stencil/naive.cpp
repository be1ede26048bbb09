// The textbook sweep, one step at a time, on one core and on all of them. The compiler vectorises a row.
#include <algorithm>
#include <vector>

#include "common/core/typed_contender.hpp"
#include "workloads/stencil/kernels/passes.hpp"

namespace fairspeed::stencil {
namespace {

template <class T>
void step_plane(const Grid& grid, Index z, const T* from, T* to) {
  // Both grids start on a huge page. Some CPUs would take each load of a left neighbour for one of the cell
  // just stored, and wait, if a row were written straight to its place.
  std::vector<T> result(grid.width);
  for (Index y = 0; y < grid.height; ++y) {
    const T* own = from + grid.row(z, y);
    const T* above = from + grid.row(z, std::max<Index>(y - 1, 0));
    const T* below = from + grid.row(z, std::min(y + 1, grid.height - 1));
    const T* front = from + grid.row(std::max<Index>(z - 1, 0), y);
    const T* back = from + grid.row(std::min(z + 1, grid.depth - 1), y);
    const auto update = [&](Index left, Index x, Index right) {
      result[x] = blend(own[x], own[left] + own[right] + above[x] + below[x] + front[x] + back[x]);
    };
    const Index last = grid.width - 1;
    update(0, 0, std::min<Index>(1, last));
    for (Index x = 1; x < last; ++x) update(x - 1, x, x + 1);
    update(std::max<Index>(last - 1, 0), last, last);
    std::ranges::copy(result, to + grid.row(z, y));
  }
}

/// The naive tier has one thread.
template <class T>
class Sweeps {
 public:
  Sweeps(const Stencil& problem, const Stencil::Buffers& /*constants*/, Context& context)
      : passes_(problem, problem.steps, context) {}

  void run(const Stencil& problem, const Stencil::Buffers& buffers, Context& /*context*/) const {
    const Grid grid = problem.grid();
    // A thread keeps to neighbouring planes, which it then finds in its cache.
    const Index planes = ceil_div(grid.depth, Index{4} * thread_count());
    passes_.run(buffers, [&](Index /*step*/, const T* from, T* to) {
      parallel_for(grid.depth, planes, [&](Index begin, Index end) {
        for (Index z = begin; z < end; ++z) step_plane(grid, z, from, to);
      });
    });
  }

 private:
  Passes<T> passes_;
};

FAIRSPEED_CONTENDER(Stencil, "cpu/naive", Tier::naive, for_types<Sweeps, Reals>);
FAIRSPEED_CONTENDER(Stencil, "cpu/threaded", Tier::threaded, for_types<Sweeps, Reals>);

}  // namespace
}  // namespace fairspeed::stencil
