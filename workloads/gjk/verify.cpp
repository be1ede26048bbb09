// A float64 certificate for every pair. Convex combinations of vertices show that each witness lies in its
// hull, which bounds the distance from above, and a separating plane bounds it from below. Wolfe's method
// ("Finding the nearest point in a polytope", 1976) looks for both; they hold however they were found.
//
// A depth is bounded from above by the hulls' reach along its direction. It is the least one if a ball of
// that radius fits in their Minkowski difference.
#include "workloads/gjk/verify.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "workloads/gjk/inner_ball.hpp"

namespace fairspeed::gjk {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kRoundoff = 0x1p-24;
/// Roundings of a pair's extent. Posing a vertex costs about 10, a search can end only at a few times that,
/// and a witness is weighed together from four vertices.
constexpr double kShapeRoundings = 256;
/// Roundings of a witness's own coordinates.
constexpr double kPlaceRoundings = 4;
/// The share of the tolerance to which bounds are refined.
constexpr double kResolution = 1.0 / 64;
/// The same for a depth, which takes many more steps to refine on smooth hulls.
constexpr double kDepthResolution = 1.0 / 8;
constexpr int kMostSteps = 256;
constexpr Index kVerticesInPiece = 1 << 14;

class Body {
 public:
  Body(const Gjk& problem, const Gjk::Buffers& data, Index slot)
      : points_(data.points.span().subspan(data.hull[slot] * problem.vertices * 3, problem.vertices * 3)),
        radius_(data.radius[data.hull[slot]]),
        axis_(Point::at(&data.pose[slot * kPoseFloats])),
        scalar_(data.pose[slot * kPoseFloats + 3]),
        gain_(2 / (axis_.dot(axis_) + scalar_ * scalar_)),
        place_(Point::at(&data.pose[slot * kPoseFloats + kTranslation])) {}

  double radius() const { return radius_; }
  const Point& place() const { return place_; }
  Point to_local(const Point& point) const { return turn(point - place_, -scalar_); }

  /// The vertex that is least far along a direction, both in the hull's own frame.
  Point lowest_local(const Point& direction) const {
    std::size_t lowest = 0;
    double least = kInfinity;
    for (std::size_t i = 0; i < points_.size(); i += 3) {
      const double height = direction.dot(Point::at(&points_[i]));
      lowest = height < least ? i : lowest;
      least = std::min(least, height);
    }
    return Point::at(&points_[lowest]);
  }

  /// The same in the world's axes, from the hull's place.
  Point lowest(const Point& direction) const {
    return turn(lowest_local(turn(direction, -scalar_)), scalar_);
  }

 private:
  Point turn(const Point& p, double scalar) const {
    return p + axis_.cross(axis_.cross(p) + p * scalar) * gain_;
  }

  std::span<const float> points_;
  double radius_;
  Point axis_;
  double scalar_;
  double gain_;
  Point place_;
};

/// Up to four points, with positive weights that sum to 1.
class Corral {
 public:
  bool full() const { return size_ == 4; }

  /// Takes in a point, and returns the combination that is then nearest to the origin.
  Point add(const Point& point) {
    points_[size_] = point;
    weights_[size_++] = 0;
    while (!move_towards(affine_weights())) {
    }
    Point sum{};
    for (int i = 0; i < size_; ++i) sum = sum + points_[i] * weights_[i];
    return sum;
  }

 private:
  using Weights = std::array<double, 4>;

  /// Of the nearest point in the affine hull, by Gram-Schmidt.
  Weights affine_weights() const {
    std::array<Point, 4> duals;
    for (int i = 1; i < size_; ++i) {
      Point edge = points_[i] - points_[0];
      for (int j = 1; j < i; ++j) edge = edge - duals[j] * (edge.dot(duals[j]) / duals[j].dot(duals[j]));
      duals[i] = edge;
    }
    Weights weights{1};
    Point rest = points_[0];
    for (int i = size_ - 1; i > 0; --i) {
      weights[i] = -rest.dot(duals[i]) / duals[i].dot(duals[i]);
      weights[0] -= weights[i];
      rest = rest + (points_[i] - points_[0]) * weights[i];
    }
    return weights;
  }

