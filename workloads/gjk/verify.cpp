// A float64 certificate for every pair. Convex combinations of vertices show that each witness lies in its
// hull, which bounds the distance from above, and a separating plane bounds it from below. Wolfe's method
// ("Finding the nearest point in a polytope", 1976) looks for both; they hold however they were found.
#include "workloads/gjk/verify.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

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
constexpr int kMostSteps = 256;
constexpr Index kVerticesInPiece = 1 << 14;

struct Point {
  double x, y, z;

  static Point at(const float* xyz) { return {xyz[0], xyz[1], xyz[2]}; }
  Point operator+(const Point& p) const { return {x + p.x, y + p.y, z + p.z}; }
  Point operator-(const Point& p) const { return {x - p.x, y - p.y, z - p.z}; }
  Point operator*(double factor) const { return {x * factor, y * factor, z * factor}; }
  double dot(const Point& p) const { return x * p.x + y * p.y + z * p.z; }
  Point cross(const Point& p) const { return {y * p.z - z * p.y, z * p.x - x * p.z, x * p.y - y * p.x}; }
  double length() const { return std::sqrt(dot(*this)); }
};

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

/// The worst fault of one pair.
struct Fault {
  Index pair = 0;
  double error = 0;
  double tolerance = 1;
  const char* what = "";

  double share() const { return error / tolerance; }
};

Fault examine(const Gjk& problem, const Gjk::Buffers& before, const Gjk::Buffers& after, Index pair) {
  const Body a(problem, before, 2 * pair);
  const Body b(problem, before, 2 * pair + 1);
  const Point offset = a.place() - b.place();
  const double extent = a.radius() + b.radius() + offset.length();
  const double place = std::max(a.place().length(), b.place().length());
  Fault fault{.pair = pair,
              .tolerance = kRoundoff * (kShapeRoundings * extent + kPlaceRoundings * place) +
                           std::numeric_limits<float>::min()};
  const auto note = [&](double error, const char* what) {
    if (error > fault.error) fault.error = error, fault.what = what;
  };

  const double distance = after.distance[pair];
  const Point on_a = Point::at(&after.witness[6 * pair]);
  const Point on_b = Point::at(&after.witness[6 * pair + 3]);
  const Point between = on_a - on_b;
  if (distance < 0 || !std::isfinite(distance + between.length())) {
    note(kInfinity, "it is negative, or it or a witness is not finite");
    return fault;
  }
  const double resolution = kResolution * fault.tolerance;
  note(std::abs(between.length() - distance), "its witnesses are not that far apart");
  note(distance_outside(a, on_a, resolution), "its first witness is outside the hull");
  note(distance_outside(b, on_b, resolution), "its second witness is outside the hull");
  if (distance > 0) {
    const auto lowest = [&](const Point& along) { return a.lowest(along) - b.lowest(along * -1) + offset; };
    note(distance - bracket(lowest, between, distance, resolution).lower, "the hulls are closer than that");
  }
  return fault;
}

}  // namespace

int count_steps(const Gjk& problem, const Gjk::Buffers& inputs, Index pair) {
  constexpr double kGapRoundings = 32;
  const Body a(problem, inputs, 2 * pair);
  const Body b(problem, inputs, 2 * pair + 1);
  const Point offset = a.place() - b.place();
  int steps = 0;
  const auto lowest = [&](const Point& along) {
    ++steps;
    return a.lowest(along) - b.lowest(along * -1) + offset;
  };
  bracket(lowest, offset, kInfinity, kGapRoundings * kRoundoff * (a.radius() + b.radius() + offset.length()));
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
  return {.error = worst.error,
          .tolerance = worst.tolerance,
          .detail =
              fmt::format("distance[{}] is {}, but {}", worst.pair, after.distance[worst.pair], worst.what)};
}

}  // namespace fairspeed::gjk
