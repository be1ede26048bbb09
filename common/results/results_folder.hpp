#pragma once

#include <filesystem>
#include <vector>

namespace fairspeed {

/// The results files in a study's folder, by name. A compressed one counts unless its plain copy is there
/// too. A path that holds none, such as a file's, stands for itself.
std::vector<std::filesystem::path> results_files_at(const std::filesystem::path& path);

}  // namespace fairspeed
