#include "workloads/readers/mesh_framing.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <span>
#include <vector>

#include "common/core/error.hpp"
#include "workloads/readers/real_number.hpp"

namespace fairspeed {
namespace {

/// Where x, y and z are among a vertex's values.
using Places = std::array<std::size_t, 3>;

constexpr Index kStlHeaderBytes = 84;
constexpr Index kStlTriangleBytes = 50;

Index stl_bytes(std::string_view start) {
  Index triangles = 0;
  for (int i = 1; i <= 4; ++i) triangles = triangles << 8 | (start[kStlHeaderBytes - i] & 0xff);
  return kStlHeaderBytes + triangles * kStlTriangleBytes;
}

/// The words of each line that has any.
class Lines {
 public:
  explicit Lines(std::string_view text) : rest_(text) {}

  /// False at the end.
  bool next() {
    for (words_.clear(); words_.empty() && !rest_.empty(); ++number_) {
      const std::string_view line = rest_.substr(0, rest_.find_first_of("\r\n"));
      rest_.remove_prefix(line.size());
      // Binary data after a header may start with either byte, so the first line says how lines end.
      if (number_ == 0) pairs_ = rest_.starts_with("\r\n");
      if (!rest_.empty()) rest_.remove_prefix(pairs_ && rest_.starts_with("\r\n") ? 2 : 1);
      for (auto start = line.find_first_not_of(" \t"); start < line.size();) {
        const auto end = line.find_first_of(" \t", start);
        words_.push_back(line.substr(start, end - start));
        start = line.find_first_not_of(" \t", end);
      }
    }
    return !words_.empty();
  }

  const std::vector<std::string_view>& words() const { return words_; }
  std::string_view rest() const { return rest_; }

  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError(fmt::format("line {}: {}", number_, cause));
  }

  /// A line of the three words at these places, in the form that Assimp is to get.
  std::string position(const Places& places, FramedMesh& mesh) const {
    const std::array at{coordinate(places[0]), coordinate(places[1]), coordinate(places[2])};
    if (!mesh.origin) mesh.origin = at;
    const auto [x, y, z] = *mesh.origin;
    return fmt::format("{:.9e} {:.9e} {:.9e}\n", at[0] - x, at[1] - y, at[2] - z);
  }

 private:
  double coordinate(std::size_t index) const {
    const std::string_view word = words_[index];
    const std::optional<double> value = parse_real(word);
    if (value && std::isfinite(*value)) return *value;
    refuse(
        fmt::format("'{}' is not a finite number{}", word.substr(0, 30),
                    word.find(',') < word.size() ? "; use decimal points, and spaces between numbers" : ""));
  }

  std::string_view rest_;
  std::vector<std::string_view> words_;
  Index number_ = 0;
  bool pairs_ = false;
};

struct PlyElement {
  std::string_view name;
  Index count = 0;
  std::vector<std::string_view> types;
  std::vector<std::string_view> properties;
  Index bytes = 0;  ///< Of one, in a binary file.
  bool has_list = false;
};

struct PlyHeader {
  std::string_view format;
  std::vector<PlyElement> elements;
};

PlyHeader read_ply_header(Lines& lines) {
  static const std::map<std::string_view, Index> type_bytes{
      {"char", 1},  {"uchar", 1},   {"int8", 1},   {"uint8", 1},  {"short", 2}, {"ushort", 2},
      {"int16", 2}, {"uint16", 2},  {"int", 4},    {"uint", 4},   {"int32", 4}, {"uint32", 4},
      {"float", 4}, {"float32", 4}, {"double", 8}, {"float64", 8}};
  PlyHeader header;
  while (lines.next()) {
    const auto& words = lines.words();
    if (words[0] == "end_header") return header;
    if (words[0] == "format" && words.size() > 1) header.format = words[1];
    if (words[0] == "element") {
      PlyElement& element = header.elements.emplace_back();
      const std::string_view count = words.back();
      const auto [end, error] = std::from_chars(count.begin(), count.end(), element.count);
      if (words.size() != 3 || error != std::errc() || end != count.end() || element.count < 0) {
        lines.refuse("an element needs a name and a count");
      }
      element.name = words[1];
    } else if (words[0] == "property") {
      if (header.elements.empty() || words.size() < 3)
        lines.refuse("a property needs an element, a type and a name");
      PlyElement& element = header.elements.back();
      element.types.push_back(words[1]);
      element.properties.push_back(words.back());
      if (words[1] == "list") {
        element.has_list = true;
      } else if (type_bytes.contains(words[1])) {
        element.bytes += type_bytes.at(words[1]);
      } else {
        lines.refuse(fmt::format("PLY has no type '{}'", words[1].substr(0, 30)));
      }
    }
  }
  throw InputError("has no line 'end_header'");
}

[[noreturn]] void refuse_short(const PlyElement& element) {
  throw InputError(
      fmt::format("is cut short: its header promises {} of '{}'", element.count, element.name.substr(0, 30)));
}

std::string_view take_binary(std::string_view& data, const PlyElement& element) {
  if (element.has_list && element.count > 0) {
    throw InputError("has lists before or among its vertices; save it again, as MeshLab and Blender can");
  }
  if (element.bytes > 0 && element.count > std::ssize(data) / element.bytes) refuse_short(element);
  const std::string_view taken = data.substr(0, element.count * element.bytes);
  data.remove_prefix(taken.size());
  return taken;
}

/// The coordinates alone, as text.
std::string take_text(Lines& lines, const PlyElement& vertices, const Places& places, FramedMesh& mesh) {
  std::string text;
  for (Index i = 0; i < vertices.count; ++i) {
    if (!lines.next()) refuse_short(vertices);
    if (lines.words().size() != vertices.properties.size()) {
      lines.refuse(fmt::format("the header gives each of {} vertices {} values, but this line has {}",
                               vertices.count, vertices.properties.size(), lines.words().size()));
    }
    text += lines.position(places, mesh);
  }
  return text;
}

}  // namespace

