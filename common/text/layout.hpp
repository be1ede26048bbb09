// Figures and columns for a terminal. All text that passes through here is made to stay on its line.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "common/core/values.hpp"

namespace fairspeed::layout {

inline constexpr std::size_t kColumns = 120;

/// Three significant digits, or all whole ones: "0.0421", "5.30", "1234".
std::string figure(double value);
/// "5.30x"
std::string factor(double value);
/// "310000x": two digits, for a factor that rests on a scaled or single time.
std::string estimate(double value);
/// "[5.21, 5.38]", rounded outwards so that it never looks narrower than it is.
std::string interval(double low, double high);
/// "12.3 ms"
std::string duration(double seconds);
/// "969 G"
std::string with_prefix(double value);
/// "42%" for 0.42
std::string percent(double share);
/// "1 case", "2 cases"
std::string counted(std::size_t count, std::string_view noun);

/// "sort n=67108864 dist=uniform", without the hashes of input files.
std::string case_title(std::string_view workload, const Params& params);
/// The same, with large powers of two as "2^26".
std::string short_case_title(std::string_view workload, const Params& params);

/// In characters, not bytes.
std::size_t width(std::string_view text);

/// `start`, then `text` wrapped at spaces with `hang` columns before each later line, then a newline.
std::string paragraph(std::string_view text, std::string start = "", std::size_t hang = 0);

/// Indented columns that are as wide as their cells.
class Grid {
 public:
  /// One letter for each column: 'l' aligns it left and 'r' right.
  explicit Grid(std::string alignment) : alignment_(std::move(alignment)), widths_(alignment_.size()) {}

  /// `note` follows the last of `cells`, which may be fewer than the columns, and wraps.
  void add(std::vector<std::string> cells, std::string note = "");
  std::string text() const;

 private:
  struct Line {
    std::vector<std::string> cells;
    std::string note;
  };
  std::string alignment_;
  std::vector<std::size_t> widths_;
  std::vector<Line> lines_;
};

}  // namespace fairspeed::layout
