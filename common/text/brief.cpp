// A run of several cases on one screen: what to beware of, and then the answer.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/judge/audit.hpp"
#include "common/text/layout.hpp"
#include "common/text/tables.hpp"

namespace fairspeed {
namespace {

constexpr std::ptrdiff_t kMostWarningLines = 14;

std::ptrdiff_t lines_in(std::string_view text) { return std::ranges::count(text, '\n'); }

/// All the warnings with one code.
struct Finding {
  std::string code;
  std::string message;  ///< The first.
  const CaseRows* first = nullptr;
  std::size_t cases = 0;
  std::size_t cases_with_message = 0;
};

/// Those of the most cases come first.
std::vector<Finding> findings_by_code(const Results& results, const std::vector<CaseRows>& cases) {
  std::vector<Finding> findings;
  for (const CaseRows& group : cases) {
    std::map<std::string, std::vector<std::string>> messages;
    for (const Warning& warning : audit_case(results, group))
      messages[warning.code].push_back(warning.message);
    for (const auto& [code, own] : messages) {
      const auto known = std::ranges::find(findings, code, &Finding::code);
      Finding& finding =
          known != findings.end() ? *known : findings.emplace_back(Finding{code, own[0], &group});
      ++finding.cases;
      finding.cases_with_message += std::ranges::count(own, finding.message);
    }
  }
  std::ranges::stable_sort(findings, std::greater(), &Finding::cases);
  return findings;
}

std::string finding_line(const Finding& finding, std::size_t cases) {
  std::string where = layout::short_case_title(finding.first->workload, finding.first->params) + ": ";
  if (finding.cases > 1) where = fmt::format("in {} cases, such as {}", finding.cases, where);
  if (finding.cases_with_message == cases) where.clear();
  return layout::paragraph(fmt::format("[{}] {}{}", finding.code, where, finding.message), "  ", 4);
}

std::string brief_audit(const Results& results, const std::vector<CaseRows>& cases) {
  std::string text;
  std::string more;
  for (const Finding& finding : findings_by_code(results, cases)) {
    const std::string line = finding_line(finding, cases.size());
    if (lines_in(text) + lines_in(line) <= kMostWarningLines) {
      text += line;
    } else {
      more += fmt::format(" [{}]", finding.code);
    }
  }
  if (!more.empty()) text += layout::paragraph("and" + more, "  ", 4);
  return text.empty() ? "" : "Audit\n" + text + '\n';
}

}  // namespace

std::string render_brief(const Results& results, const Results* recorded, int lines) {
  const std::vector<CaseRows> cases = group_by_case(results);
  const std::string audit = brief_audit(results, cases);
  for (auto most_cases = static_cast<std::size_t>(lines);; --most_cases) {
    std::string text = audit + render_summary(results, most_cases);
    if (recorded != nullptr) text += render_recorded(*recorded, most_cases);
    if (lines_in(text) <= lines || most_cases == 0) return text;
  }
}

std::string render_recorded(const Results& recorded, std::size_t most_cases) {
  return "\nThe last recorded comparison, which was not measured in this run:\n" +
         render_summary(recorded, most_cases);
}

}  // namespace fairspeed
