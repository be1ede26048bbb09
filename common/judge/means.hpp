// Geometric means of speedups over workloads.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/judge/cases.hpp"
#include "common/judge/ladder.hpp"

namespace fairspeed {

struct LeftOut {
  std::string workload;
  Params params;
  std::string reason;  ///< "unqualified", "no pinned speedup"
};

/// Every mean is over the same cases. A workload's cases are averaged first, so workloads weigh equally.
struct Means {
  std::vector<std::string> workloads;
  int cases = 0;
  std::map<std::string, double> by_transfer;  ///< Empty when no case is left.
  std::optional<Rung> naive;                  ///< Empty unless each of the cases has a naive factor.
  std::optional<Rung> cores;                  ///< Likewise, of the ladders' `cores`.
  std::optional<Rung> first_call;             ///< And of their `first_call`.
  std::vector<LeftOut> left_out;
};

/// Over the cases that have a qualified speedup on `device` in each of `transfers`.
Means geometric_means(std::span<const CaseRows> cases, std::string_view device,
                      std::span<const std::string> transfers);

/// The same, for every transfer mode in which the device ran.
Means geometric_means(const Results& results, std::string_view device);

}  // namespace fairspeed
