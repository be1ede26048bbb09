// What a reader needs beside a speedup to carry it to other hardware and other sizes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/results/results.hpp"

namespace fairspeed {

/// Whole sentences: the ratios of the roofs, the preset, whether the CPU was shared or slowed, and why a
/// speedup is unqualified. `device` is empty where no GPU ran.
std::vector<std::string> headline_notes(const Results& results, std::string_view device);

}  // namespace fairspeed
