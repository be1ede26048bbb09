#include "common/text/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "common/judge/audit.hpp"
#include "common/judge/cases.hpp"
#include "common/text/case_table.hpp"
#include "common/text/layout.hpp"
#include "common/text/programs_table.hpp"
#include "common/text/transfers_table.hpp"

namespace fairspeed {
namespace {

using Lines = std::vector<std::string>;

/// Keeps the first of equal warnings.
Lines distinct_lines(const std::vector<Warning>& warnings) {
  Lines lines;
  std::set<std::string> seen;
  for (const auto& [code, message] : warnings) {
    std::string line = fmt::format("[{}] {}", code, message);
    if (seen.insert(line).second) lines.push_back(std::move(line));
  }
  return lines;
}

std::string section(std::string_view title, const Lines& lines) {
  std::string text = lines.empty() ? "" : layout::paragraph(title, "  ", 2);
  for (const std::string& line : lines) text += layout::paragraph(line, "    ", 6);
  return text;
}

std::string audit_text(const Results& results, const std::vector<CaseRows>& cases) {
  std::vector<Lines> by_case;
  std::map<std::string, std::size_t> cases_with;
  for (const CaseRows& group : cases) {
    by_case.push_back(distinct_lines(audit_case(results, group)));
    for (const std::string& line : by_case.back()) ++cases_with[line];
  }
  const auto everywhere = [&](const std::string& line) {
    return cases.size() > 1 && cases_with[line] == cases.size();
  };
  Lines common;
  std::ranges::copy_if(by_case.front(), std::back_inserter(common), everywhere);
  std::string text = section("every case", common);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    std::erase_if(by_case[i], everywhere);
    text += section(layout::short_case_title(cases[i].workload, cases[i].params), by_case[i]);
  }
  return text.empty() ? "Audit: no warnings.\n" : "Audit\n" + text;
}

std::string interval_scope(const std::vector<Speedup>& speedups) {
  std::set<int> processes;
  for (const Speedup& speedup : speedups) {
    if (speedup.low) processes.insert(speedup.processes);
  }
  if (processes.empty()) return "";
  const int fewest = *processes.begin();
  const int most = *processes.rbegin();
  if (most == 1)
    return "\nThe 95% intervals describe one process; with --repeats they also cover the spread between "
           "processes.\n";
  if (fewest == most)
    return fmt::format("\nThe 95% intervals cover the spread between {} processes.\n", most);
  return fmt::format("\nThe 95% intervals describe from {} to {} processes; the results file says which.\n",
                     fewest, most);
}

}  // namespace

std::string render(const Results& results) {
  if (results.programs && !results.measurements.empty()) {
    return render_programs(results, *results.programs, true) + '\n' +
           audit_text(results, group_by_case(results));
  }
  std::string text = render_summary(results);
  const std::vector<CaseRows> cases = group_by_case(results);
  if (results.transfers) text += render_transfer_points(*results.transfers);
  if (cases.empty()) return text;
  for (const CaseRows& group : cases) text += '\n' + render_case(group);
  return text + '\n' + audit_text(results, cases) + interval_scope(results.speedups);
}

}  // namespace fairspeed
