#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include "common/core/unpack.hpp"

namespace fairspeed {

/// A user's text file, which may be packed, a line at a time. Every error is an InputError that names the
/// file.
class TextLines {
 public:
  /// `endings` choose among an archive's files.
  TextLines(const std::filesystem::path& path, const std::vector<std::string>& endings);

  Index bytes() const { return source_.bytes(); }
  /// Without its ending, which may be that of any system, and without a byte order mark.
  std::string_view line() const { return line_; }

  /// Moves to the next line. False at the end of the file.
  bool read_line();

  [[noreturn]] void refuse(std::string_view cause) const;
  [[noreturn]] void refuse_line(std::string_view cause) const;

 private:
  std::string name_;
  UnpackedFile source_;
  std::filebuf file_;
  Index number_ = 0;
  std::string line_;
};

/// The start of some text from a file, fit for a message.
std::string quote(std::string_view word);

std::string lower(std::string_view word);

}  // namespace fairspeed
