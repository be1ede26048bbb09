#include "common/results/results.hpp"

#include <algorithm>
#include <array>

#include "common/results/implied_params.hpp"

namespace fairspeed {

std::string_view to_string(Status status) {
  constexpr std::array<std::string_view, 5> kNames{"ok", "wrong", "crashed", "timeout", "skipped"};
  return kNames.at(static_cast<std::size_t>(status));
}

std::string_view to_string(RateOf rate_of) {
  constexpr std::array<std::string_view, 3> kNames{"items", "flops", "bytes"};
  return kNames.at(static_cast<std::size_t>(rate_of));
}

std::string_view to_string(Verdict verdict) {
  constexpr std::array<std::string_view, 3> kNames{"gpu", "cpu", "undecided"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

std::string_view to_string(Direction direction) {
  constexpr std::array<std::string_view, 3> kNames{"upload", "download", "both"};
  return kNames.at(static_cast<std::size_t>(direction));
}

void clear_times(Measurement& row) {
  for_each_field(row, [](const char*, auto& field, unsigned rules) {
    if ((rules & kTimed) != 0) field = {};
  });
}

std::string case_key(std::string_view workload, const Params& params) {
  std::vector<std::string> settings;
  for (const auto& [name, value] : with_implied_params(workload, params)) {
    settings.push_back('\0' + name + '\0' + to_string(value));
  }
  std::ranges::sort(settings);
  std::string key(workload);
  for (const std::string& setting : settings) key += setting;
  return key;
}

}  // namespace fairspeed
