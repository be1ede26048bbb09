#pragma once

#include <string_view>

#include "common/core/values.hpp"

namespace fairspeed {

/// `params`, followed by what each parameter that the workload gained later meant before it existed. A case
/// in an older file then matches the same case today.
Params with_implied_params(std::string_view workload, Params params);

}  // namespace fairspeed
