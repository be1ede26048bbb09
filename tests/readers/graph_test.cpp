#include "workloads/readers/graph.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "common/core/error.hpp"
#include "common/core/random.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fairspeed {
namespace {

using GraphEdges = std::vector<EdgeList::Edge>;

EdgeList graph_in(const std::string& contents, const std::string& name = "graph.txt") {
  const test::TemporaryDirectory folder;
  return read_graph(folder.write(name, contents));
}

TEST(Graph, ReadsEdgeListsAsToolsWriteThem) {
  for (const char* contents : {
           "1 2\n2 30\n",
           "# Directed graph\n# FromNodeId\tToNodeId\n2\t1\n1\t2\n30\t\t2\n30\t30",
           "% sym weighted\n  1  2 0.5 1234\n  2 30 -1 1235\n",
           "1 2 {'weight': 3, 'kind': 'a'}\n2 30 {}\n",
           "1.000000000000000000e+00 2.000000000000000000e+00\n2.0 3.0e+01\n",
           "\xef\xbb\xbf\"Node 1\",\"Node 2\"\r\n\"1\", 2\r\n,\r\n\r\n2,30 # last\r\n",
           "sep=;\n1E+00;2\n2;30\n",
           ",a,b\n0,1,2\n1,2,30\n",
           "\ta\tb\n0\t1\t2\n1\t2\t30\n",
           "Id;Label;Source;Target\n7;\"x;y\";1;2\n8;;2;30\n",
           "node1 node2\n5 18446744073709551614\n18446744073709551614 18446744073709551615\n",
       }) {
    const EdgeList graph = graph_in(contents);
    EXPECT_EQ(graph.vertices, 3) << contents;
    EXPECT_EQ(graph.edges, (GraphEdges{{0, 1}, {1, 2}})) << contents;
  }
}

TEST(Graph, KeepsAMatrixsNumbering) {
  const EdgeList graph =
      graph_in("%%MatrixMarket matrix coordinate real general\n9 9 4\n4 2 1\n2 4 -1\n1 3 0\n5 5 1\n");
  EXPECT_EQ(graph.vertices, 9);
  EXPECT_EQ(graph.edges, (GraphEdges{{1, 3}}));
}

TEST(Graph, NamesTheCauseOfARefusal) {
  const auto expect_cause = [](const std::string& contents, const std::string& cause,
                               const std::string& name = "graph.txt") {
    EXPECT_THAT([&] { graph_in(contents, name); }, testing::ThrowsMessage<InputError>(testing::AllOf(
                                                       testing::HasSubstr(name), testing::HasSubstr(cause))));
  };
  expect_cause(" \n", "empty");
  expect_cause("source,target\n4,4\n", "no edge");
  expect_cause("1 2\n3\n", "line 2: expected the two ends");
  expect_cause("1,2\n3,,4\n", "line 2: '' is not");
  expect_cause("ann bob\nbob cy\n", "line 2: 'bob' is not a vertex number");
  expect_cause("1 2\n-1 2\n", "'-1'");
  expect_cause("1,2\n#N/A,3\n", "'#N/A,3'");
  expect_cause("My graph\na,b\n1,2\n", "with #");
  expect_cause("1 2.5\n", "'2.5'");
  expect_cause("1;2.000\n", "'2.000'");
  expect_cause("1,1.23E+11\n", "'1.23E+11'");
  expect_cause("\x93NUMPY", "savetxt");
  expect_cause("3 3 1\n1 2\n", "not a Matrix Market file", "graph.mtx");
  expect_cause("%%MatrixMarket matrix coordinate pattern general\n2 3 1\n1 2\n", "square");
}

TEST(Graph, ReadsRandomListsBackAndSurvivesTheirDamage) {
  const Random random(18);
  Index draw = 0;
  const auto one_of = [&](const std::vector<std::string>& choices) {
    return choices[random.below(draw++, std::ssize(choices))];
  };
  for (int round = 0; round < 200; ++round) {
    const std::string separator = one_of({" ", "\t", ",", ";", ", ", "   "});
    const std::string ending = one_of({"", separator + "0.5"}) + one_of({"\n", "\r\n", "\n\n"});
    const std::uint64_t spacing = 1 + random.below(draw++, round % 2 == 0 ? 2 : Index{1} << 50);
    const auto vertices = static_cast<std::uint32_t>(2 + random.below(draw++, 20));
    std::string text = one_of({"", "# a comment\n", "from" + separator + "to\n"});
    std::set<EdgeList::Edge> expected;
    for (std::uint32_t from = 0; from < vertices; ++from) {
      const auto to = static_cast<std::uint32_t>((from + 1 + random.below(draw++, vertices - 1)) % vertices);
      text += fmt::format("{}{}{}{}", from * spacing, separator, to * spacing, ending);
      expected.insert({std::min(from, to), std::max(from, to)});
    }
    ASSERT_EQ(graph_in(text).edges, GraphEdges(expected.begin(), expected.end())) << text;

    text.replace(random.below(draw, std::ssize(text)), round % 3,
                 one_of({"", "\"", ",", "\n", "-", "e9", "#", std::string(1, '\0')}));
    try {
      const EdgeList damaged = graph_in(text);
      for (const auto [from, to] : damaged.edges) ASSERT_TRUE(from < to && to < damaged.vertices) << text;
    } catch (const InputError& refusal) {
      EXPECT_THAT(refusal.what(), testing::HasSubstr("graph.txt: "));
    }
  }
}

}  // namespace
}  // namespace fairspeed
