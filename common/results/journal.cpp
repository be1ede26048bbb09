#include "common/results/journal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <iterator>
#include <set>
#include <sstream>

#include "common/core/error.hpp"
#include "common/core/text.hpp"
#include "common/results/json.hpp"
#include "common/results/results_file.hpp"

namespace fairspeed {

std::filesystem::path journal_path(const std::filesystem::path& results_file) {
  return std::filesystem::weakly_canonical(std::filesystem::absolute(results_file)) += ".fairspeed-journal";
}

std::string journal_line(Results one_case) {
  // These may list every case of the sweep, and the file has them.
  one_case.provenance.command.clear();
  one_case.provenance.experiment = {};
  if (one_case.programs) one_case.programs->experiment = {};
  return dump(one_case) + '\n';
}

std::string read_journal(const std::filesystem::path& results_file) {
  if (!std::filesystem::is_regular_file(results_file)) return {};
  const std::filesystem::path path = journal_path(results_file);
  const std::ifstream file(path, std::ios::binary);
  if (!file) {
    if (errno == ENOENT || errno == ENAMETOOLONG) return {};
    throw InputError(fmt::format("cannot read {}: {}", one_line(path.string()), std::strerror(errno)));
  }
  std::ostringstream text;
  text << file.rdbuf();
  return std::move(text).str();
}

void replay_journal(std::string_view journal, Results& results) {
  if (journal.empty() || results.provenance.complete) return;
  std::set<std::string> held;
  for (const Measurement& row : results.measurements) held.insert(case_key(row.workload, row.params));
  for (const std::string_view line : split(journal, '\n')) {
    Results one;
    try {
      one = parse_results(line, "the journal");
    } catch (const InputError&) {
      return;
    }
    const bool same_run =
        one.provenance.started == results.provenance.started && one.machine.host == results.machine.host;
    if (!same_run || one.measurements.empty()) continue;
    const Measurement& row = one.measurements.front();
    if (held.insert(case_key(row.workload, row.params)).second) add_case_results(results, std::move(one));
  }
}

void add_case_results(Results& results, Results one_case) {
  results.provenance.complete = one_case.provenance.complete;
  results.provenance.elapsed_seconds = one_case.provenance.elapsed_seconds;
  results.provenance.libraries.merge(one_case.provenance.libraries);
  std::ranges::move(one_case.measurements, std::back_inserter(results.measurements));
  std::ranges::move(one_case.speedups, std::back_inserter(results.speedups));
  if (results.programs && one_case.programs) {
    std::ranges::move(one_case.programs->ladders, std::back_inserter(results.programs->ladders));
  }
}

}  // namespace fairspeed
