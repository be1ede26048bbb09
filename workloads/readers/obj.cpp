// The vertex lines of a Wavefront .obj file. tinyobjloader is not used, since it reads a coordinate that it
// cannot parse as 0, and does not join continued lines.
#include "workloads/readers/obj.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "common/core/error.hpp"
#include "common/core/text.hpp"
#include "common/core/unpack.hpp"
#include "workloads/readers/real_number.hpp"

namespace fairspeed {
namespace {

using Vertex = std::array<double, 3>;
using Words = std::vector<std::string_view>;

[[noreturn]] void refuse_format(std::string_view name) {
  throw InputError(
      fmt::format("is {} file; export the mesh as Wavefront .obj, as MeshLab and Blender can", name));
}

/// It has no magic number, but its length follows from its count of triangles.
bool is_binary_stl(const UnpackedFile& source) {
  constexpr Index kCountAt = 80;
  constexpr Index kTriangleBytes = 50;
  std::ifstream file(source.path(), std::ios::binary);
  file.seekg(kCountAt);
  Index triangles = 0;
  for (int shift = 0; shift < 32; shift += 8) triangles |= Index{file.get() & 0xff} << shift;
  return source.bytes() == kCountAt + 4 + triangles * kTriangleBytes;
}

/// The file without a byte-order mark. Reading stops at the first zero byte, which no text holds.
std::string read_text(const std::filesystem::path& path) {
  const UnpackedFile source(path, {".obj"});
  std::ifstream file(source.path(), std::ios::binary);
  std::string text;
  std::getline(file, text, '\0');
  if (file.bad()) throw InputError("could not be read to its end");
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  if (text.starts_with("ply\n") || text.starts_with("ply\r")) refuse_format("a PLY");
  if (trim(text).starts_with("solid") || is_binary_stl(source)) refuse_format("an STL");
  if (!file.eof())
    throw InputError("holds binary data or UTF-16 text; save it as a Wavefront .obj file in UTF-8");
  return text;
}

/// Windows prints infinity and NaN as "1.#INF", "-1.#IND", "1.#QNAN" and the like.
bool is_windows_not_finite(std::string_view word) {
  if (word.starts_with('-') || word.starts_with('+')) word.remove_prefix(1);
  return word.starts_with("1.#") && word.size() > 3 && word[3] >= 'A' && word[3] <= 'Z';
}

/// Takes a line from `text`, and adds its words up to any comment.
void take_line(std::string_view& text, Words& words) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  for (auto start = line.find_first_not_of(" \t"); start < line.size();) {
    const auto end = line.find_first_of(" \t", start);
    const std::string_view word = line.substr(start, end - start);
    const auto comment = is_windows_not_finite(word) ? std::string_view::npos : word.find('#');
    if (comment != 0) words.push_back(word.substr(0, comment));
    if (comment != std::string_view::npos) return;
    start = line.find_first_not_of(" \t", end);
  }
}

/// True of a keyword such as "V" or "v1.0", or one behind an invisible character: its vertex would be lost.
bool is_damaged_vertex(std::string_view keyword) {
  const auto is_lower = [](char c) { return c >= 'a' && c <= 'z'; };
  if (keyword.starts_with('v')) return !std::ranges::all_of(keyword, is_lower);
  return keyword == "V" || (keyword.ends_with('v') && !is_lower(keyword.front()));
}

Vertex vertex_of(const Words& words, Index line) {
  Vertex vertex{};
  const std::size_t count = words.size() - 1;
  for (std::size_t i = 0; i < count; ++i) {
    const std::string_view word = words[i + 1];
    const std::optional<double> value = is_windows_not_finite(word) ? NAN : parse_real(word);
    // A weight, a colour or both may follow the position. They are not used, so they need not be finite.
    if (!value || (i < vertex.size() && !std::isfinite(*value))) {
      throw InputError(fmt::format(
          "line {}: '{}' is not a finite number{}", line, word.substr(0, 30),
          word.find(',') < word.size() ? "; use decimal points, and spaces between numbers" : ""));
    }
    if (i < vertex.size()) vertex[i] = *value;
  }
  if (count != 3 && count != 4 && count != 6 && count != 7) {
    throw InputError(fmt::format("line {}: a vertex needs 3 coordinates, but this one has {}", line, count));
  }
  return vertex;
}

std::vector<Vertex> vertices_in(std::string_view text) {
  std::vector<Vertex> vertices;
  Words words;
  for (Index line = 1; !text.empty(); ++line) {
    const Index first_line = line;
    words.clear();
    take_line(text, words);
    if (words.empty()) continue;
    // Only a vertex is continued, because a name or a Windows folder may end in a backslash too.
    for (; (words[0] == "v" || words[0] == "v\\") && words.back().ends_with('\\'); ++line) {
      words.back().remove_suffix(1);
      if (words.back().empty()) words.pop_back();
      take_line(text, words);
    }
    if (is_damaged_vertex(words[0])) {
      throw InputError(fmt::format("line {}: a vertex starts with 'v' and a plain space, not '{}'",
                                   first_line, words[0].substr(0, 30)));
    }
    if (words[0] == "v") vertices.push_back(vertex_of(words, first_line));
  }
  if (vertices.empty()) throw InputError("has no vertices, which are lines such as 'v 0.5 1 -2'");
  return vertices;
}

}  // namespace

std::vector<Vertex> read_obj_vertices(const std::filesystem::path& path) try {
  return vertices_in(read_text(path));
} catch (const InputError& cause) {
  throw InputError(one_line(fmt::format("{}: {}", path.string(), cause.what())));
}

}  // namespace fairspeed
