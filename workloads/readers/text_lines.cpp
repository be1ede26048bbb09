#include "workloads/readers/text_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstring>

#include "common/core/error.hpp"

namespace fairspeed {
namespace {

/// Lines of numbers are short, but comments that people write can be long.
constexpr std::size_t kLongestLine = 1 << 20;
constexpr std::size_t kLongestQuote = 40;

UnpackedFile open_text(const std::filesystem::path& path, const std::vector<std::string>& endings) try {
  return {path, endings};
} catch (const InputError& cause) {
  throw InputError(fmt::format("{}: {}", path.string(), cause.what()));
}

}  // namespace

TextLines::TextLines(const std::filesystem::path& path, const std::vector<std::string>& endings)
    : name_(path.string()), source_(open_text(path, endings)) {
  if (!source_.member().empty()) name_ += ": " + source_.member();
  if (file_.open(source_.path(), std::ios::in | std::ios::binary) == nullptr) {
    refuse(fmt::format("cannot be read: {}", std::strerror(errno)));
  }
}

bool TextLines::read_line() {
  if (file_.sgetc() == EOF) return false;
  line_.clear();
  ++number_;
  int c = file_.sbumpc();
  for (; c != EOF && c != '\n' && c != '\r'; c = file_.sbumpc()) {
    line_.push_back(static_cast<char>(c));
    if (line_.size() > kLongestLine) refuse_line("too long for a file of this kind");
  }
  if (c == '\r' && file_.sgetc() == '\n') file_.sbumpc();
  if (line_.starts_with("\xef\xbb\xbf")) line_.erase(0, 3);
  if (line_.starts_with("\xff\xfe") || line_.starts_with("\xfe\xff")) refuse("in UTF-16; save it as UTF-8");
  return true;
}

void TextLines::refuse(std::string_view cause) const {
  throw InputError(fmt::format("{}: {}", name_, cause));
}

void TextLines::refuse_line(std::string_view cause) const {
  refuse(fmt::format("line {}: {}", number_, cause));
}

std::string quote(std::string_view word) {
  std::string text(word.substr(0, kLongestQuote));
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return fmt::format("'{}{}'", text, word.size() > kLongestQuote ? "..." : "");
}

std::string lower(std::string_view word) {
  std::string text(word);
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

}  // namespace fairspeed
