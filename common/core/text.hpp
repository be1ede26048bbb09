// Small conversions between text and values, for messages and tables.
#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <vector>

namespace fairspeed {

std::string_view trim(std::string_view text);

/// The trimmed pieces between separators. Empty pieces are kept, so there is always at least one.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The pieces between runs of white space.
std::vector<std::string> words_of(const std::string& text);

/// "1.50 GiB"
std::string bytes_text(double bytes);
std::string bytes_text(std::integral auto bytes) { return bytes_text(static_cast<double>(bytes)); }

/// Replaces control characters with spaces, so that a user's text stays on its line of a terminal.
std::string one_line(std::string_view text);

}  // namespace fairspeed
