// A results file seen case by case. Everything here points into the `Results` that it was made from.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/results/results.hpp"
#include "common/stats/ratio.hpp"
#include "common/stats/statistics.hpp"

namespace fairspeed {

using Rows = std::vector<const Measurement*>;

struct CaseRows {
  std::string workload;
  Params params;
  Rows rows;
  std::vector<const Speedup*> speedups;

  /// The rows of one device in one transfer mode, whatever their status.
  Rows side(std::string_view device, std::string_view transfer) const;
  Rows cpu_side() const { return side(kHostDevice, kResident); }
  /// Null when there is none.
  const Speedup* speedup(std::string_view device, std::string_view transfer) const;
};

/// In the order of each case's first row.
std::vector<CaseRows> group_by_case(const Results& results);

/// The GPU devices that have a row that was not skipped, in order of appearance.
std::vector<std::string> gpu_devices(std::span<const CaseRows> cases);

/// The transfer modes of a device's rows: resident, pinned and pageable first, then in order of appearance.
std::vector<std::string> transfer_modes(std::span<const CaseRows> cases, std::string_view device);

/// The fastest of the rows that can set a speedup. Without any, another comparable row stands in; null if
/// there is none. Among rows that are too close to tell, the pilot's favourite stays, since the least of
/// several noisy medians would flatter its side.
const Measurement* best_row(const Rows& rows);

/// The other rows that the samples do not separate from `best`.
Rows tied_rows(const Rows& rows, const Measurement& best);

/// By its trace, a GPU row did nothing on the GPU.
bool runs_no_kernel(const Measurement& row);
/// By its trace, a row without copies makes copies of its own that are comparable to its buffers.
bool hides_copies(const Measurement& row);

/// In a few words, why a row's time is not that of the job that it claims; empty for an honest one.
std::string_view fault_of(const Measurement& row);

inline bool is_on_gpu(const Measurement& row) { return row.device != kHostDevice && !row.cpu_device; }

inline bool has_time(const Measurement& row) { return row.status == Status::ok && !row.seconds.empty(); }

inline bool in_case_arithmetic(const Measurement& row) {
  return row.arithmetic == row.case_arithmetic || row.arithmetic.empty() || row.case_arithmetic.empty();
}

inline bool is_comparable(const Measurement& row) {
  return has_time(row) && in_case_arithmetic(row) && !row.remembers && !runs_no_kernel(row);
}

/// True for an `ok` row in the case's arithmetic that was timed in full, and is what it claims to be.
bool can_set_speedup(const Measurement& row);

inline bool is_tuned_or_library(const Measurement& row) {
  return row.tier == Tier::tuned || row.tier == Tier::library;
}

inline Samples samples_of(const Measurement& row) { return {row.seconds, row.process_samples}; }

}  // namespace fairspeed
