// The journal beside an unfinished results file holds the cases that have ended since the file was last
// written. Each line is a results document of one case.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "common/results/results.hpp"

namespace fairspeed {

/// Beside the file behind any links.
std::filesystem::path journal_path(const std::filesystem::path& results_file);

std::string journal_line(Results one_case);

/// Empty if there is none. Throws InputError.
std::string read_journal(const std::filesystem::path& results_file);

/// Adds the cases that unfinished results lack. Ignores a line that was cut short, and those of another run.
void replay_journal(std::string_view journal, Results& results);

/// Appends a case, with what it says of the run's progress and libraries.
void add_case_results(Results& results, Results one_case);

}  // namespace fairspeed
