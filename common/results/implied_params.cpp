#include "common/results/implied_params.hpp"

#include <utility>
#include <vector>

namespace fairspeed {

Params with_implied_params(std::string_view workload, Params params) {
  // A part of the results format, since files are read without their workloads.
  static const std::vector<std::pair<std::string_view, Params>> gained{
      {"fft", {{"dims", Index{1}}, {"dtype", "c64"}}},
      {"gemm", {{"batch", Index{1}}}},
      {"gjk", {{"query", "distance"}}},
      {"search", {{"dtype", "u32"}, {"dist", "uniform"}}},
      {"sort", {{"dtype", "u32"}}}};
  for (const auto& [name, implied] : gained) {
    for (const auto& entry : implied) {
      if (name == workload && find(params, entry.first) == nullptr) params.push_back(entry);
    }
  }
  return params;
}

}  // namespace fairspeed
