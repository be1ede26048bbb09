#include "common/cli/recorded.hpp"

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <set>
#include <utility>

#include "common/core/installation.hpp"
#include "common/judge/cases.hpp"
#include "common/results/results_file.hpp"

namespace fairspeed::cli {
namespace {

// A file that compares more workloads ranks above a study of a few; among equals, the newer does.
using Rank = std::pair<std::size_t, std::string>;

Rank rank_of(const Results& results) {
  std::set<std::string> workloads;
  for (const auto& row : results.speedups) workloads.insert(row.workload);
  return {workloads.size(), results.provenance.started};
}

}  // namespace

std::optional<Results> recorded_comparison(const Results& here) {
  const auto not_run = [&](const auto& row) {
    return std::ranges::count(here.measurements, row.workload, &Measurement::workload) == 0;
  };
  Results last;
  Rank highest;
  std::error_code no_folder;
  for (const auto& entry :
       std::filesystem::directory_iterator(data_directory() / "paper-data" / "measured", no_folder)) {
    if (entry.path().extension() != ".json") continue;
    Results recorded = read_results(entry.path());
    const Rank rank = rank_of(recorded);
    std::erase_if(recorded.measurements, not_run);
    std::erase_if(recorded.speedups, not_run);
    if (!recorded.speedups.empty() && rank > highest) {
      highest = rank;
      last = std::move(recorded);
    }
  }
  if (last.speedups.empty()) return {};
  // One table is enough, so a second interface to the card is left out.
  const std::vector<std::string> devices = gpu_devices(group_by_case(last));
  for (const std::string& device : devices | std::views::drop(1)) {
    const auto on_it = [&](const auto& row) { return row.device == device; };
    std::erase_if(last.measurements, on_it);
    std::erase_if(last.speedups, on_it);
  }
  return last;
}

}  // namespace fairspeed::cli