bool is_binary_stl(std::string_view start, Index size) {
  return std::ssize(start) >= kStlHeaderBytes && stl_bytes(start) == size;
}

FramedMesh frame_stl(std::string_view file) {
  if (is_binary_stl(file, std::ssize(file)) ||
      (file.find('\0') < file.size() && std::ssize(file) >= kStlHeaderBytes)) {
    const Index bytes = stl_bytes(file);
    const Index triangles = (bytes - kStlHeaderBytes) / kStlTriangleBytes;
    // Some programs pad the end.
    if (bytes > std::ssize(file) ||
        file.find_first_not_of(std::string_view("\0\r\n\x1a ", 5), bytes) < file.size()) {
      throw InputError(fmt::format(
          "is cut short or damaged: as a binary STL file of {} triangles it would have {} bytes, not {}",
          triangles, bytes, file.size()));
    }
    return {.bytes = std::string(file.substr(0, bytes)), .format = "stl", .vertices = 3 * triangles};
  }
  std::string lower(file);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  FramedMesh mesh{.bytes = "solid\n", .format = "stl", .vertices = 0};
  bool ended = false;
  Index facets = 0;
  for (Lines lines(lower); lines.next();) {
    const std::string_view keyword = lines.words()[0];
    if (keyword == "solid" || keyword == "endsolid" || keyword == "end") ended = keyword != "solid";
    if (keyword == "facet") {
      if (mesh.vertices != 3 * facets++) lines.refuse("the facet before this one does not have 3 vertices");
      mesh.bytes += "facet normal 0 0 0\n";
    }
    if (keyword != "vertex") continue;
    if (lines.words().size() != 4) lines.refuse("a vertex needs 3 coordinates");
    mesh.bytes += "vertex " + lines.position({1, 2, 3}, mesh);
    ++mesh.vertices;
  }
  if (!ended) throw InputError("is cut short, or no STL file: it has no last line 'endsolid'");
  if (mesh.vertices != 3 * facets) throw InputError("its last facet does not have 3 vertices");
  mesh.bytes += "endsolid\n";
  return mesh;
}

FramedMesh frame_ply(std::string_view file) {
  Lines lines(file);
  const auto [format, elements] = read_ply_header(lines);
  const bool is_text = format == "ascii";
  if (!is_text && format != "binary_little_endian" && format != "binary_big_endian") {
    throw InputError("its format is none of ascii, binary_little_endian and binary_big_endian");
  }
  const auto vertices = std::ranges::find(elements, "vertex", &PlyElement::name);
  if (vertices == elements.end()) throw InputError("has no element 'vertex'");
  const auto place_of = [&](std::string_view axis) -> std::size_t {
    const auto found = std::ranges::find(vertices->properties, axis);
    if (found == vertices->properties.end())
      throw InputError(fmt::format("its vertices have no property '{}'", axis));
    return found - vertices->properties.begin();
  };
  const Places places{place_of("x"), place_of("y"), place_of("z")};

  // Assimp 5 skips line ends at the start of binary data, so a vertex of zeros goes first.
  FramedMesh mesh{.format = "ply", .vertices = vertices->count, .skipped = is_text ? 0 : 1};
  std::string properties = "property float x\nproperty float y\nproperty float z\n";
  std::string data;
  if (is_text) {
    for (const PlyElement& earlier : std::span(elements.begin(), vertices)) {
      for (Index i = 0; i < earlier.count; ++i) {
        if (!lines.next()) refuse_short(earlier);
      }
    }
    data = take_text(lines, *vertices, places, mesh);
    if (vertices + 1 == elements.end() && lines.next())
      lines.refuse("there are more vertices than the header gives");
  } else {
    std::string_view rest = lines.rest();
    for (const PlyElement& earlier : std::span(elements.begin(), vertices)) take_binary(rest, earlier);
    data.append(vertices->bytes, '\0').append(take_binary(rest, *vertices));
    properties.clear();
    for (std::size_t i = 0; i < vertices->types.size(); ++i) {
      const bool is_axis = std::ranges::count(places, i) > 0;
      properties +=
          fmt::format("property {} {}\n", vertices->types[i], is_axis ? vertices->properties[i] : "other");
    }
    mesh.rounds = vertices->types[places[0]] != "float" && vertices->types[places[0]] != "float32";
  }
  mesh.vertices += mesh.skipped;
  mesh.bytes = fmt::format("ply\nformat {} 1.0\nelement vertex {}\n{}end_header\n{}", format, mesh.vertices,
                           properties, data);
  return mesh;
}

}  // namespace fairspeed
