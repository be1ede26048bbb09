#pragma once

#include <optional>
#include <string_view>

namespace fairspeed {

/// The float64 nearest to a word as C or Fortran prints it, which may be 0, infinite or NaN. Nothing if the
/// word is no number.
std::optional<double> parse_real(std::string_view word);

}  // namespace fairspeed
