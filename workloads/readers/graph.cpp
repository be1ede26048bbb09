// An edge list has no standard. This takes those of SNAP, KONECT, NetworkX, NumPy, pandas and spreadsheets:
// comments, perhaps a header, and then two vertex numbers on each line, before any other columns.
#include "workloads/readers/graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>

#include "common/core/error.hpp"
#include "common/core/text.hpp"
#include "workloads/readers/matrix_market.hpp"
#include "workloads/readers/real_number.hpp"
#include "workloads/readers/sparse_npz.hpp"
#include "workloads/readers/text_lines.hpp"

namespace fairspeed {
namespace {

using Fields = std::vector<std::string_view>;

constexpr std::string_view kBlanks = " \t";

/// The first of a semicolon, a comma and a tab that follows the line's first field, or else a space.
char separator_of(std::string_view line) {
  const std::size_t mark = line.find_first_of(";,\t");
  if (mark == std::string_view::npos) return ' ';
  const std::string_view first = trim(line.substr(0, mark));
  // As in "1 2 {'weight': 3, 'colour': 4}".
  return first.find(' ') != std::string_view::npos && parse_real(first.substr(0, first.find(' ')))
             ? ' '
             : line[mark];
}

/// Any run of blanks is one separator, where those separate numbers. Fields lose their quotes.
void split_fields(std::string_view line, char separator, Fields& fields) {
  fields.clear();
  const std::string_view separators = separator == ' ' ? kBlanks : std::string_view(&separator, 1);
  for (std::size_t begin = 0, end = 0; end < line.size(); begin = end + 1) {
    const std::size_t closed = line.substr(begin).starts_with('"') ? line.find('"', begin + 1) : begin;
    end = std::min(line.find_first_of(separators, closed), line.size());
    std::string_view field = trim(line.substr(begin, end - begin));
    if (field.size() >= 2 && field.starts_with('"') && field.ends_with('"'))
      field = trim(field.substr(1, field.size() - 2));
    if (!field.empty() || separator != ' ') fields.push_back(field);
  }
}

/// numpy.savetxt writes 7 as 7.000000000000000000e+00, and pandas may write 7.0.
std::optional<std::uint64_t> vertex_number(std::string_view field) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(field.begin(), field.end(), number);
  if (error == std::errc() && end == field.end()) return number;
  // These may be thousands, or a number that a spreadsheet has rounded, as in 1.23E+11.
  const std::size_t point = field.find('.');
  if (point != std::string_view::npos && point + 4 == field.size()) return std::nullopt;
  const std::optional<double> real = parse_real(field);
  if (!real || !(*real >= 0 && *real < 0x1p53) || *real != std::trunc(*real)) return std::nullopt;
  if (const std::size_t exponent = field.find_first_of("eE"); exponent != std::string_view::npos) {
    const std::size_t digits = exponent - (point < exponent ? 1 : 0);
    if (*real >= std::pow(10.0, digits)) return std::nullopt;
  }
  return static_cast<std::uint64_t>(*real);
}

/// A spreadsheet's error is none, though it starts like one. Excel may name its separator in a line of its
/// own.
bool is_comment(std::string_view text) {
  constexpr std::array kErrors{"#N/A", "#DIV/0!", "#REF!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!"};
  if (std::ranges::any_of(kErrors, [&](const char* error) { return text.starts_with(error); })) return false;
  return text.starts_with('#') || text.starts_with('%') || text.starts_with("sep=");
}

/// The columns that a header names as the ends of an edge, or else its first two that have names.
std::array<std::size_t, 2> columns_in(const Fields& header) {
  const auto named = [&](std::initializer_list<std::string_view> names) -> std::size_t {
    return std::ranges::find_first_of(header, names, {}, lower) - header.begin();
  };
  const std::size_t from = named({"source", "src", "from"});
  const std::size_t to = named({"target", "dst", "dest", "destination", "to"});
  if (from < header.size() && to < header.size()) return {from, to};
  const std::size_t skipped = header[0].empty() ? 1 : 0;
  return {skipped, skipped + 1};
}

/// The two ends of each edge, in turn, as the file numbers them. `lines` is at its first line that is not
/// blank.
std::vector<std::uint64_t> read_ends(TextLines& lines) {
  std::vector<std::uint64_t> ends;
  std::array<std::size_t, 2> columns{0, 1};
  bool has_header = false;
  char separator = ' ';
  Fields fields;
  do {
    const std::string_view line = lines.line();
    const std::size_t first = line.find_first_not_of(" \t,;\"");
    if (first == std::string_view::npos || is_comment(line.substr(first))) continue;
    if (ends.empty()) separator = separator_of(line);
    // Only a header tells an empty column from a run of tabs.
    const bool is_header = ends.empty() && line.find_first_of("0123456789+-", first) != first;
    split_fields(line.substr(0, line.find('#')),
                 separator == '\t' && !has_header && !is_header ? ' ' : separator, fields);
    if (is_header && !has_header && fields.size() >= 2 &&
        std::ranges::none_of(fields, [](auto field) { return parse_real(field).has_value(); })) {
      columns = columns_in(fields);
      has_header = true;
      continue;
    }
    for (const std::size_t column : columns) {
      if (column >= fields.size())
        lines.refuse_line(fmt::format("expected the two ends of an edge, but found {}", quote(line)));
      const auto number = vertex_number(fields[column]);
      if (!number) {
        lines.refuse_line(
            fmt::format("{} is not a vertex number; write each as a whole number from 0, in plain digits{}",
                        quote(fields[column]),
                        is_header ? ", and start any line but a header above the edges with #" : ""));
      }
      ends.push_back(*number);
    }
  } while (lines.read_line());
  return ends;
}

EdgeList read_edge_list(TextLines& lines) {
  const std::vector<std::uint64_t> ends = read_ends(lines);
  if (ends.empty()) return {};
  EdgeList graph{.edges = std::vector<EdgeList::Edge>(ends.size() / 2)};
  const auto number_by = [&](auto vertex_of) {
    for (std::size_t i = 0; i < graph.edges.size(); ++i)
      graph.edges[i] = {vertex_of(ends[2 * i]), vertex_of(ends[2 * i + 1])};
  };
  // Most lists number their vertices densely, and need no sort.
  if (const std::uint64_t largest = std::ranges::max(ends); largest < ends.size()) {
    std::vector<std::uint32_t> before(largest + 2);
    for (const std::uint64_t end : ends) before[end + 1] = 1;
    std::partial_sum(before.begin(), before.end(), before.begin());
    graph.vertices = before.back();
    number_by([&](std::uint64_t end) { return before[end]; });
  } else {
    std::vector<std::uint64_t> numbers = ends;
    std::ranges::sort(numbers);
    numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
    graph.vertices = std::ssize(numbers);
    number_by([&](std::uint64_t end) {
      return static_cast<std::uint32_t>(std::ranges::lower_bound(numbers, end) - numbers.begin());
    });
  }
  if (graph.vertices > std::numeric_limits<std::int32_t>::max()) lines.refuse("has 2^31 vertices or more");
  return graph;
}

EdgeList edges_of(const SparseMatrix& matrix, const std::filesystem::path& path) {
  if (matrix.rows != matrix.columns) {
    throw InputError(fmt::format("{}: a graph's matrix is square, not {} by {}", path.string(), matrix.rows,
                                 matrix.columns));
  }
  EdgeList graph{.vertices = matrix.rows};
  for (const auto& [row, column, value] : matrix.entries) {
    if (value != 0)
      graph.edges.push_back({static_cast<std::uint32_t>(row), static_cast<std::uint32_t>(column)});
  }
  return graph;
}

EdgeList read_as_given(const std::filesystem::path& path) {
  if (lower(path.extension().string()) == ".npz") return edges_of(read_sparse_npz(path), path);
  TextLines lines(path, {".mtx", ".edges", ".edgelist", ".el", ".txt", ".csv", ".tsv"});
  do {
    if (!lines.read_line()) lines.refuse("the file is empty");
  } while (trim(lines.line()).empty());
  if (lines.line().starts_with("\x93NUMPY")) lines.refuse("a NumPy array; save the edges with numpy.savetxt");
  const std::size_t banner = std::min(lines.line().find_first_not_of("% \t"), lines.line().size());
  // Without its banner, a matrix's line of sizes would pass for an edge.
  if (lower(lines.line().substr(banner)).starts_with("matrixmarket") ||
      lower(path.filename().string()).find(".mtx") != std::string::npos) {
    return edges_of(read_matrix_market(path), path);
  }
  return read_edge_list(lines);
}

}  // namespace

EdgeList read_graph(const std::filesystem::path& path) {
  EdgeList graph = read_as_given(path);
  std::erase_if(graph.edges, [](EdgeList::Edge edge) { return edge.from == edge.to; });
  if (graph.edges.empty())
    throw InputError(fmt::format("{}: has no edge between two vertices", path.string()));
  for (auto& [from, to] : graph.edges) {
    if (from > to) std::swap(from, to);
  }
  std::ranges::sort(graph.edges);
  graph.edges.erase(std::ranges::unique(graph.edges).begin(), graph.edges.end());
  return graph;
}

}  // namespace fairspeed
