#include "common/text/headline.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "common/judge/audit.hpp"
#include "common/text/layout.hpp"

namespace fairspeed {
namespace {

constexpr std::size_t kMostReasons = 3;

std::string roofs_note(const Results& results, std::string_view device) {
  const auto& roofs = results.machine.roofs;
  const auto cpu = roofs.find(std::string(kHostDevice));
  const auto gpu = roofs.find(std::string(device));
  if (cpu == roofs.end() || gpu == roofs.end()) return "";
  std::vector<std::string> ratios;
  for (const auto& [name, rate] : cpu->second) {
    const bool used = name == kBandwidth || name == "f32" ||
                      std::ranges::count(results.measurements, name, &Measurement::case_arithmetic) > 0;
    const auto other = gpu->second.find(name);
    if (!used || other == gpu->second.end() || !(rate > 0 && other->second > 0)) continue;
    ratios.push_back(fmt::format("{} the {}", layout::factor(other->second / rate),
                                 name == kBandwidth ? "memory bandwidth" : name + " arithmetic"));
  }
  if (ratios.empty()) return "";
  return fmt::format("As measured, the GPU has {}{}{}.", fmt::join(ratios.begin(), ratios.end() - 1, ", "),
                     ratios.size() > 1 ? " and " : "", ratios.back());
}

std::string preset_note(const std::string& preset) {
  if (preset.empty()) return "";
  return fmt::format("Sizes are those of the {} preset{}.", preset,
                     preset == "quick" ? ", which are small; --preset standard outgrows every cache" : "");
}

std::string load_note(const Results& results) {
  std::set<std::string> cases;
  std::set<std::string> shared;
  std::set<std::string> slowed;
  for (const Measurement& row : results.measurements) {
    const std::string key = *cases.insert(case_key(row.workload, row.params)).first;
    if (was_shared(row, results.machine.cpu)) shared.insert(key);
    if (was_slowed(row)) slowed.insert(key);
  }
  std::vector<std::string> parts;
  for (const auto& [what, keys] : {std::pair{"shared with other work", &shared}, {"slowed", &slowed}}) {
    if (keys->empty()) continue;
    parts.push_back(what +
                    (cases.size() > 1 ? fmt::format(" in {} of {} cases", keys->size(), cases.size()) : ""));
  }
  return parts.empty()
             ? ""
             : fmt::format("The CPU was {}, which lengthens its times.", fmt::join(parts, ", and "));
}

std::string unqualified_note(const Results& results, std::string_view device) {
  std::set<std::string> codes;
  std::vector<std::string> reasons;
  for (const Speedup& speedup : results.speedups) {
    for (const auto& [code, message] : speedup.warnings) {
      const bool counts = speedup.device == device && std::ranges::count(speedup.unqualified_by, code) > 0;
      if (counts && codes.insert(code).second)
        reasons.push_back(reasons.size() < kMostReasons ? message : code);
    }
  }
  return reasons.empty() ? "" : fmt::format("Unqualified because {}.", fmt::join(reasons, "; "));
}

}  // namespace

std::vector<std::string> headline_notes(const Results& results, std::string_view device) {
  std::vector<std::string> notes{roofs_note(results, device), preset_note(results.provenance.preset),
                                 load_note(results), unqualified_note(results, device)};
  std::erase(notes, "");
  return notes;
}

}  // namespace fairspeed
