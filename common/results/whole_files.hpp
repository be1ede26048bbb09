// Writing files so that a failure leaves the earlier ones as they were.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace fairspeed {

struct FileContents {
  std::filesystem::path path;
  std::vector<std::string_view> pieces;
};

/// Writes every file beside its place, creating folders, and only then replaces each atomically, in order.
/// Throws InputError.
void write_files(const std::vector<FileContents>& files);

/// Throws InputError if `write_files` could not write there. Creates the file's folders and nothing else.
void check_writable(const std::filesystem::path& path);

}  // namespace fairspeed
