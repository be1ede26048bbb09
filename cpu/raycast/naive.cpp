// The textbook ray caster, on one core and on all of them.
#include "common/core/typed_contender.hpp"
#include "workloads/raycast/kernels/ray.hpp"

namespace fairspeed::raycast {
namespace {

void cast_row(const Scene scene, Index row) {
  const auto y = static_cast<int>(row);
  for (int x = 0; x < scene.width; ++x) scene.pixel(x, y) = cast_ray(scene, x, y);
}

void naive(const Raycast& problem, const Raycast::Buffers& buffers, Context& /*context*/) {
  for (Index row = 0; row < problem.height; ++row) cast_row({problem, buffers}, row);
}

void threaded(const Raycast& problem, const Raycast::Buffers& buffers, Context& /*context*/) {
  parallel_for(problem.height, [&](Index row) { cast_row({problem, buffers}, row); });
}

FAIRSPEED_CONTENDER(Raycast, "cpu/naive", Tier::naive, naive);
FAIRSPEED_CONTENDER(Raycast, "cpu/threaded", Tier::threaded, threaded);

}  // namespace
}  // namespace fairspeed::raycast
