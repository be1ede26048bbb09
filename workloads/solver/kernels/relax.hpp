// One visit to one contact, shared by the scalar CPU contenders and the CUDA ones.
#pragma once

#include "workloads/solver/solver.hpp"

namespace fairspeed::solver {

/// The direction of one of a contact's rows.
FAIRSPEED_HOST_DEVICE inline Vector3 row_direction(Vector3 n, int row) {
  if (row == 0) return n;
  const float k = -1 / (1 + n.z);
  return row == 1 ? Vector3{1 + k * n.x * n.x, k * n.x * n.y, -n.x}
                  : Vector3{k * n.x * n.y, 1 + k * n.y * n.y, -n.y};
}

/// All that a visit needs of a body. The ground is all zeros.
struct alignas(32) Motion {
  Vector3 linear;
  float inverse_mass;
  Vector3 angular;
  float inverse_inertia;
};

FAIRSPEED_HOST_DEVICE inline Motion motion_of(const Body& body, const Velocity& velocity) {
  return {velocity.linear, body.inverse_mass, velocity.angular, body.inverse_inertia};
}

/// Solves each row in turn, clamps its total impulse, and applies the change. The normal can only push, and
/// each tangent's impulse is at most `friction` times the normal's.
FAIRSPEED_HOST_DEVICE inline void relax(const Contact& contact, float friction, Motion& upper, Motion& lower,
                                        float (&impulse)[kRows]) {
  for (int row = 0; row < kRows; ++row) {
    const Vector3 direction = row_direction(contact.normal, row);
    const Vector3 upper_lever = cross(contact.upper_arm, direction);
    const Vector3 lower_lever = cross(contact.lower_arm, direction);
    const float speed = dot(direction, upper.linear - lower.linear) +
                        (dot(upper_lever, upper.angular) - dot(lower_lever, lower.angular));
    float total = impulse[row] + contact.mass[row] * ((row == 0 ? contact.least_speed : 0) - speed);
    const float limit = row == 0 ? 0 : friction * impulse[0];
    total = total > -limit ? total : -limit;
    if (row > 0) total = total < limit ? total : limit;
    const float change = total - impulse[row];
    impulse[row] = total;
    upper.linear = upper.linear + change * upper.inverse_mass * direction;
    lower.linear = lower.linear - change * lower.inverse_mass * direction;
    upper.angular = upper.angular + change * upper.inverse_inertia * upper_lever;
    lower.angular = lower.angular - change * lower.inverse_inertia * lower_lever;
  }
}

/// The textbook solver, which works in the output buffers as they are laid out.
struct InPlace {
  InPlace(const Solver& problem, const Solver::Buffers& buffers)
      : bodies(rows_of<Body>(buffers.body)),
        pairs(rows_of<Pair>(buffers.pair)),
        contacts(rows_of<Contact>(buffers.contact)),
        velocities(rows_of<Velocity>(buffers.solved)),
        impulses(rows_of<float[kRows]>(buffers.impulse)),
        friction(static_cast<float>(problem.friction)) {}

  FAIRSPEED_HOST_DEVICE void visit(Index i) const {
    const auto [a, b] = pairs[i];
    const Contact contact = contacts[i];
    Motion upper = motion_of(bodies[a], velocities[a]);
    Motion lower = b == kGround ? Motion{} : motion_of(bodies[b], velocities[b]);
    relax(contact, friction, upper, lower, impulses[i]);
    velocities[a] = {upper.linear, upper.angular};
    if (b != kGround) velocities[b] = {lower.linear, lower.angular};
  }

  const Body* bodies;
  const Pair* pairs;
  const Contact* contacts;
  Velocity* velocities;
  float (*impulses)[kRows];
  float friction;
};

}  // namespace fairspeed::solver
