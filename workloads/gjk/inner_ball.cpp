// The convex hull of some of a body's points lies in the body, and so does a ball that is behind all of that
// hull's faces. The points are rounded to a grid, far finer than the resolution, on which the hull is built
// in exact integers. So no coplanar or repeated points can spoil it.
#include "workloads/gjk/inner_ball.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace fairspeed::gjk {
namespace {

using Node = Triple<std::int64_t>;

/// Cells from the origin to the extent. Cross products of differences then fit in 64 bits.
constexpr double kCells = 0x1p27;

Point point_of(const Node& node) {
  return {static_cast<double>(node.x), static_cast<double>(node.y), static_cast<double>(node.z)};
}

__int128 exact_dot(const Node& a, const Node& b) {
  return __int128{a.x} * b.x + __int128{a.y} * b.y + __int128{a.z} * b.z;
}

class ExactHull {
 public:
  struct Face {
    std::array<int, 3> corners;
    Node normal;      ///< Outwards.
    double distance;  ///< From the origin, in cells; negative if that is outside.
  };

  /// A triangle with a face on either side.
  ExactHull(const Node& a, const Node& b, const Node& c) : nodes_{a, b, c} {
    add_face(0, 1, 2);
    add_face(0, 2, 1);
  }

  const Face& nearest() const { return *std::ranges::min_element(faces_, {}, &Face::distance); }

  void add(const Node& node) {
    edges_.clear();
    std::erase_if(faces_, [&](const Face& face) {
      if (exact_dot(face.normal, node - nodes_[face.corners[0]]) <= 0) return false;
      for (int i = 0; i < 3; ++i) edges_.emplace_back(face.corners[i], face.corners[(i + 1) % 3]);
      return true;
    });
    nodes_.push_back(node);
    for (const auto& [from, to] : edges_) {
      if (std::ranges::count(edges_, std::pair(to, from)) > 0) continue;
      add_face(from, to, static_cast<int>(nodes_.size()) - 1);
    }
  }

 private:
  void add_face(int a, int b, int c) {
    const Node normal = (nodes_[b] - nodes_[a]).cross(nodes_[c] - nodes_[a]);
    const Point rounded = point_of(normal);
    faces_.push_back({{a, b, c}, normal, rounded.dot(point_of(nodes_[a])) / rounded.length()});
  }

  std::vector<Node> nodes_;
  std::vector<Face> faces_;
  std::vector<std::pair<int, int>> edges_;  ///< Of the faces that a new node sees.
};

}  // namespace

double inner_radius(FunctionRef<Point(const Point&)> highest, const Point& start, double extent,
                    double enough, double resolution) {
  if (enough <= resolution || extent <= resolution) return 0;
  const double cell = extent / kCells;
  const double gap = resolution / cell;
  double reach = 0;  // Of the body along the latest direction, which bounds the radius from above.
  const auto find = [&](const Point& direction) {
    const Point unit = direction * (1 / direction.length());
    const Point point = highest(unit) * (1 / cell);
    const Node node{std::llrint(point.x), std::llrint(point.y), std::llrint(point.z)};
    reach = unit.dot(point_of(node));
    return node;
  };

  // Each direction is square to the nodes so far, and has them behind the origin, so it finds a new
  // dimension.
  const Node a = find(start);
  if (reach <= gap) return 0;
  const Node b = find(point_of(a) * -1);
  if (reach <= gap) return 0;
  const Point edge = point_of(b - a);
  const Point side = edge.cross(std::abs(edge.x) < std::abs(edge.y) ? Point{1, 0, 0} : Point{0, 1, 0});
  const Node c = find(side * (side.dot(point_of(a)) > 0 ? -1 : 1));
  if (reach <= gap) return 0;

  for (ExactHull hull(a, b, c);;) {
    const ExactHull::Face& face = hull.nearest();
    const double radius = std::max(face.distance, 0.0);
    if (radius * cell >= enough - resolution) return radius * cell;
    const Node node = find(point_of(face.normal));
    if (reach <= radius + gap) return radius * cell;
    hull.add(node);
  }
}

}  // namespace fairspeed::gjk
