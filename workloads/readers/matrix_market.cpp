// A Matrix Market file is a banner, comments, a line of sizes, and then one entry a line.
#include "workloads/readers/matrix_market.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <numeric>
#include <string>

#include "common/core/error.hpp"
#include "workloads/readers/real_number.hpp"
#include "workloads/readers/text_lines.hpp"

namespace fairspeed {
namespace {

using Entry = SparseMatrix::Entry;

constexpr Index kLongestSide = std::numeric_limits<std::int32_t>::max();

/// The file as lines of words.
class Lines : public TextLines {
 public:
  explicit Lines(const std::filesystem::path& path) : TextLines(path, {".mtx"}) {}

  /// Of the current line, up to any comment.
  const std::vector<std::string_view>& words() const { return words_; }

  /// Moves to the next line that is not blank or a comment. False at the end of the file.
  bool next() {
    while (read_line()) {
      split(line().substr(0, line().find('%')));
      if (!words_.empty()) return true;
    }
    return false;
  }

  /// Moves to the first line, and leaves out its leading percent signs.
  void find_banner() {
    do {
      if (!read_line()) refuse("the file is empty");
      split(line());
    } while (words_.empty());
    if (line().starts_with("\x93NUMPY")) refuse("a NumPy array; save it with scipy.io.mmwrite");
    split(line().substr(std::min(line().find_first_not_of("% \t"), line().size())));
    if (words_.empty() || lower(words_[0]) != "matrixmarket") {
      refuse(fmt::format("not a Matrix Market file: it starts with {}, not %%MatrixMarket", quote(line())));
    }
  }

  void expect_words(std::size_t count, std::string_view what) const {
    if (words_.size() == count) return;
    refuse_line(
        fmt::format("expected {}, but found {} word{}", what, words_.size(), words_.size() == 1 ? "" : "s"));
  }

  Index integer(std::size_t word, std::string_view what, Index min, Index max) const {
    Index value = 0;
    if (!parse(words_[word], value) || value < min || value > max) {
      refuse_line(fmt::format("{} must be a whole number from {} to {}, not {}", what, min, max,
                              quote(words_[word])));
    }
    return value;
  }

  double real(std::size_t word) const {
    if (const auto value = parse_real(words_[word]); value && std::isfinite(*value)) return *value;
    refuse_line(fmt::format("{} is not a finite number in the range of float64", quote(words_[word])));
  }

 private:
  static bool parse(std::string_view word, Index& value) {
    if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
    const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
    return error == std::errc() && end == word.end();
  }

  void split(std::string_view text) {
    const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
    words_.clear();
    for (const char* at = text.begin(); (at = std::find_if_not(at, text.end(), is_blank)) != text.end();) {
      const char* end = std::find_if(at, text.end(), is_blank);
      words_.emplace_back(at, end);
      at = end;
    }
  }

  std::vector<std::string_view> words_;
};

struct Header {
  bool dense = false;
  bool pattern = false;
  bool integers = false;
  int mirror = 0;  ///< The factor from an entry to its image across the diagonal; 0 if it has none.
  Index rows = 0;
  Index columns = 0;
  Index entries = 0;

