// Bullet's convex hull shapes and Voronoi simplex solver, in single precision, without margins, on all cores.
//
// A short loop drives them in place of btGjkPairDetector, which runs a second GJK just to test for overlap,
// gives no common point without a penetration solver, and stops at thresholds that are fixed in metres.
// Overlaps go to Bullet's own expanding polytope. A pair that it cannot finish in f32 gets the same second
// try as with every other contender.
#include "common/core/typed_contender.hpp"
#include "cpu/gjk/polytope_memory.hpp"

#ifdef FAIRSPEED_HAS_BULLET
#include <BulletCollision/CollisionShapes/btConvexHullShape.h>
#include <BulletCollision/NarrowPhaseCollision/btGjkEpa3.h>
#include <BulletCollision/NarrowPhaseCollision/btVoronoiSimplexSolver.h>
#include <fmt/format.h>

#include <deque>
#include <optional>
#endif

namespace fairspeed::gjk {
namespace {

#ifdef FAIRSPEED_HAS_BULLET

static_assert(std::is_same_v<btScalar, float>);

/// Pairs times vertices in a task.
constexpr Index kGrain = 1 << 14;
/// The size that pairs are scaled to, at which the solver's fixed threshold for a flat simplex is rounding.
constexpr float kExtent = 16;
/// The same stopping rule as for every other contender.
constexpr float kGap = kExtent * scalar::kGap;

/// Steps in a row that may bring no nearer point.
constexpr int kPatience = 6;

struct Body {
  const btConvexHullShape& shape;
  btMatrix3x3 rotation;
  btVector3 place;
  float scale;

  btVector3 highest(const btVector3& direction) const {
    const btVector3 local = shape.localGetSupportingVertexWithoutMargin(direction * rotation * scale);
    return (rotation * (local * scale) + place) * kExtent;
  }
};

struct Witnesses {
  btVector3 on_a{0, 0, 0};
  btVector3 on_b{0, 0, 0};
  float distance = BT_LARGE_FLOAT;
};

/// The solver leaves its witnesses unset when its tetrahedron encloses the origin.
void weigh_corners(const btVoronoiSimplexSolver& solver, Witnesses& found) {
  const btVector3* w = solver.m_simplexVectorW;
  float total = 0;
  for (int i = 0; i < 4; ++i) {
    const btVector3& base = w[(i + 1) % 4];
    const float volume = btFabs(base.triple(w[(i + 2) % 4] - base, w[(i + 3) % 4] - base));
    found.on_a += solver.m_simplexPointsP[i] * volume;
    found.on_b += solver.m_simplexPointsQ[i] * volume;
    total += volume;
  }
  found.on_a /= total;
  found.on_b /= total;
}

/// The distance is left at its default where the solver finds the simplex degenerate.
Witnesses solve_simplex(btVoronoiSimplexSolver& solver) {
  Witnesses found;
  btVector3 nearest;
  const bool solved = solver.closest(nearest);
  if (solver.fullSimplex()) {
    weigh_corners(solver, found);
  } else if (solved) {
    solver.compute_points(found.on_a, found.on_b);
  } else {
    return found;
  }
  found.distance = found.on_a.distance(found.on_b);
  return found;
}

/// The solver's point is a sum of corners, whose direction is mostly rounding when the hulls nearly touch.
btVector3 square_to_simplex(const btVoronoiSimplexSolver& solver, const btVector3& nearest) {
  const btVector3* w = solver.m_simplexVectorW;
  if (solver.numVertices() == 2) return (w[1] - w[0]).cross(w[0].cross(w[1] - w[0])).normalized();
  if (solver.numVertices() != 3) return nearest.normalized();
  const btVector3 normal = (w[1] - w[0]).cross(w[2] - w[0]).normalized();
  return normal.dot(w[0]) < 0 ? -normal : normal;
}

/// Empty if the bounds never meet.
std::optional<Witnesses> closest_points(const Body& a, const Body& b) {
  btVoronoiSimplexSolver solver;
  solver.setEqualVertexThreshold(0);
  solver.reset();
  Witnesses best;
  float lower_bound = 0;
  int idle = 0;
  btVector3 direction = a.place - b.place;
  direction.safeNormalize();
  for (int step = 0; step < scalar::kMostSteps; ++step) {
    const btVector3 on_a = a.highest(-direction);
    const btVector3 on_b = b.highest(direction);
    const btVector3 corner = on_a - on_b;
    lower_bound = btMax(lower_bound, direction.dot(corner));
    if (best.distance - lower_bound <= kGap) return best;

    // A simplex that is stuck while the bounds are still apart is begun again from the best point so far.
    // The solver's errors then shrink with that point's distance, as in iterative refinement.
    if (idle == kPatience || solver.fullSimplex() || solver.inSimplex(corner)) {
      solver.reset();
      solver.addVertex(best.on_a - best.on_b, best.on_a, best.on_b);
      idle = 0;
    }
    solver.addVertex(corner, on_a, on_b);
    const Witnesses found = solve_simplex(solver);
    ++idle;
    if (found.distance < best.distance) best = found, idle = 0;
    if (best.distance <= kGap) return Witnesses{best.on_a, best.on_a, 0};
    direction = square_to_simplex(solver, found.on_a - found.on_b);
    if (found.distance == BT_LARGE_FLOAT || !std::isfinite(direction.length2())) {
      direction = (best.on_a - best.on_b).normalized();
      idle = kPatience;
    }
  }
  return std::nullopt;
}

/// A hull as btGjkEpa3.h wants it, at the size that makes that solver's fixed accuracy of 1e-4 our gap.
struct Convex {
  static constexpr float kUnit = 1e-4f / scalar::kGap;

