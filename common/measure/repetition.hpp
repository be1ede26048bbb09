#pragma once

#include <functional>

#include "common/transfer/mode.hpp"

namespace fairspeed {

/// A row's call, for making again and again on warm caches. Each step is done when it returns.
struct Repetition {
  std::function<void()> restore;  ///< Comes before each call; empty where there is no in-place data.
  std::function<void()> call;
  std::function<void()> end;  ///< Leaves the last answer where a sample does.
};

/// The inputs must be loaded. Throws OutOfMemory.
Repetition repeat_calls(const Route& route, Mode& mode, const InputSet& inputs);

}  // namespace fairspeed