  std::size_t words_per_entry() const { return (dense ? 0 : 2) + (pattern ? 0 : 1); }
  /// Of a dense file, which stores only a lower triangle if there is symmetry.
  Index first_row(Index column) const { return mirror == 0 ? 0 : column + (mirror < 0 ? 1 : 0); }
};

Header read_banner(Lines& lines) {
  lines.find_banner();
  lines.expect_words(5, "a banner like '%%MatrixMarket matrix coordinate real general'");
  const auto choice = [&](std::size_t word, std::initializer_list<std::string_view> known) {
    std::string found = lower(lines.words()[word]);
    if (std::ranges::find(known, found) != known.end()) return found;
    lines.refuse_line(fmt::format("the banner has {} where '{}' or the like belongs",
                                  quote(lines.words()[word]), *known.begin()));
  };
  choice(1, {"matrix"});
  const std::string format = choice(2, {"coordinate", "array"});
  const std::string field =
      choice(3, {"real", "double", "integer", "unsigned-integer", "pattern", "complex"});
  const std::string symmetry = choice(4, {"general", "symmetric", "skew-symmetric", "hermitian"});
  if (field == "complex") lines.refuse("holds a complex matrix, and only real ones are read");
  if (field == "pattern" && format == "array") lines.refuse_line("an array cannot be a pattern");
  Header header{
      .dense = format == "array", .pattern = field == "pattern", .integers = field.ends_with("integer")};
  if (symmetry != "general") header.mirror = symmetry == "skew-symmetric" ? -1 : 1;
  return header;
}

Header read_header(Lines& lines) {
  Header header = read_banner(lines);
  if (!lines.next()) lines.refuse("truncated: it ends before the line of sizes");
  lines.expect_words(header.dense ? 2 : 3, header.dense ? "the numbers of rows and columns"
                                                        : "the numbers of rows, columns and entries");
  header.rows = lines.integer(0, "the number of rows", 1, kLongestSide);
  header.columns = lines.integer(1, "the number of columns", 1, kLongestSide);
  if (header.mirror != 0 && header.rows != header.columns) {
    lines.refuse_line(
        fmt::format("a matrix with symmetry is square, not {} by {}", header.rows, header.columns));
  }
  if (!header.dense) {
    header.entries = lines.integer(2, "the number of entries", 0, std::numeric_limits<Index>::max());
  } else {
    header.entries =
        header.mirror == 0 ? header.rows * header.columns : header.rows * (header.rows + header.mirror) / 2;
  }
  // A word takes a character and a separator.
  if (header.entries > lines.bytes() / static_cast<Index>(2 * header.words_per_entry())) {
    lines.refuse(fmt::format("truncated: it promises {} entries, but has only {} bytes", header.entries,
                             lines.bytes()));
  }
  return header;
}

double read_value(const Lines& lines, const Header& header) {
  if (header.pattern && lines.words().size() == 2) return 1;
  const double value = lines.real(lines.words().size() - 1);
  if (header.pattern && value != 1) {
    lines.refuse_line(fmt::format("the banner says pattern, but this entry has the value {}; call it 'real'",
                                  quote(lines.words().back())));
  }
  if (header.integers && value != std::trunc(value)) {
    lines.refuse_line(
        fmt::format("the banner says integer, but {} is not a whole number", quote(lines.words().back())));
  }
  return value;
}

/// The entries as they are stored.
std::vector<Entry> read_entries(Lines& lines, const Header& header) {
  constexpr std::array<std::string_view, 3> kExpected{"one value", "a row and a column",
                                                      "a row, a column and a value"};
  std::vector<Entry> entries;
  entries.reserve(header.entries);
  Index row = header.first_row(0) - 1;
  Index column = 0;
  bool above = false;
  bool below = false;
  while (lines.next()) {
    if (std::ssize(entries) == header.entries) {
      lines.refuse_line(
          fmt::format("there is more than the {} entries that the file promises", header.entries));
    }
    // Some collections of graphs write out a pattern's ones.
    if (!header.pattern || lines.words().size() != 3) {
      lines.expect_words(header.words_per_entry(), kExpected[header.words_per_entry() - 1]);
    }
    if (!header.dense) {
      row = lines.integer(0, "the row", 1, header.rows) - 1;
      column = lines.integer(1, "the column", 1, header.columns) - 1;
    } else if (++row == header.rows) {
      row = header.first_row(++column);
    }
    const double value = read_value(lines, header);
    above |= row < column;
    below |= row > column;
    // Mirroring a file that already holds both triangles would silently double it.
    if (header.mirror != 0 && above && below) {
      lines.refuse_line("a file with symmetry stores one triangle, but this has both; call it 'general'");
    }
    if (header.mirror < 0 && row == column && value != 0) {
      lines.refuse_line("a skew-symmetric matrix has only zeros on its diagonal");
    }
    entries.push_back({static_cast<std::int32_t>(row), static_cast<std::int32_t>(column), value});
  }
  if (std::ssize(entries) < header.entries) {
    lines.refuse(
        fmt::format("truncated: it promises {} entries, but has {}", header.entries, entries.size()));
  }
  return entries;
}

/// Adds the mirror images, and sorts by counting: a bucket is one row, or more where most rows are empty.
std::vector<Entry> expand_and_sort(const std::vector<Entry>& stored, const Header& header) {
  int shift = 0;
  while (header.rows >> shift > std::ssize(stored)) ++shift;
  const auto for_each = [&](auto visit) {
    for (const Entry& entry : stored) {
      visit(entry);
      if (header.mirror != 0 && entry.row != entry.column)
        visit(Entry{entry.column, entry.row, header.mirror * entry.value});
    }
  };
  std::vector<Index> next((header.rows >> shift) + 2);
  for_each([&](const Entry& entry) { ++next[(entry.row >> shift) + 1]; });
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<Entry> sorted(next.back());
  for_each([&](const Entry& entry) { sorted[next[entry.row >> shift]++] = entry; });
  Index begin = 0;
  for (const Index end : next) {
    std::sort(sorted.begin() + begin, sorted.begin() + end, [](const Entry& a, const Entry& b) {
      return a.row != b.row ? a.row < b.row : a.column < b.column;
    });
    begin = end;
  }
  return sorted;
}

}  // namespace

void sum_duplicates(std::vector<Entry>& entries, const std::filesystem::path& file) {
  std::size_t kept = 0;
  for (const Entry& entry : entries) {
    if (kept == 0 || entries[kept - 1].row != entry.row || entries[kept - 1].column != entry.column) {
      entries[kept++] = entry;
      continue;
    }
    entries[kept - 1].value += entry.value;
    if (!std::isfinite(entries[kept - 1].value)) {
      throw InputError(fmt::format("{}: the entries at row {}, column {} add up to more than float64 holds",
                                   file.string(), entry.row + 1, entry.column + 1));
    }
  }
  entries.resize(kept);
}

SparseMatrix read_matrix_market(const std::filesystem::path& path) {
  Lines lines(path);
  const Header header = read_header(lines);
  SparseMatrix matrix{header.rows, header.columns, expand_and_sort(read_entries(lines, header), header)};
  sum_duplicates(matrix.entries, path);
  return matrix;
}

}  // namespace fairspeed
