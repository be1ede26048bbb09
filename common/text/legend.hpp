// The marks on a figure, and what they mean, for every table, plot and report.
#pragma once

#include <array>
#include <string_view>

namespace fairspeed {

struct Mark {
  std::string_view name;
  std::string_view sign;
  std::string_view meaning;
};

inline constexpr Mark kRough{"rough", "~",
                             "uses a time that was scaled up from a slice of the case, or taken only once"};
inline constexpr Mark kUnqualified{
    "unqualified", "*", "unqualified: a side was held back, or is not known to be tuned and right"};
inline constexpr Mark kUndecided{"undecided", "?",
                                 "undecided: the interval includes 1, or there are too few samples for one"};

inline constexpr std::array kLegend{kRough, kUnqualified, kUndecided};

}  // namespace fairspeed
