// What the checks of the audit are given, and what they add their warnings to.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/judge/cases.hpp"

namespace fairspeed {

/// The rows that compete for one side of a speedup.
struct Side {
  Side(std::string_view side_name, Rows side_rows)
      : name(side_name), rows(std::move(side_rows)), best(best_row(rows)) {}

  /// Of the best row, or of a tuned or library one: fewer threads that beat those are no handicap.
  int most_threads() const {
    int threads = best->threads;
    for (const Measurement* row : rows) {
      if (can_set_speedup(*row) && is_tuned_or_library(*row)) threads = std::max(threads, row->threads);
    }
    return threads;
  }

  std::string_view name;  ///< "CPU" or "GPU"
  Rows rows;
  const Measurement* best;
};

/// A speedup with all that it rests on. Both sides have a best row, and rows have their derived fields.
struct Comparison {
  const Provenance& provenance;
  const Machine& machine;
  const CaseRows& group;
  const Side& cpu;
  const Side& gpu;
  const Speedup& speedup;
};

/// Keeps each warning once.
class Findings {
 public:
  template <class... Args>
  void add(std::string code, fmt::format_string<Args...> format, Args&&... args) {
    add(Warning{std::move(code), fmt::format(format, std::forward<Args>(args)...)});
  }
  void add(Warning warning) {
    if (std::ranges::count(warnings_, warning) == 0) warnings_.push_back(std::move(warning));
  }
  void add(const std::vector<Warning>& warnings) {
    for (const Warning& warning : warnings) add(warning);
  }
  /// One that the row carries, under its contender's name.
  void add(const Measurement& row, const Warning& warning) {
    add(warning.code, "{}: {}", row.contender, warning.message);
  }
  std::vector<Warning> take() { return std::move(warnings_); }

 private:
  std::vector<Warning> warnings_;
};

}  // namespace fairspeed
