// What the contenders share: passes through the grid, each of one or more steps.
#pragma once

#include "common/core/contender.hpp"
#include "workloads/stencil/stencil.hpp"

namespace fairspeed::stencil {

/// A second grid, with which passes take turns so that the last one writes the output.
template <class T>
class Passes {
 public:
  Passes(const Stencil& problem, Index count, Context& context)
      : count_(count), spare_(context.allocate<T>(count > 1 ? problem.grid().cells() : 0)) {}

  Index count() const { return count_; }

  /// Calls `pass(index, from, to)` for each in order.
  template <class Pass>
  void run(const Stencil::Buffers& buffers, const Pass& pass) const {
    const T* from = buffers.initial.as<T>().data();
    for (Index index = 0; index < count_; ++index) {
      T* const to = (count_ - index) % 2 == 1 ? buffers.evolved.as<T>().data() : spare_.data();
      pass(index, from, to);
      from = to;
    }
  }

 private:
  Index count_;
  Scratch<T> spare_;
};

/// A cell's next value, from its own and the sum of its neighbours'.
template <class T>
FAIRSPEED_HOST_DEVICE T blend(T own, T neighbours) {
  return T{kOwnShare} * own + T{kNeighbourShare} * neighbours;
}

/// An insulated wall acts as a mirror. So a tile whose halo is filled with the grid's mirror image needs no
/// further test of where it is, however many steps it takes.
FAIRSPEED_HOST_DEVICE inline int mirrored(int i, int size) {
  while (i < 0 || i >= size) i = i < 0 ? -1 - i : 2 * size - 1 - i;
  return i;
}

}  // namespace fairspeed::stencil
