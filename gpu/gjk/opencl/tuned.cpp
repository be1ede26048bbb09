#include <algorithm>
#include <bit>

#include "common/core/typed_contender.hpp"
#include "gpu/runtime/opencl.hpp"
#include "workloads/gjk/gjk.hpp"

namespace fairspeed::gjk {
namespace {

constexpr const char* kSource =
#include "gpu/gjk/opencl/iteration.cl.inc"
#include "gpu/gjk/opencl/tuned.cl.inc"
    ;

/// Quads of vertices in an item's registers: 96 of them.
constexpr Index kMostHeld = 8;
/// Larger hulls have the rest of their vertices read from the caches at each step.
constexpr Index kMostLanes = 16;

Index power_of_two(Index count) {
  return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(count)));
}

opencl::Kernel wide_kernel(const Gjk& problem, Context& context) {
  if (problem.wants_depth()) throw Skipped("it takes only query=distance");
  if (!opencl::has_f64(context.queue())) throw Skipped("the device has no double precision");
  return opencl::build(context, kSource, {{"WIDE", 1}}).kernel("solve_again");
}

class Tuned {
 public:
  Tuned(const Gjk& problem, const Gjk::Buffers& constants, Context& context)
      : lanes_(std::min(power_of_two(ceil_div(problem.vertices, 4 * kMostHeld)), kMostLanes)),
        held_(std::clamp<Index>(power_of_two(ceil_div(problem.vertices, 4)), 2, kMostHeld)),
        tiles_(std::max(held_, ceil_div(problem.vertices, 4 * lanes_))),
        again_(wide_kernel(problem, context)),
        program_(opencl::build(context, kSource, {{"WIDE", 0}, {"LANES", lanes_}, {"HELD", held_}})),
        packed_(context.allocate<float>(problem.hulls * tiles_ * 12 * lanes_)) {
    const opencl::Kernel pack = program_.kernel("pack");
    pack.launch(context.queue(), ceil_div(packed_.size(), pack.items()), constants.points,
                static_cast<cl_int>(problem.vertices), static_cast<cl_int>(packed_.size() / problem.hulls),
                packed_.size(), packed_);
  }

  void run(const Gjk& problem, const Gjk::Buffers& buffers, Context& context) const {
    const auto launch = [&](const opencl::Kernel& kernel, Index items, const auto&... more) {
      kernel.launch(context.queue(), ceil_div(items, kernel.items()), problem.pairs,
                    static_cast<cl_int>(problem.vertices), buffers.points, buffers.radius, buffers.hull,
                    buffers.pose, buffers.distance, buffers.witness, more...);
    };
    launch(teams_, 2 * lanes_ * problem.pairs, packed_, static_cast<cl_int>(tiles_));
    launch(again_, problem.pairs);
  }

 private:
  Index lanes_;
  Index held_;
  Index tiles_;
  opencl::Kernel again_;
  opencl::Program program_;
  opencl::Kernel teams_ = program_.kernel("solve_in_teams");
  Scratch<float> packed_;
};

FAIRSPEED_CONTENDER(Gjk, "opencl/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::gjk
