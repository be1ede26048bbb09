// The inputs: unequal spheres, stacked untidily in a square pyramid, at the start of a time step.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <vector>

#include "workloads/solver/solver.hpp"

namespace fairspeed::solver {
namespace {

// Metres, kilograms and seconds. The spheres are about a metre across.
constexpr double kDisorder = 0.01;
constexpr double kTimeStep = 1.0 / 60;
constexpr double kGravity = 9.81;
constexpr double kJostle = 0.1;
/// A step undoes this share of whatever overlap is past the slop (Baumgarte stabilisation).
constexpr double kRecovery = 0.2;
constexpr double kSlop = 0.02;
/// A sphere's mass times its radius squared, over its inertia.
constexpr float kSphere = 2.5f;

/// Layer k is a square of `base - k` spheres a side, each in a hollow of the layer below. The last may be
/// incomplete.
struct Layer {
  Index level, side, first, count;
};

std::vector<Layer> layers_of(Index bodies) {
  Index base = 0;
  for (Index room = 0; room < bodies; room += base * base) ++base;
  std::vector<Layer> layers;
  for (Index first = 0, side = base; first < bodies; first += side * side, --side) {
    layers.push_back({base - side, side, first, std::min(side * side, bodies - first)});
  }
  return layers;
}

/// A pair that is close enough to touch.
struct Neighbours {
  Pair pair;
  float gap;
  int colour = 0;
};

struct Pile {
  std::vector<Body> bodies;

  Vector3 offset(Pair pair) const {
    const Vector3 upper = bodies[pair.upper].position;
    return pair.lower == kGround ? Vector3{0, 0, upper.z} : upper - bodies[pair.lower].position;
  }
  float radius(std::int32_t body) const {
    return body == kGround ? 0
                           : std::sqrt(kSphere * bodies[body].inverse_mass / bodies[body].inverse_inertia);
  }

