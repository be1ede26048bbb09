// The ladder, which takes a naive factor apart into cores, tuning and copies.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/judge/cases.hpp"
#include "common/results/results.hpp"

namespace fairspeed {

/// One time over another.
struct Rung {
  double factor = 1;
  bool sliced = false;    ///< One of the times was scaled up from a slice.
  bool ran_once = false;  ///< One of the times is a single cold call.
  bool qualified = true;  ///< False if it sets the CPU against the GPU, and that speedup is unqualified.
};

/// One case on one GPU device. A rung is empty when a row that it needs is missing. Those present multiply
/// out:
///
///     cpu_gain = cores * tuning
///     naive    = cpu_gain * resident
///     resident = copies * included
struct Ladder {
  std::string workload;
  Params params;
  std::string device;  ///< Empty where no GPU ran; then only the CPU's rungs are there.

  std::optional<Rung> naive;     ///< One naive thread over the best GPU row, copies excluded.
  std::optional<Rung> cores;     ///< Naive over threaded.
  int threads = 0;               ///< The threaded row's: as many as the best CPU row's, or else the most.
  std::optional<Rung> tuning;    ///< Threaded over the best CPU row.
  std::optional<Rung> cpu_gain;  ///< Naive over the best CPU row.

  std::optional<Speedup> resident;
  std::optional<Rung> copies;     ///< The resident speedup over the first of `included`.
  std::vector<Speedup> included;  ///< With copies: pinned, pageable, then any other modes.

  /// Set-up and one run on the CPU, over set-up, the upload of constants and one pageable run on the GPU.
  /// Each side is the row with the least such total, which need not be its best row.
  std::optional<Rung> first_call;
  std::string first_call_cpu;
  std::string first_call_gpu;
};

/// The rows must have been analysed.
Ladder ladder_of(const CaseRows& group, std::string_view device);

/// One for each case and GPU device, and one without a device for each case that no GPU ran.
std::vector<Ladder> ladders(const Results& results);

}  // namespace fairspeed
