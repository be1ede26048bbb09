#pragma once

#include <cstdlib>
#include <string>
#include <vector>

#include "common/core/contender.hpp"

namespace fairspeed::cuda {

/// What holds back every contender on a card. Architectures are numbers such as 90: the card's, and the one
/// that the kernels which it runs were written out for. Those of one generation share their instructions.
inline std::vector<Warning> handicaps_of(int card, int compiled_for) {
  std::vector<Warning> found;
  if (compiled_for / 10 < card / 10) {
    const std::string own = std::to_string(card);
    found.push_back({"old-gpu-code", "this sm_" + own + " card runs code that was compiled for sm_" +
                                         std::to_string(compiled_for) +
                                         "; build again with FAIRSPEED_CARDS=" + own});
  }
  // The driver reads it once for the whole process, so it cannot be hidden from built-in contenders alone.
  if (const char* blocking = std::getenv("CUDA_LAUNCH_BLOCKING"); blocking != nullptr && *blocking == '1') {
    found.push_back({"held-back", "CUDA_LAUNCH_BLOCKING=1 makes every launch wait for its kernel; unset it"});
  }
  return found;
}

}  // namespace fairspeed::cuda
