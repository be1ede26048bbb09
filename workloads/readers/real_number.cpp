#include "workloads/readers/real_number.hpp"

#include <charconv>
#include <clocale>
#include <cstdlib>
#include <string>

namespace fairspeed {

std::optional<double> parse_real(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  if (error == std::errc::invalid_argument) return std::nullopt;
  if (end != word.end()) {
    if (*end != 'd' && *end != 'D') return std::nullopt;
    std::string with_e(word);
    with_e[end - word.begin()] = 'e';
    return parse_real(with_e);
  }
  if (error == std::errc()) return value;
  // from_chars does not say whether a number is too small or too large.
  static const locale_t plain = newlocale(LC_NUMERIC_MASK, "C", nullptr);
  return strtod_l(std::string(word).c_str(), nullptr, plain);
}

}  // namespace fairspeed
