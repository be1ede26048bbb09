#pragma once

#include "common/core/contender.hpp"
#include "cpu/runtime/cache_line.hpp"
#include "workloads/gjk/kernels/depth.hpp"

namespace fairspeed::gjk {

/// Room for the largest polytope on each thread, if the query needs one.
class PolytopeMemory {
 public:
  PolytopeMemory(const Gjk& problem, const Context& context)
      : corners_(most_corners(problem.vertices)),
        bytes_(round_up(wide::Polytope<Alone>::bytes(corners_), 2 * kLineBytes)) {
    if (problem.wants_depth()) memory_ = context.allocate<std::byte>(bytes_ * context.threads());
  }

  scalar::Polytope<Alone> polytope() const { return {mine(), corners_}; }

  /// The second try that every contender gives a doubtful pair.
  template <class Hulls>
  [[gnu::noinline]] scalar::Overlap expand_again(const Hulls& hulls, const scalar::Frame& frame) const {
    return scalar::expand_again<Alone>(hulls, frame, mine(), corners_);
  }

 private:
  void* mine() const { return memory_.data() + thread_slot() * bytes_; }

  int corners_;
  Index bytes_;
  Scratch<std::byte> memory_;
};

}  // namespace fairspeed::gjk