  /// Stops short, and drops the point, where a weight falls to 0.
  bool move_towards(const Weights& goal) {
    double share = 1;
    int dropped = -1;
    for (int i = 0; i < size_; ++i) {
      if (goal[i] >= 0) continue;
      const double limit = weights_[i] / (weights_[i] - goal[i]);
      if (limit <= share) share = limit, dropped = i;
    }
    for (int i = 0; i < size_; ++i) weights_[i] += share * (goal[i] - weights_[i]);
    if (dropped < 0) return true;
    --size_;
    points_[dropped] = points_[size_];
    weights_[dropped] = weights_[size_];
    return false;
  }

  std::array<Point, 4> points_;
  Weights weights_;
  int size_ = 0;
};

struct Bounds {
  double lower = 0;
  double upper = kInfinity;
};

/// Bounds on the distance from the origin to the polytope whose vertices `lowest(direction)` finds. They are
/// refined until they meet, or the lower one meets `claim`, to within `resolution`.
template <class Lowest>
Bounds bracket(const Lowest& lowest, Point direction, double claim, double resolution) {
  Bounds bounds;
  Corral corral;
  for (int step = 0; step < kMostSteps && !corral.full(); ++step) {
    const Point vertex = lowest(direction);
    // std::max and std::min keep their first argument when the second is NaN.
    bounds.lower = std::max(bounds.lower, vertex.dot(direction) / direction.length());
    if (std::min(claim, bounds.upper) - bounds.lower <= resolution) break;
    direction = corral.add(vertex);
    bounds.upper = std::min(bounds.upper, direction.length());
    if (bounds.upper <= resolution) break;
  }
  return bounds;
}

double distance_outside(const Body& body, const Point& witness, double resolution) {
  const Point local = body.to_local(witness);
  const auto lowest = [&](const Point& direction) { return body.lowest_local(direction) - local; };
  return bracket(lowest, local * -1, kInfinity, resolution).upper;
}

/// Two posed hulls, and their Minkowski difference.
struct Pair {
  Pair(const Gjk& problem, const Gjk::Buffers& inputs, Index pair)
      : a(problem, inputs, 2 * pair),
        b(problem, inputs, 2 * pair + 1),
        offset(a.place() - b.place()),
        extent(a.radius() + b.radius() + offset.length()) {}

  Point lowest(const Point& along) const { return a.lowest(along) - b.lowest(along * -1) + offset; }
  Point highest(const Point& along) const { return lowest(along * -1); }
  /// A unit vector from the first hull towards the second, if they stand apart.
  Point heading() const { return offset.length() > 0 ? offset * (-1 / offset.length()) : Point{1, 0, 0}; }

  Body a;
  Body b;
  Point offset;
  double extent;
};

/// The worst fault of one pair.
struct Fault {
  Index pair = 0;
  double error = 0;
  double tolerance = 1;
  const char* what = "";

