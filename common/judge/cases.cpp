#include "common/judge/cases.hpp"

#include <algorithm>
#include <unordered_map>

#include "common/judge/speedups.hpp"

namespace fairspeed {
namespace {

/// The distinct values of one field among the chosen rows, in order of appearance.
std::vector<std::string> distinct(std::span<const CaseRows> cases, std::string Measurement::* field,
                                  const auto& chosen) {
  std::vector<std::string> values;
  for (const CaseRows& group : cases) {
    for (const Measurement* row : group.rows) {
      if (chosen(*row) && std::ranges::count(values, row->*field) == 0) values.push_back(row->*field);
    }
  }
  return values;
}

}  // namespace

Rows CaseRows::side(std::string_view device, std::string_view transfer) const {
  Rows found;
  for (const Measurement* row : rows) {
    if (row->device == device && row->transfer == transfer) found.push_back(row);
  }
  return found;
}

const Speedup* CaseRows::speedup(std::string_view device, std::string_view transfer) const {
  for (const Speedup* found : speedups) {
    if (found->device == device && found->transfer == transfer) return found;
  }
  return nullptr;
}

std::vector<CaseRows> group_by_case(const Results& results) {
  std::vector<CaseRows> cases;
  std::unordered_map<std::string, std::size_t> positions;
  const auto case_of = [&](const auto& entry) -> CaseRows& {
    const auto [found, is_new] = positions.try_emplace(case_key(entry.workload, entry.params), cases.size());
    if (is_new) cases.push_back({entry.workload, entry.params});
    return cases[found->second];
  };
  for (const Measurement& row : results.measurements) case_of(row).rows.push_back(&row);
  for (const Speedup& speedup : results.speedups) case_of(speedup).speedups.push_back(&speedup);
  return cases;
}

std::vector<std::string> gpu_devices(std::span<const CaseRows> cases) {
  return distinct(cases, &Measurement::device,
                  [](const Measurement& row) { return is_on_gpu(row) && row.status != Status::skipped; });
}

std::vector<std::string> transfer_modes(std::span<const CaseRows> cases, std::string_view device) {
  auto modes = distinct(cases, &Measurement::transfer, [&](const Measurement& row) {
    return row.device == device && row.status != Status::skipped;
  });
  for (const std::string_view usual : {kPageable, kPinned, kResident}) {
    const auto found = std::ranges::find(modes, usual);
    if (found != modes.end()) std::rotate(modes.begin(), found, found + 1);
  }
  return modes;
}

const Measurement* best_row(const Rows& rows) {
  const Measurement* best = nullptr;
  std::pair<bool, double> best_rank;
  for (const Measurement* row : rows) {
    if (!is_comparable(*row)) continue;
    const std::pair rank{!can_set_speedup(*row), selection_seconds(*row)};
    if (best != nullptr && rank >= best_rank) continue;
    best = row;
    best_rank = rank;
  }
  return best;
}

}  // namespace fairspeed
