// Constraint solver: the impulses that keep a pile of rigid bodies from moving into one another, by projected
// Gauss-Seidel. An iteration visits the contacts in order; within a colour that order makes no difference.
#pragma once

#include <cstdint>

#include "common/core/typed_workload.hpp"

namespace fairspeed::solver {

/// Stands for the lower body where a contact is with the ground, which does not move.
inline constexpr std::int32_t kGround = -1;
/// A body has at most 12 contacts, so a greedy colouring needs no more.
inline constexpr int kMaxColours = 23;
/// A contact's rows: along its normal, and along two tangents.
inline constexpr int kRows = 3;

struct Vector3 {
  float x, y, z;
};

FAIRSPEED_HOST_DEVICE inline Vector3 operator+(Vector3 a, Vector3 b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}
FAIRSPEED_HOST_DEVICE inline Vector3 operator-(Vector3 a, Vector3 b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}
FAIRSPEED_HOST_DEVICE inline Vector3 operator*(float s, Vector3 a) { return {s * a.x, s * a.y, s * a.z}; }
FAIRSPEED_HOST_DEVICE inline float dot(Vector3 a, Vector3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
FAIRSPEED_HOST_DEVICE inline Vector3 cross(Vector3 a, Vector3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

struct Velocity {
  Vector3 linear, angular;
};

struct Body {
  Vector3 position;  ///< At set-up. It moves by a few hundredths of its size from frame to frame.
  float inverse_mass;
  float inverse_inertia;  ///< The same about every axis, as for a sphere or a cube.
};

struct Pair {
  std::int32_t upper, lower;
};

struct Contact {
  /// Of unit length, from the lower body to the upper, so z >= 0. The tangents are the x and y axes after
  /// the shortest rotation that takes the z axis to the normal.
  Vector3 normal;
  Vector3 upper_arm, lower_arm;  ///< From each body's centre to the contact point.
  float mass[kRows];             ///< The impulse that changes a row's speed by 1.
  float least_speed;             ///< Along the normal; positive where an overlap has to be undone.
};

/// A buffer of numbers, as the structs that its rows are.
template <class Row, class T>
auto* rows_of(const Array<T>& array) {
  return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const Row, Row>*>(array.data());
}

struct Solver {
  static constexpr About about{.name = "solver",
                               .summary = "Projected Gauss-Seidel on the contacts of a pile, with friction",
                               .unit = "constraint rows/s"};

  Index bodies = Index{1} << 17;
  Index iterations = 20;
  double friction = 0.5;
  Index contacts = 0;  ///< Follows from `bodies`.

  struct Buffers {
    Constant<float> body;      ///< Rows of `Body`.
    Input<std::int32_t> pair;  ///< Rows of `Pair`, sorted by colour. No body is twice in a colour.
    Input<float> contact;      ///< Rows of `Contact`, in the same order.
    /// Each colour's first contact. Unused colours are last, and empty.
    Input<std::int32_t> colour_start;
    Input<float> velocity;  ///< Rows of `Velocity`.
    Output<float> solved;   ///< The velocities afterwards.
    Output<float> impulse;  ///< Of each contact's rows, on its upper body. They start at 0.
  };

  Buffers buffers(Layout& layout) const {
    constexpr Index kWord = sizeof(float);
    return {.body = layout.constant<float>("body", {bodies, sizeof(Body) / kWord}),
            .pair = layout.input<std::int32_t>("pair", {contacts, 2}),
            .contact = layout.input<float>("contact", {contacts, sizeof(Contact) / kWord}),
            .colour_start = layout.input<std::int32_t>("colour_start", {kMaxColours + 1}),
            .velocity = layout.input<float>("velocity", {bodies, sizeof(Velocity) / kWord}),
            .solved = layout.output<float>("solved", {bodies, sizeof(Velocity) / kWord}),
            .impulse = layout.output<float>("impulse", {contacts, kRows})};
  }

  /// Friction's limit follows the normal impulse, and that feedback can amplify a rounding error with every
  /// sweep. This is a measure of how far.
  double feedback() const { return friction * friction * static_cast<double>(iterations); }

  static Presets presets();
  void parameters(Parameters& parameters);
  void complete();
  void generate(const Buffers& buffers, const Random& random) const;
  void vary(const Buffers& buffers, const Random& random) const;
  Work work(const Buffers& buffers) const;
  Check verify(const Buffers& before, const Buffers& after) const;
};

/// In the pile that `Solver::generate` makes.
Index count_contacts(Index bodies);

/// How many colours are in use.
FAIRSPEED_HOST_DEVICE inline int count_colours(const std::int32_t* colour_start) {
  int colours = 0;
  while (colour_start[colours] < colour_start[kMaxColours]) ++colours;
  return colours;
}

}  // namespace fairspeed::solver
