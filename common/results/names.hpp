// The enumerations of a results file, by the names that it gives their values.
#pragma once

#include <string_view>
#include <vector>

#include "common/results/results.hpp"

namespace fairspeed {

constexpr Tier last_value(Tier) { return Tier::library; }
constexpr Status last_value(Status) { return Status::skipped; }
constexpr RateOf last_value(RateOf) { return RateOf::bytes; }
constexpr Verdict last_value(Verdict) { return Verdict::undecided; }
constexpr Direction last_value(Direction) { return Direction::both; }

/// In the order of their values.
template <class Enum>
std::vector<std::string_view> names_of() {
  std::vector<std::string_view> names;
  for (int i = 0; i <= static_cast<int>(last_value(Enum{})); ++i)
    names.push_back(to_string(static_cast<Enum>(i)));
  return names;
}

}  // namespace fairspeed