  // NOLINTNEXTLINE(readability-identifier-naming): Bullet's name.
  btVector3 getLocalSupportWithMargin(const btVector3& direction) const {
    return shape.localGetSupportingVertexWithoutMargin(direction * scale) * scale * kUnit;
  }

  const btConvexHullShape& shape;
  float scale;
};

/// The steps of btGjkEpaSolver3_Penetration, which does not say whether it reached its accuracy.
scalar::Overlap deepest_points(const Body& a, const Body& b) {
  const Convex first{a.shape, a.scale};
  const Convex second{b.shape, b.scale};
  MinkowskiDiff<Convex> difference(first, second);
  difference.EnableMargin(false);
  difference.m_toshape1 = b.rotation.transposeTimes(a.rotation);
  difference.m_toshape0 =
      btTransform(a.rotation).inverseTimes(btTransform(b.rotation, b.place * Convex::kUnit));
  const btVector3 guess = -difference.m_toshape0.getOrigin();
  GJK<Convex> gjk(first, second);
  if (gjk.Evaluate(difference, guess) != eGjkInside) return {.doubtful = true};
  EPA<Convex> epa;
  if (epa.Evaluate(gjk, guess) != eEpaAccuraryReached) return {.doubtful = true};
  btVector3 on_first(0, 0, 0);
  btVector3 miss = epa.m_normal * epa.m_depth;
  for (unsigned i = 0; i < epa.m_result.rank; ++i) {
    on_first += difference.Support(epa.m_result.c[i]->d, 0) * epa.m_result.p[i];
    miss -= epa.m_result.c[i]->w * epa.m_result.p[i];
  }
  return {scalar::load(a.rotation * epa.m_normal), btMax(epa.m_depth / Convex::kUnit, 0.f),
          scalar::load(on_first / Convex::kUnit / a.scale),
          !(miss.length() < scalar::kWitnessGap * Convex::kUnit)};
}

class Bullet {
 public:
  Bullet(const Gjk& problem, const Gjk::Buffers& constants, Context& context) : memory_(problem, context) {
    context.uses_library("bullet", fmt::format("{}.{:02}", btGetVersion() / 100, btGetVersion() % 100));
    for (Index hull = 0; hull < problem.hulls; ++hull) {
      const float* points = &constants.points[hull * problem.vertices * 3];
      shapes_.emplace_back(points, static_cast<int>(problem.vertices), 3 * sizeof(float)).setMargin(0);
    }
  }

  void run(const Gjk& problem, const Gjk::Buffers& buffers, Context& /*context*/) const {
    const Depths batch(problem, buffers);
    parallel_for(problem.pairs, ceil_div(kGrain, problem.vertices), [&](Index begin, Index end) {
      for (Index pair = begin; pair < end; ++pair) solve(batch, pair);
    });
  }

 private:
  void solve(const Depths& batch, Index pair) const {
    const scalar::Frame frame = scalar::frame_of(batch, pair);
    const auto body = [&](Index slot, const btVector3& place) {
      const float* q = batch.pose + kPoseFloats * slot;
      return Body{shapes_[batch.hull[slot]], btMatrix3x3(btQuaternion(q[0], q[1], q[2], q[3])), place,
                  frame.scale};
    };
    const Body a = body(2 * pair, {0, 0, 0});
    const Body b = body(2 * pair + 1, {-frame.offset.x, -frame.offset.y, -frame.offset.z});
    if (const auto found = closest_points(a, b)) {
      const float unit = frame.extent / kExtent;
      scalar::store({found->distance * unit, frame.place + scalar::load(found->on_a) * unit,
                     frame.place + scalar::load(found->on_b) * unit},
                    batch, pair);
    } else {
      scalar::solve_again(batch, pair);
    }
    if (batch.depth == nullptr) return;
    if (batch.distance[pair] > 0) return scalar::store_apart(batch, pair);
    const scalar::ScannedHulls hulls = scalar::scanned_hulls(batch, pair, frame);
    const scalar::Overlap overlap = deepest_points(a, b);
    scalar::store(overlap.doubtful ? memory_.expand_again(hulls, frame) : overlap, batch, pair, frame,
                  hulls.first_basis);
  }

  std::deque<btConvexHullShape> shapes_;
  PolytopeMemory memory_;
};

#else

struct Bullet {
  Bullet(const Gjk& /*problem*/, const Gjk::Buffers& /*constants*/, Context& /*context*/) {
    throw Skipped(
        "built without single-precision Bullet; install bullet-cpp (conda-forge) or libbullet-dev, and build "
        "again");
  }
  void run(const Gjk& /*problem*/, const Gjk::Buffers& /*buffers*/, Context& /*context*/) const {}
};

#endif

FAIRSPEED_CONTENDER(Gjk, "cpu/bullet", Tier::library, with_setup<Bullet>);

}  // namespace
}  // namespace fairspeed::gjk
