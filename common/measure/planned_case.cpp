#include "common/measure/planned_case.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace fairspeed {

std::string PlannedCase::title() const {
  Params shown = params;
  std::erase_if(shown, [](const auto& param) { return param.first == kInputHash; });
  return workload + " " + to_string(shown);
}

std::string PlannedCase::folder_name() const {
  constexpr std::size_t kLongestName = 160;
  const std::string whole = title();
  std::string name = whole.substr(0, kLongestName);
  std::ranges::replace(name, ' ', '_');
  const auto unsafe = [](unsigned char c) {
    return std::isalnum(c) == 0 && std::string_view("_-=.,").find(static_cast<char>(c)) == std::string::npos;
  };
  std::ranges::replace_if(name, unsafe, '_');
  if (request.files.empty() && whole.size() <= kLongestName) return name;
  std::uint64_t hash = 0;
  for (const char c : to_string(params)) hash = Random::mix(hash + static_cast<unsigned char>(c));
  return fmt::format("{}_{:08x}", name, hash >> 32);
}

}  // namespace fairspeed
