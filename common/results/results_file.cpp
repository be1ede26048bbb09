#include "common/results/results_file.hpp"

#include <fmt/format.h>

#include <system_error>

#include "common/core/error.hpp"
#include "common/core/text.hpp"
#include "common/core/unpack.hpp"
#include "common/results/journal.hpp"
#include "common/results/whole_files.hpp"

namespace fairspeed {
namespace {

namespace fs = std::filesystem;

constexpr Index kLargestMib = 1024;

[[noreturn]] void refuse(std::string_view action, const fs::path& path, std::string_view why) {
  throw InputError(fmt::format("cannot {} {}: {}", action, one_line(path.string()), why));
}

std::string read_text(const fs::path& path) {
  if (fs::is_directory(path)) refuse("read", path, "it is a folder; name a results file in it");
  try {
    return read_unpacked(path, {".json"}, kLargestMib);
  } catch (const InputError& cause) {
    refuse("read", path, cause.what());
  }
}

}  // namespace

Results read_results(const fs::path& path, UnknownFields* unknown) {
  try {
    // The journal comes first: a run that is going on moves its cases into the file, and never back.
    const std::string journal = read_journal(path);
    Results results = parse_results(read_text(path), path.string(), unknown);
    replay_journal(journal, results);
    return results;
  } catch (const std::system_error& error) {
    refuse("read", path, error.code().message());
  }
}

void write_results(const fs::path& path, const Results& results, const UnknownFields& unknown) {
  const std::string text = to_json_text(results, unknown);
  write_files({{path, {text}}});
}

}  // namespace fairspeed
