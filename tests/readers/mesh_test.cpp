#include "workloads/readers/mesh.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "common/core/error.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fairspeed {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;
using MeshVertices = std::vector<std::array<double, 3>>;

const MeshVertices kTriangle{{-4, 5.5, 6}, {1, 2, 3}, {7, 8, 0}};
const std::string kTriangleText = "1 2 3\n-4 5.5 6\n7 8 0\n";
const std::string kFace = "element face 1\nproperty list uchar int vertex_indices\n";

MeshVertices mesh_of(std::string_view name, std::string_view bytes) {
  const test::TemporaryDirectory folder;
  return read_mesh_vertices(folder.write(std::string(name), bytes));
}

void expect_mesh_refused(const std::string& name, const std::string& bytes, const std::string& cause) {
  EXPECT_THAT([&] { mesh_of(name, bytes); },
              ThrowsMessage<InputError>(AllOf(HasSubstr(name), HasSubstr(cause))));
}

std::string with(std::string text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at < text.size(); at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

template <class T>
std::string mesh_bytes(const MeshVertices& vertices, std::endian order = std::endian::little) {
  std::string all;
  for (const auto& vertex : vertices) {
    for (const double coordinate : vertex) {
      auto bytes = std::bit_cast<std::array<char, sizeof(T)>>(static_cast<T>(coordinate));
      if (order != std::endian::native) std::ranges::reverse(bytes);
      all.append(bytes.begin(), bytes.end());
    }
  }
  return all;
}

std::string ply_header(std::string_view format, int count, std::string_view type = "float",
                       std::string_view more = "") {
  return fmt::format(
      "ply\nformat {0} 1.0\ncomment made by a test\nelement vertex {1}\nproperty {2} x\nproperty {2} y\n"
      "property {2} z\n{3}end_header\n",
      format, count, type, more);
}

const std::string kTextStl =
    "solid part\n facet normal 0 0 1\n  outer loop\n   vertex 1 2 3\n   vertex -4 5.5 6\n   vertex 7 8 0\n  "
    "endloop\n"
    " endfacet\nendsolid part\n";

std::string binary_stl(std::string header, const MeshVertices& triangle = kTriangle) {
  header.resize(80, ' ');
  const std::string facet = std::string(12, '\0') + mesh_bytes<float>(triangle) + "\0\0"s;
  return header + "\2\0\0\0"s + facet + facet;
}

TEST(Mesh, ReadsStlAsPeopleSaveIt) {
  std::string upper = kTextStl;
  std::ranges::transform(upper, upper.begin(), [](char c) { return std::toupper(c); });
  for (const std::string& bytes :
       {kTextStl, upper, kTextStl + kTextStl, "\xef\xbb\xbf" + kTextStl, with(kTextStl, "\n", "\r\n"),
        with(kTextStl, "\n", "\r"), with(kTextStl, "\n", "\n\n"),
        with(kTextStl, "0 0 1", "-1.#IND -1.#IND nan"), with(kTextStl, "5.5", "+5.500000e+000"),
        binary_stl("from a scanner"), binary_stl("solid, but binary"), binary_stl("plywood"),
        binary_stl("") + "\r\n"}) {
    EXPECT_EQ(mesh_of("part.STL", bytes), kTriangle) << bytes;
  }
  EXPECT_EQ(mesh_of("unnamed", binary_stl("")), kTriangle);
}

TEST(Mesh, ReadsPlyAsPeopleSaveIt) {
  const std::string text = ply_header("ascii", 3) + kTriangleText;
  const std::string little = ply_header("binary_little_endian", 3);
  const auto after_camera = [](const std::string& header) {
    return with(header, "element vertex", "element camera 1\nproperty short zoom\nelement vertex");
  };
  for (const std::string& bytes :
       {text, with(text, "\n", "\r\n"), with(text, "\n", " \n\n"), "\xef\xbb\xbf" + text,
        ply_header("ascii", 3, "double", kFace) + kTriangleText + "3 0 1 2\n",
        ply_header("ascii", 3, "float", "property float nx\n") + with(kTriangleText, "\n", " nan\n"),
        after_camera(ply_header("ascii", 3)) + "9\n" + kTriangleText, little + mesh_bytes<float>(kTriangle),
        with(little, "\n", "\r\n") + mesh_bytes<float>(kTriangle),
        after_camera(little) + "\n\n" + mesh_bytes<float>(kTriangle),
        ply_header("binary_big_endian", 3, "double", kFace) +
            mesh_bytes<double>(kTriangle, std::endian::big)}) {
    EXPECT_EQ(mesh_of("scan.ply", bytes), kTriangle) << bytes;
  }
  // The data starts with a line feed, and each vertex ends with a colour.
  EXPECT_EQ(mesh_of("scan.ply", ply_header("binary_little_endian", 2, "uchar", "property uchar red\n") +
                                    "\n\2\3\7\v\5\6\7"),
            (MeshVertices{{10, 2, 3}, {11, 5, 6}}));
}

TEST(Mesh, ReadsObjInItsOwnOrder) {
  EXPECT_EQ(mesh_of("part.obj", "v 2 0 0\nv 1 0 0\n"), (MeshVertices{{2, 0, 0}, {1, 0, 0}}));
}

TEST(Mesh, KeepsTheShapeOfAMeshFarFromItsOriginOrSaysSo) {
  const MeshVertices far{{5e8, 0, 0}, {5e8 + 0.25, 1, 0}};
  EXPECT_EQ(mesh_of("site.ply", ply_header("ascii", 2) + "500000000 0 0\n500000000.25 1 0\n"), far);
  expect_mesh_refused("site.ply", ply_header("binary_little_endian", 2, "double") + mesh_bytes<double>(far),
                      "lose its shape");
}

TEST(Mesh, RefusesDamagedStl) {
  const std::string binary = binary_stl("solid");
  expect_mesh_refused("a.stl", binary.substr(0, binary.size() - 9),
                      "2 triangles it would have 184 bytes, not 175");
  expect_mesh_refused("a.stl", binary_stl("", {{0, 0, 0}, {1, NAN, 0}, {0, 0, 1}}), "vertex 2 is not finite");
  expect_mesh_refused("a.stl", with(kTextStl, "endsolid part", ""), "cut short");
  expect_mesh_refused("a.stl", with(kTextStl, "5.5", "5,5"),
                      "line 5: '5,5' is not a finite number; use decimal points");
  expect_mesh_refused("a.stl", with(kTextStl, "5.5", "1e300"), "not finite in single precision");
  expect_mesh_refused("a.stl", with(kTextStl, "5.5", ""), "line 5: a vertex needs 3");
  expect_mesh_refused("a.stl", with(kTextStl, "vertex 7", "vertx 7"), "3 vertices");
  expect_mesh_refused("a.stl", "", "is empty");
  expect_mesh_refused("a.stl", "solid a\nendsolid a\n", "no vertices");
  expect_mesh_refused("a.stl", "\xff\xfes\0o\0"s, "UTF-16");
}

TEST(Mesh, RefusesDamagedPly) {
  const std::string text = ply_header("ascii", 3) + kTriangleText;
  expect_mesh_refused("a.ply", ply_header("ascii", 4) + kTriangleText, "promises 4 of 'vertex'");
  expect_mesh_refused("a.ply", ply_header("ascii", 2) + kTriangleText, "line 11: there are more vertices");
  expect_mesh_refused("a.ply", with(text, "5.5", ""),
                      "line 10: the header gives each of 3 vertices 3 values");
  expect_mesh_refused("a.ply", with(text, "5.5", "5x"), "'5x' is not a finite number");
  expect_mesh_refused("a.ply", with(text, "float z", "float w"), "no property 'z'");
  expect_mesh_refused("a.ply", with(text, "float z", "real z"), "no type 'real'");
  expect_mesh_refused("a.ply", with(text, "end_header", ""), "end_header");
  expect_mesh_refused("a.ply", ply_header("ascii", 0), "no vertices");
  expect_mesh_refused(
      "a.ply", ply_header("binary_little_endian", 2'000'000'000) + mesh_bytes<float>(kTriangle), "cut short");
  expect_mesh_refused("a.ply", kTriangleText, "does not start with the line 'ply'");
}

}  // namespace
}  // namespace fairspeed
