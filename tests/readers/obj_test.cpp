#include "workloads/readers/obj.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "common/core/error.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fairspeed {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Vertices = std::vector<std::array<double, 3>>;

Vertices vertices_of(std::string_view text) {
  const test::TemporaryDirectory folder;
  return read_obj_vertices(folder.write("mesh.obj", text));
}

TEST(Obj, ReadsFilesAsPeopleSaveThem) {
  const Vertices expected{{1, 2, 3}, {-0.5, 0, 4}};
  for (const char* text : {
           "v 1 2 3\nv -0.5 0 4\n",
           "v 1 2 3\r\nv -0.5 0 4",
           "v 1 2 3\rv -0.5 0 4\r",
           "\xef\xbb\xbfv 1 2 3\nv -0.5 0 4\n",
           "\tv\t1  2\t3 \n\n  v -0.5 0 4 # caf\xe9\n",
           "v +1. 2e0 3E+0 #tip\nv -.5 -0 4.000\n",
           "v 1 2 3 0.5 0.5 1\nv -0.5 0 4 1.0\n",
           "v 1 2 3#tip\nv -0.5 0 4.#end\n",
           "v 1 2 3 nan -nan inf\nv -0.5 1e-400 4 1.#QNAN -1.#IND 0\n",
           "v 1 \\\n2\\\r\n 3\nv\\\n-0.5 0 4\nf 1 2 \\\n1\n",
           "# in C:\\parts\\\nv 1 2 3 # or D:\\\nmtllib parts\\\nv -0.5 0 4\n",
           "mtllib missing.mtl\nusemtl red\no part\nv 1 2 3\nv -0.5 0 4\n",
           "v 1 2 3\nvn 0 0 1\nvt 0 1\nv -0.5 0 4\nf -1/1/1 -2/1/1 -1/1/1\n",
       }) {
    EXPECT_EQ(vertices_of(text), expected) << text;
  }
}

TEST(Obj, KeepsDoublePrecision) {
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  std::vector<double> numbers(300);
  std::string text;
  for (double& number : numbers) {
    number = std::ldexp(normal(random), static_cast<int>(random() % 100) - 50);
    text += fmt::format("v {0} {0:.16e} {0:.40f}\n", number);
  }
  const Vertices vertices = vertices_of(text);
  ASSERT_EQ(vertices.size(), numbers.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    EXPECT_THAT(vertices[i], testing::Each(testing::DoubleNear(numbers[i], 1e-14 * std::abs(numbers[i]))));
  }
}

TEST(Obj, ReadsTheSameVerticesInAnyLayout) {
  std::mt19937 random(2);
  const auto any = [&](std::vector<std::string> choices) { return choices[random() % choices.size()]; };
  for (int trial = 0; trial < 200; ++trial) {
    const std::string end = any({"\n", "\r\n", "\r"});
    Vertices expected(1 + random() % 5);
    std::string text;
    for (auto& vertex : expected) {
      text += any({"", end, "# v 9 9 9 \\" + end, "vn 0 0 1" + end, "f 1 1 \\" + end + "1" + end}) + "v";
      for (double& x : vertex) {
        x = std::ldexp(static_cast<int>(random()), static_cast<int>(random() % 200) - 100);
        text += any({" ", "\t ", " \\" + end}) + fmt::format(fmt::runtime(any({"{}", "{:+.17E}"})), x);
      }
      text += any({"", " 1", " 0 nan 1"}) + any({"", " ", "#c", " # 1 2"}) + end;
    }
    EXPECT_EQ(vertices_of(text), expected) << text;
  }
}

TEST(Obj, ReadsFiniteVerticesOrRefusesInOneLineWhenBytesAreDamaged) {
  std::mt19937 random(3);
  const std::string_view alphabet = "019 \n\r\\#+-.ev\xff";
  for (int trial = 0; trial < 500; ++trial) {
    std::string text = "v 1.5 -2e30 3 # tip\nv 4 \\\n5 6e300 0 0 1\nf 1 2 1\n";
    for (int edit = 0; edit <= trial % 3; ++edit) {
      text.replace(random() % text.size(), random() % 3, random() % 3, alphabet[random() % alphabet.size()]);
    }
    try {
      for (const auto& [x, y, z] : vertices_of(text)) {
        EXPECT_TRUE(std::isfinite(x) && std::isfinite(y) && std::isfinite(z)) << text;
      }
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), AllOf(HasSubstr("mesh.obj: "), testing::Not(HasSubstr("\n"))));
    }
  }
}

TEST(Obj, NamesTheLineOfAVertexThatWouldBeMisread) {
  for (const char* line :
       {"v 1,5 2,5 3,5", "v 1, 2, 3", "v 1 2", "v", "v 1 2 3 4 5", "v nan 0 0", "v 0 -inf 0", "v 0 0 1e999",
        "v 1 2 3x", "v 1 +-2 3", "v 1.#QNAN 0 0", "v 0 0 1.#INF", "v 1 2 \\", "V 1 2 3", "v1 2 3",
        "\xef\xbb\xbfv 1 2 3", "v 1 2 3 v 4 5 6"}) {
    EXPECT_THAT([&] { vertices_of("# mesh\r\nv 0 0 0\n"s + line + "\n"); },
                ThrowsMessage<InputError>(HasSubstr("mesh.obj: line 3: ")))
        << line;
  }
}

TEST(Obj, NamesTheCauseForOtherFiles) {
  const auto refused = [](const char* cause) {
    return ThrowsMessage<InputError>(AllOf(HasSubstr("mesh.obj"), HasSubstr(cause)));
  };
  EXPECT_THAT([] { vertices_of(""); }, refused("no vertices"));
  EXPECT_THAT([] { vertices_of("solid part\nvertex 1 2 3\n"); }, refused("an STL file"));
  EXPECT_THAT([] { vertices_of(std::string(80, ' ') + "\2\0\0\0"s + std::string(100, '\0')); },
              refused("an STL file"));
  EXPECT_THAT([] { vertices_of("ply\nformat ascii 1.0\n"); }, refused("a PLY file"));
  EXPECT_THAT([] { vertices_of("\xff\xfev\0 \0"s); }, refused("UTF-16"));
  EXPECT_THAT([] { vertices_of("v 1 2 3\n\0\0"s); }, refused("binary"));
  EXPECT_THAT([] { read_obj_vertices("absent/mesh.obj"); }, refused("No such file"));
}

}  // namespace
}  // namespace fairspeed
