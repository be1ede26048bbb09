// The same visit as `relax`, in fewer operations and a shorter chain of them. The bodies are read once, as
// the speed of one contact point over the other, and written once, with the three rows' impulses summed. In
// between, a row learns of the earlier ones through their coupling.
#pragma once

#include <cmath>

#include "workloads/solver/kernels/relax.hpp"

namespace fairspeed::solver {

/// Making one needs no body, so it can be done while they are on their way.
class CoupledRows {
 public:
  FAIRSPEED_HOST_DEVICE explicit CoupledRows(const Contact& contact) : contact_(contact) {
    for (int row = 0; row < kRows; ++row) {
      direction_[row] = row_direction(contact.normal, row);
      upper_arm_[row] = dot(contact.upper_arm, direction_[row]);
      lower_arm_[row] = dot(contact.lower_arm, direction_[row]);
    }
  }

  FAIRSPEED_HOST_DEVICE void relax(float friction, Motion& upper, Motion& lower,
                                   float (&impulse)[kRows]) const {
    const Vector3 relative = (upper.linear - lower.linear) + (cross(upper.angular, contact_.upper_arm) -
                                                              cross(lower.angular, contact_.lower_arm));
    float change[kRows];
    for (int row = 0; row < kRows; ++row) {
      float speed = dot(direction_[row], relative);
      // The directions are square to one another, so rows are coupled only by turning the bodies.
      for (int earlier = 0; earlier < row; ++earlier) {
        speed -= change[earlier] * (upper.inverse_inertia * upper_arm_[earlier] * upper_arm_[row] +
                                    lower.inverse_inertia * lower_arm_[earlier] * lower_arm_[row]);
      }
      const float wanted =
          impulse[row] + contact_.mass[row] * (row == 0 ? contact_.least_speed - speed : -speed);
      const float limit = friction * impulse[0];
      const float total = row == 0 ? fmaxf(wanted, 0) : fminf(fmaxf(wanted, -limit), limit);
      change[row] = total - impulse[row];
      impulse[row] = total;
    }
    const Vector3 push = change[0] * direction_[0] + change[1] * direction_[1] + change[2] * direction_[2];
    upper.linear = upper.linear + upper.inverse_mass * push;
    lower.linear = lower.linear - lower.inverse_mass * push;
    upper.angular = upper.angular + upper.inverse_inertia * cross(contact_.upper_arm, push);
    lower.angular = lower.angular - lower.inverse_inertia * cross(contact_.lower_arm, push);
  }

 private:
  Contact contact_;
  Vector3 direction_[kRows];
  /// Along each direction.
  float upper_arm_[kRows];
  float lower_arm_[kRows];
};

}  // namespace fairspeed::solver
