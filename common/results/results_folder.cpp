#include "common/results/results_folder.hpp"

#include <map>
#include <set>

namespace fairspeed {

std::vector<std::filesystem::path> results_files_at(const std::filesystem::path& path) {
  const std::set<std::filesystem::path> compressed{".gz", ".bz2", ".xz", ".zst"};
  std::map<std::filesystem::path, std::filesystem::path> by_plain_name;
  std::error_code no_folder;
  for (const auto& entry : std::filesystem::directory_iterator(path, no_folder)) {
    const std::filesystem::path& file = entry.path();
    if (file.extension() == ".json") by_plain_name[file.filename()] = file;
    if (compressed.contains(file.extension()) && file.stem().extension() == ".json") {
      by_plain_name.emplace(file.stem(), file);
    }
  }
  if (by_plain_name.empty()) return {path};
  std::vector<std::filesystem::path> files;
  files.reserve(by_plain_name.size());
  for (const auto& [name, file] : by_plain_name) files.push_back(file);
  return files;
}

}  // namespace fairspeed
