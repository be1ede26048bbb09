#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/core/workload.hpp"

namespace fairspeed {

/// The parameter that holds the hashes of a case's files.
inline constexpr std::string_view kInputHash = "input_hash";

struct PlannedCase {
  std::string workload;
  CaseRequest request;
  /// What identifies the case in the results: its parameters, and the names and hashes of its files.
  Params params;
  std::string arithmetic;
  std::vector<BufferSpec> buffers;

  /// "sort n=1024 payload=none"
  std::string title() const;
  /// For `--save`: safe in a shell, and no other case has it.
  std::string folder_name() const;
};

}  // namespace fairspeed
