#include <fmt/format.h>

#include "common/cli/commands.hpp"
#include "common/core/error.hpp"
#include "common/core/text.hpp"
#include "common/results/results_file.hpp"
#include "common/results/results_folder.hpp"
#include "common/text/tables.hpp"

namespace fairspeed::cli {
namespace {

/// A study's folder stands for the results files in it.
std::vector<std::string> results_files(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    const auto inside = results_files_at(path);
    files.insert(files.end(), inside.begin(), inside.end());
  }
  return files;
}

}  // namespace

int show(const Arguments& arguments) {
  std::vector<std::string> files;
  bool summary = false;
  Options options("fairspeed show", "Prints the answer, the rows and the audit of results files.");
  options.list("FILE", "Results files, or the folder of a study", files);
  options.flag("--summary", summary, "Print the answer alone");
  if (!options.parse(arguments)) return 0;
  if (files.empty()) throw InputError("show needs a results file");
  files = results_files(files);

  std::string text;
  for (const std::string& file : files) {
    const Results results = read_results(file);
    if (files.size() > 1) text += fmt::format("{}==> {} <==\n", text.empty() ? "" : "\n", one_line(file));
    text += summary ? render_summary(results) : render(results);
  }
  fmt::print("{}", text);
  return 0;
}

}  // namespace fairspeed::cli