  double share() const { return error / tolerance; }
  void note(double other, const char* its_what) {
    if (other > error) error = other, what = its_what;
  }
};

/// `between` is from the second witness to the first.
void examine_depth(const Pair& hulls, double distance, double depth, const Point& direction,
                   const Point& between, Fault& fault) {
  const auto least_depth = [&](const Point& start, double enough) {
    return inner_radius([&](const Point& along) { return hulls.highest(along); }, start, hulls.extent, enough,
                        kDepthResolution * fault.tolerance);
  };
  if (distance > 0) {
    if (depth != 0 || direction.length() != 0)
      fault.note(kInfinity, "hulls that are apart have no depth or direction");
    // A larger distance has been shown a separating plane.
    if (distance <= fault.tolerance) fault.note(least_depth(hulls.heading(), kInfinity), "the hulls overlap");
  } else if (!(std::abs(direction.length() - 1) <= kShapeRoundings * kRoundoff)) {
    fault.note(kInfinity, "its direction is not a unit vector");
  } else {
    const Point unit = direction * (1 / direction.length());
    fault.note((between - unit * depth).length(), "its witnesses do not lie along its direction");
    fault.note(hulls.highest(unit).dot(unit) - depth, "that move leaves the hulls overlapping");
    fault.note(depth - least_depth(unit, depth), "a shorter move parts the hulls");
  }
}

Fault examine(const Gjk& problem, const Gjk::Buffers& before, const Gjk::Buffers& after, Index pair) {
  const Pair hulls(problem, before, pair);
  const double place = std::max(hulls.a.place().length(), hulls.b.place().length());
  Fault fault{.pair = pair,
              .tolerance = kRoundoff * (kShapeRoundings * hulls.extent + kPlaceRoundings * place) +
                           std::numeric_limits<float>::min()};
  const double distance = after.distance[pair];
  const double depth = problem.wants_depth() ? after.depth[pair] : 0;
  const Point on_a = Point::at(&after.witness[6 * pair]);
  const Point on_b = Point::at(&after.witness[6 * pair + 3]);
  const Point between = on_a - on_b;
  if (distance < 0 || depth < 0 || !std::isfinite(distance + depth + between.length())) {
    fault.note(kInfinity, "it is negative, or it or a witness is not finite");
    return fault;
  }
  const double resolution = kResolution * fault.tolerance;
  fault.note(std::abs(between.length() - distance - depth), "its witnesses are not that far apart");
  fault.note(distance_outside(hulls.a, on_a, resolution), "its first witness is outside the hull");
  fault.note(distance_outside(hulls.b, on_b, resolution), "its second witness is outside the hull");
  if (distance > 0) {
    const auto lowest = [&](const Point& along) { return hulls.lowest(along); };
    fault.note(distance - bracket(lowest, between, distance, resolution).lower,
               "the hulls are closer than that");
  }
  if (problem.wants_depth()) {
    examine_depth(hulls, distance, depth, Point::at(&after.direction[3 * pair]), between, fault);
  }
  return fault;
}

}  // namespace

int count_steps(const Gjk& problem, const Gjk::Buffers& inputs, Index pair) {
  constexpr double kGapRoundings = 32;
  const Pair hulls(problem, inputs, pair);
  const double gap = kGapRoundings * kRoundoff * hulls.extent;
  int steps = 0;
  const auto lowest = [&](const Point& along) {
    ++steps;
    return hulls.lowest(along);
  };
  if (bracket(lowest, hulls.offset, kInfinity, gap).upper <= gap && problem.wants_depth()) {
    inner_radius([&](const Point& along) { return lowest(along * -1); }, hulls.heading(), hulls.extent,
                 kInfinity, gap);
  }
  return steps;
}

Check Gjk::verify(const Buffers& before, const Buffers& after) const {
  const Index grain = ceil_div(kVerticesInPiece, vertices);
  std::vector<Fault> pieces(ceil_div(pairs, grain));
  parallel_for(pairs, grain, [&](Index begin, Index end) {
    Fault worst;
    for (Index pair = begin; pair < end; ++pair) {
      const Fault fault = examine(*this, before, after, pair);
      if (pair == begin || fault.share() > worst.share()) worst = fault;
    }
    pieces[begin / grain] = worst;
  });
  const Fault worst = std::ranges::max(pieces, {}, &Fault::share);
  const std::string depth = wants_depth() ? fmt::format(" and its depth {}", after.depth[worst.pair]) : "";
  return {.error = worst.error,
          .tolerance = worst.tolerance,
          .detail = fmt::format("distance[{}] is {}{}, but {}", worst.pair, after.distance[worst.pair], depth,
                                worst.what)};
}

}  // namespace fairspeed::gjk
