// How many steps a pair takes depends on its shapes, so they are counted on a sample of the pairs.
#include <algorithm>

#include "workloads/gjk/verify.hpp"

namespace fairspeed::gjk {
namespace {

/// The sample's hulls hold about this many vertices in all.
constexpr Index kSampledVertices = 1 << 17;
/// A dot product.
constexpr double kFlopsPerVertex = 5;
/// Turning a direction into both hulls' frames and the vertices back, and about 150 for the simplex.
constexpr double kFlopsPerStep = 4 * 15 + 150;
constexpr Index kLineBytes = 64;

double mean_steps(const Gjk& problem, const Gjk::Buffers& buffers) {
  const Index sampled = std::clamp<Index>(kSampledVertices / problem.vertices / 2, 1, problem.pairs);
  Index steps = 0;
  for (Index i = 0; i < sampled; ++i) steps += count_steps(problem, buffers, i * problem.pairs / sampled);
  return static_cast<double>(steps) / static_cast<double>(sampled);
}

}  // namespace

Work Gjk::work(const Buffers& buffers) const {
  const double pair_words = 2 + 2 * kPoseFloats + 1 + 6 + (wants_depth() ? 4 : 0);
  const auto count = static_cast<double>(pairs);
  const auto hull_bytes = static_cast<double>(vertices * 3 * sizeof(float));
  const double set_bytes = static_cast<double>(std::min(hulls, pairs)) * hull_bytes;
  const double step_flops = 2 * static_cast<double>(vertices) * kFlopsPerVertex + kFlopsPerStep;
  return {.items = count,
          .flops = count * mean_steps(*this, buffers) * step_flops,
          .bytes = count * pair_words * sizeof(float) + set_bytes,
          .random_reads = 2 * count * hull_bytes / kLineBytes,
          .random_bytes = set_bytes};
}

}  // namespace fairspeed::gjk
