#include "workloads/solver/kernels/regions.hpp"

#include <algorithm>
#include <numeric>

namespace fairspeed::solver {

Regions::Regions(std::span<const Body> bodies, int count) : count_(count), bodies_(bodies.size()) {
  std::iota(bodies_.begin(), bodies_.end(), 0);
  bisect(bodies, 0, count);
}

/// Shares the bodies of regions [begin, end) among them, cutting across the axis on which they vary most.
void Regions::bisect(std::span<const Body> bodies, int begin, int end) {
  const std::span group(bodies_.data() + first_body(begin), bodies_.data() + first_body(end));
  if (end - begin == 1 || group.empty()) {
    std::ranges::sort(group);
    return;
  }
  const auto spread = [&](float Vector3::* axis) {
    double sum = 0;
    double squares = 0;
    for (const std::int32_t body : group) {
      const double coordinate = bodies[body].position.*axis;
      sum += coordinate;
      squares += coordinate * coordinate;
    }
    return squares - sum * sum / static_cast<double>(group.size());
  };
  const auto axis = std::ranges::max({&Vector3::x, &Vector3::y, &Vector3::z}, {}, spread);
  // Tilted, or a cut that falls inside a flat layer would scatter that layer over both sides.
  const auto depth = [&](std::int32_t body) {
    constexpr float kTilt = 0.05f;
    const Vector3& p = bodies[body].position;
    return p.*axis + kTilt * (p.x + p.y + p.z);
  };
  const int middle = (begin + end) / 2;
  std::ranges::nth_element(group, group.begin() + (first_body(middle) - first_body(begin)), {}, depth);
  bisect(bodies, begin, middle);
  bisect(bodies, middle, end);
}

}  // namespace fairspeed::solver
