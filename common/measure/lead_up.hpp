// What happens before a call's clock starts, so that every contender starts from the same conditions.
#pragma once

#include "common/transfer/mode.hpp"

namespace fairspeed {

struct LeadUp {
  const InputSet& inputs;    ///< What the call gets.
  const InputSet& previous;  ///< What the contender's last call got.
  bool cold = true;
  double least_seconds = 0;  ///< Of its calls so far, in any mode; 0 before the first.
};

/// Loads the inputs, poisons the outputs, leaves the caches cold or warm for the data and warm for the code
/// that launches the work, and lets other threads fall asleep. Returns false if they would not.
bool lead_up(const Route& route, Mode& mode, const LeadUp& plan);

}  // namespace fairspeed
