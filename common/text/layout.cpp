#include "common/text/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "common/core/text.hpp"

namespace fairspeed::layout {
namespace {

constexpr std::string_view kGap = "  ";
// From here up, three digits round to 1000.
constexpr double kNextUnit = 999.5;
// A note that would start past this column wraps to it instead.
constexpr std::size_t kDeepestHang = 80;

/// How many give three significant digits.
int decimals(double value) {
  return value > 0 && value < 100 ? 2 - static_cast<int>(std::floor(std::log10(value))) : 0;
}

std::string in_units(double value, std::initializer_list<std::string_view> units) {
  const auto* unit = units.begin();
  for (; value >= kNextUnit && unit + 1 != units.end(); ++unit) value /= 1000;
  return fmt::format("{} {}", figure(value), *unit);
}

}  // namespace

std::string figure(double value) {
  if (!(value >= 1e-4 && value < 1e9)) return fmt::format("{:.3g}", value);
  return fmt::format("{:.{}f}", value, decimals(value * 1000 / kNextUnit));
}

std::string interval(double low, double high) {
  // Keeps a bound such as 1.1, which is not exact in binary, from moving a whole digit.
  constexpr double kSlack = 1e-9;
  const double low_scale = std::pow(10.0, decimals(low));
  const double high_scale = std::pow(10.0, decimals(high));
  return fmt::format("[{}, {}]", figure(std::floor(low * low_scale + kSlack) / low_scale),
                     figure(std::ceil(high * high_scale - kSlack) / high_scale));
}

std::string factor(double value) { return figure(value) + 'x'; }

std::string estimate(double value) {
  if (!(value >= 1e-4 && value < 1e9)) return fmt::format("{:.2g}x", value);
  const double rounded = std::stod(fmt::format("{:.1e}", value));
  return fmt::format("{:.{}f}x", rounded, std::max(decimals(rounded) - 1, 0));
}

std::string duration(double seconds) { return in_units(seconds * 1e9, {"ns", "us", "ms", "s"}); }

std::string with_prefix(double value) { return in_units(value, {"", "k", "M", "G", "T", "P"}); }

std::string percent(double share) {
  if (share < 0.001) return "<0.1%";
  return fmt::format("{:.{}f}%", 100 * share, share < 0.0995 ? 1 : 0);
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string case_title(std::string_view workload, const Params& params) {
  Params shown = params;
  std::erase_if(shown, [](const auto& param) { return param.first.ends_with("_hash"); });
  return one_line(fmt::format("{} {}", workload, to_string(shown)));
}

std::string short_case_title(std::string_view workload, const Params& params) {
  Params shown = params;
  for (auto& [name, value] : shown) {
    const Index* integer = std::get_if<Index>(&value);
    if (integer == nullptr || *integer < 100000) continue;
    const auto bits = static_cast<std::uint64_t>(*integer);
    if (std::has_single_bit(bits)) value = fmt::format("2^{}", std::countr_zero(bits));
  }
  return case_title(workload, shown);
}

std::size_t width(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0) != 0x80; });
}

std::string paragraph(std::string_view text, std::string start, std::size_t hang) {
  const std::string line = one_line(text);
  std::size_t column = width(start);
  bool first = true;
  for (const std::string_view word : split(line, ' ')) {
    if (word.empty()) continue;
    if (column > hang && column + (first ? 0 : 1) + width(word) > kColumns) {
      start.erase(start.find_last_not_of(' ') + 1);
      start += '\n' + std::string(hang, ' ');
      column = hang;
    } else if (!first) {
      start += ' ';
      ++column;
    }
    start += word;
    column += width(word);
    first = false;
  }
  start.erase(start.find_last_not_of(' ') + 1);
  return start + '\n';
}

void Grid::add(std::vector<std::string> cells, std::string note) {
  for (std::size_t i = 0; i < cells.size(); ++i) {
    // Spaces around a cell are its author's own alignment.
    const std::size_t before = std::min(cells[i].find_first_not_of(' '), cells[i].size());
    const std::size_t after =
        before == cells[i].size() ? 0 : cells[i].size() - 1 - cells[i].find_last_not_of(' ');
    cells[i] = std::string(before, ' ') + one_line(cells[i]) + std::string(after, ' ');
    widths_.at(i) = std::max(widths_.at(i), width(cells[i]));
  }
  lines_.push_back({std::move(cells), std::move(note)});
}

std::string Grid::text() const {
  std::string text;
  for (const auto& [cells, note] : lines_) {
    std::string line(kGap);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (widths_[i] == 0) continue;
      const std::string padding(widths_[i] - width(cells[i]), ' ');
      line += alignment_[i] == 'r' ? padding + cells[i] : cells[i] + padding;
      line += kGap;
    }
    text += paragraph(note, line, std::min(width(line), kDeepestHang));
  }
  return text;
}

}  // namespace fairspeed::layout
