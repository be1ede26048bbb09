#include "common/judge/means.hpp"

#include "common/stats/statistics.hpp"

namespace fairspeed {
namespace {

class MeanOverWorkloads {
 public:
  void add(const std::string& workload, double factor) { factors_[workload].push_back(factor); }

  double value() const {
    std::vector<double> means;
    for (const auto& [workload, factors] : factors_) means.push_back(geometric_mean(factors));
    return geometric_mean(means);
  }

  bool has(const std::string& workload) const { return factors_.contains(workload); }

 private:
  std::map<std::string, std::vector<double>> factors_;
};

/// Empty for a case that belongs in the means.
std::string reason_to_leave_out(const CaseRows& group, std::string_view device,
                                std::span<const std::string> transfers) {
  if (group.speedups.empty() || transfers.empty()) return "no speedup";
  for (const std::string& transfer : transfers) {
    const Speedup* speedup = group.speedup(device, transfer);
    if (speedup == nullptr) return "no " + transfer + " speedup";
    if (!speedup->qualified) return "unqualified";
  }
  return {};
}

std::optional<Rung> rung_mean(const std::vector<Ladder>& members, std::optional<Rung> Ladder::* which) {
  MeanOverWorkloads mean;
  Rung all;
  for (const Ladder& ladder : members) {
    const std::optional<Rung>& rung = ladder.*which;
    if (!rung) return std::nullopt;
    mean.add(ladder.workload, rung->factor);
    all.sliced |= rung->sliced;
    all.ran_once |= rung->ran_once;
    all.qualified &= rung->qualified;
  }
  all.factor = mean.value();
  return all;
}

}  // namespace

Means geometric_means(std::span<const CaseRows> cases, std::string_view device,
                      std::span<const std::string> transfers) {
  Means means;
  std::vector<Ladder> members;
  std::map<std::string, MeanOverWorkloads> by_transfer;
  for (const CaseRows& group : cases) {
    if (std::string reason = reason_to_leave_out(group, device, transfers); !reason.empty()) {
      means.left_out.push_back({group.workload, group.params, std::move(reason)});
      continue;
    }
    members.push_back(ladder_of(group, device));
    if (!by_transfer[transfers.front()].has(group.workload)) means.workloads.push_back(group.workload);
    for (const std::string& transfer : transfers) {
      by_transfer[transfer].add(group.workload, group.speedup(device, transfer)->ratio);
    }
  }
  means.cases = static_cast<int>(members.size());
  for (const auto& [transfer, mean] : by_transfer) means.by_transfer[transfer] = mean.value();
  if (members.empty()) return means;
  means.naive = rung_mean(members, &Ladder::naive);
  means.cores = rung_mean(members, &Ladder::cores);
  means.first_call = rung_mean(members, &Ladder::first_call);
  return means;
}

Means geometric_means(const Results& results, std::string_view device) {
  const std::vector<CaseRows> cases = group_by_case(results);
  return geometric_means(cases, device, transfer_modes(cases, device));
}

}  // namespace fairspeed
