#include "common/judge/cases.hpp"

#include <algorithm>
#include <unordered_map>

namespace fairspeed {
namespace {

// A lead that counts even where the intervals overlap.
constexpr double kOverturningLead = 1.04;
// Reading back a scalar or a short table is honest.
constexpr double kHiddenShare = 0.25;
constexpr double kLeastHiddenBytes = 1024;

bool has_interval(const Measurement& row) { return row.seconds.size() >= kMinIntervalSamples; }

bool overturns(const Measurement& challenger, const Measurement& favourite) {
  // Copies are noisy, and a row with few samples of them was put out by its time without copies.
  if (challenger.transfer != kResident && !has_interval(challenger) && has_interval(favourite)) {
    return std::ranges::max(challenger.seconds) < std::ranges::min(favourite.seconds);
  }
  const Ratio lead = ratio_of(samples_of(favourite), samples_of(challenger));
  return lead.value > kOverturningLead || (lead.value > 1 && lead.separates());
}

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

bool runs_no_kernel(const Measurement& row) {
  return row.trace && row.trace->kernels == 0 && row.trace->device_bytes == 0;
}

bool hides_copies(const Measurement& row) {
  if (!row.trace || row.transfer != kResident) return false;
  const double buffers = row.work.upload_bytes.value_or(0) + row.work.download_bytes.value_or(0);
  const auto hidden = static_cast<double>(row.trace->upload_bytes + row.trace->download_bytes);
  return hidden > std::max(kHiddenShare * buffers, kLeastHiddenBytes);
}

std::string_view fault_of(const Measurement& row) {
  if (row.remembers) return "remembers its inputs";
  if (runs_no_kernel(row)) return "ran no kernel";
  return hides_copies(row) ? "makes copies of its own" : "";
}

bool can_set_speedup(const Measurement& row) {
  return row.status == Status::ok && in_case_arithmetic(row) && !row.sliced && !row.ran_once &&
         fault_of(row).empty();
}

const Measurement* best_row(const Rows& rows) {
  Rows field = rows;
  std::erase_if(field, [](const Measurement* row) { return !is_comparable(*row); });
  if (std::ranges::count(field, true, &Measurement::chosen) == 1)
    return *std::ranges::find_if(field, &Measurement::chosen);
  const auto stands_in = [](const Measurement* row) { return !can_set_speedup(*row); };
  if (!std::ranges::all_of(field, stands_in)) std::erase_if(field, stands_in);
  if (field.empty()) return nullptr;

  const Measurement* favourite = std::ranges::min(field, {}, [](const Measurement* row) {
    const bool piloted = !row->pilot_seconds.empty();
    return std::pair(piloted && !has_interval(*row), median(piloted ? row->pilot_seconds : row->seconds));
  });
  std::erase_if(field,
                [&](const Measurement* row) { return row != favourite && !overturns(*row, *favourite); });
  return std::ranges::min(field, {}, [](const Measurement* row) { return median(row->seconds); });
}

Rows tied_rows(const Rows& rows, const Measurement& best) {
  Rows tied;
  for (const Measurement* row : rows) {
    if (row == &best || !has_time(*row) || !can_set_speedup(*row)) continue;
    const Ratio lag = ratio_of(samples_of(*row), samples_of(best));
    if (lag.interval ? !lag.separates() : lag.value <= kOverturningLead) tied.push_back(row);
  }
  return tied;
}

}  // namespace fairspeed