  Neighbours measure(Index a, Index b) const {
    Pair pair{static_cast<std::int32_t>(a), static_cast<std::int32_t>(b)};
    if (offset(pair).z < 0) std::swap(pair.upper, pair.lower);
    return {pair, std::sqrt(dot(offset(pair), offset(pair))) - radius(pair.upper) - radius(pair.lower)};
  }
};

Body draw_sphere(const Random& draws) {
  const auto radius = static_cast<float>(0.5 + draws.uniform(0, -kDisorder, kDisorder));
  const auto mass = static_cast<float>(8 * std::pow(radius, 3) * draws.uniform(1, 0.5, 2));
  return {.inverse_mass = 1 / mass, .inverse_inertia = kSphere / (mass * radius * radius)};
}

/// Places the spheres, and lists each one's neighbours beside and below it.
std::vector<Neighbours> stack(Pile& pile, const Random& random) {
  std::vector<Neighbours> near;
  for (const auto [level, side, first, count] : layers_of(std::ssize(pile.bodies))) {
    for (Index k = 0; k < count; ++k) {
      const Index i = first + k;
      const Index column = k % side;
      const Index row = k / side;
      const Random draws = random.stream(i);
      const auto about = [&](Index draw, double value) {
        return static_cast<float>(value + draws.uniform(draw, -kDisorder, kDisorder));
      };
      pile.bodies[i].position = {about(2, column - 0.5 * side), about(3, row - 0.5 * side),
                                 about(4, 0.5 + level * std::sqrt(0.5))};
      if (level == 0) {
        near.push_back(pile.measure(i, kGround));
      } else {
        const Index below = first - (side + 1) * (side + 1) + row * (side + 1) + column;
        for (const Index b : {below, below + 1, below + side + 1, below + side + 2}) {
          near.push_back(pile.measure(i, b));
        }
      }
      if (column > 0) near.push_back(pile.measure(i, i - 1));
      if (row > 0) near.push_back(pile.measure(i, i - side));
    }
  }
  return near;
}

/// Swells the spheres and the ground until exactly `count` pairs touch, keeps those, and returns by how much.
float keep_touching(std::vector<Neighbours>& near, Index count) {
  std::vector<std::pair<float, std::int32_t>> ranked(near.size());
  for (std::int32_t i = 0; i < std::ssize(near); ++i) ranked[i] = {near[i].gap, i};
  std::nth_element(ranked.begin(), ranked.begin() + count - 1, ranked.end());
  const auto widest = ranked[count - 1];
  Index kept = 0;
  for (std::int32_t i = 0; i < std::ssize(near); ++i) {
    if (std::pair(near[i].gap, i) <= widest) near[kept++] = near[i];
  }
  near.resize(kept);
  return widest.first / 2;
}

/// Gives each contact the first colour that neither of its bodies has yet.
void colour(std::vector<Neighbours>& touching, Index bodies) {
  std::vector<std::uint32_t> taken(bodies);
  for (Neighbours& contact : touching) {
    std::uint32_t of_ground = 0;
    std::uint32_t& upper = taken[contact.pair.upper];
    std::uint32_t& lower = contact.pair.lower == kGround ? of_ground : taken[contact.pair.lower];
    contact.colour = std::countr_one(upper | lower);
    upper |= 1U << contact.colour;
    lower |= 1U << contact.colour;
  }
}

Contact prepare(const Pile& pile, const Neighbours& touching, float swell) {
  const auto [upper, lower] = touching.pair;
  const Vector3 offset = pile.offset(touching.pair);
  const Vector3 normal = 1 / std::sqrt(dot(offset, offset)) * offset;
  const double overlap = 2 * swell - touching.gap;
  Contact contact{.normal = normal,
                  .upper_arm = -(pile.radius(upper) + touching.gap / 2) * normal,
                  .lower_arm = (pile.radius(lower) + touching.gap / 2) * normal,
                  .least_speed = static_cast<float>(kRecovery / kTimeStep * std::max(overlap - kSlop, 0.0))};
  for (int row = 0; row < kRows; ++row) {
    const auto response = [&](std::int32_t body, Vector3 arm) {
      if (body == kGround) return 0.0f;
      // A sphere's arm lies along the normal, and square to both tangents.
      const float leverage = row == 0 ? 0 : dot(arm, arm);
      return pile.bodies[body].inverse_mass + pile.bodies[body].inverse_inertia * leverage;
    };
    contact.mass[row] = 1 / (response(upper, contact.upper_arm) + response(lower, contact.lower_arm));
  }
  return contact;
}

/// Stacks the spheres afresh, and fills the inputs: other pairs touch, and so get other colours.
void draw_frame(Pile& pile, const Solver::Buffers& buffers, const Random& random) {
  const Index bodies = std::ssize(pile.bodies);
  std::vector<Neighbours> touching = stack(pile, random.stream(0));
  const float swell = keep_touching(touching, buffers.pair.shape()[0]);
  colour(touching, bodies);

  std::array<std::int32_t, kMaxColours + 1> next{};
  for (const Neighbours& contact : touching) ++next[contact.colour + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::ranges::copy(next, writable(buffers.colour_start).begin());
  Pair* const pairs = rows_of<Pair>(Array<std::int32_t>(buffers.pair.view()));
  Contact* const prepared = rows_of<Contact>(Array<float>(buffers.contact.view()));
  for (const Neighbours& contact : touching) {
    const std::int32_t i = next[contact.colour]++;
    pairs[i] = contact.pair;
    prepared[i] = prepare(pile, contact, swell);
  }

  random.stream(1).fill_uniform(writable(buffers.velocity), -kJostle, kJostle);
  for (Velocity& velocity : std::span(rows_of<Velocity>(Array<float>(buffers.velocity.view())), bodies)) {
    velocity.linear.z -= static_cast<float>(kGravity * kTimeStep);
  }
}

}  // namespace

/// Four in five of the pairs that `stack` lists.
Index count_contacts(Index bodies) {
  Index near = 0;
  for (const auto [level, side, first, count] : layers_of(bodies)) {
    near += (level == 0 ? 1 : 4) * count + count - ceil_div(count, side) + std::max<Index>(count - side, 0);
  }
  return ceil_div(4 * near, 5);
}

void Solver::generate(const Buffers& buffers, const Random& random) const {
  Pile pile{std::vector<Body>(bodies)};
  for (Index i = 0; i < bodies; ++i) pile.bodies[i] = draw_sphere(random.stream(0).stream(i));
  draw_frame(pile, buffers, random);
  std::ranges::copy(pile.bodies, rows_of<Body>(Array<float>(buffers.body.view())));
}

void Solver::vary(const Buffers& buffers, const Random& random) const {
  const Body* const spheres = rows_of<Body>(buffers.body);
  Pile pile{{spheres, spheres + bodies}};
  draw_frame(pile, buffers, random);
}

}  // namespace fairspeed::solver
