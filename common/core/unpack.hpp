// A user's file, which may be compressed (gzip, bzip2, xz, zstd) or in an archive (tar, zip, .npz). Its
// contents tell which. Of an archive's files, the only one is taken, or else the only one with one of
// `endings`, such as ".mtx". Errors are InputErrors that give the cause, without the file's name.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "common/core/numbers.hpp"

namespace fairspeed {

/// The whole of a file or a pipe, which may take up to `limit_mib`, packed or unpacked.
std::string read_unpacked(const std::filesystem::path& path, const std::vector<std::string>& endings,
                          Index limit_mib);

/// For readers that seek. A packed file is unpacked into the temporary folder, where nothing stays behind.
class UnpackedFile {
 public:
  static constexpr Index kLimitMib = 2048;

  /// A file that is not packed is used in place, and has no limit.
  UnpackedFile(const std::filesystem::path& path, const std::vector<std::string>& endings,
               Index limit_mib = kLimitMib);

  /// Where this process can open the plain bytes, while this or a copy of it lives.
  const std::filesystem::path& path() const { return path_; }
  Index bytes() const { return static_cast<Index>(std::filesystem::file_size(path_)); }
  /// The name of the archive's file that was taken; empty if there is no archive.
  const std::string& member() const { return member_; }

 private:
  std::filesystem::path path_;
  std::string member_;
  std::shared_ptr<std::FILE> copy_;
};

}  // namespace fairspeed
