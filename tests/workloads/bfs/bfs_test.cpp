#include "workloads/bfs/bfs.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "tests/support/contenders.hpp"
#include "tests/support/temporary_directory.hpp"
#include "workloads/bfs/graphs.hpp"

namespace fairspeed::test {
namespace {

using bfs::Depth;
using bfs::kUnreached;
using testing::ElementsAre;
using testing::HasSubstr;

std::span<Depth> depths(const NamedViews& views) { return Array<Depth>(views.at("depth")).span(); }
bfs::Vertex source_of(const NamedViews& views) { return Array<bfs::Vertex>(views.at("source"))[0]; }

/// An edge list that lasts as long as this object.
class GraphFile {
 public:
  explicit GraphFile(const bfs::Edges& edges) {
    std::string text;
    for (const auto [from, to] : edges) text += fmt::format("{} {}\n", from, to);
    path_ = folder_.write("graph.txt", text);
  }

  TestCase with_seed(std::uint64_t seed) const { return {"bfs", "", {path_}, seed}; }

 private:
  TemporaryDirectory folder_;
  std::filesystem::path path_;
};

class Searches : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { FAIRSPEED_SKIP_WITHOUT(GetParam()); }
};

INSTANTIATE_TEST_SUITE_P(CpuBfs, Searches, testing::Values("cpu"));
INSTANTIATE_TEST_SUITE_P(CudaBfs, Searches, testing::Values("cuda"));

TEST_P(Searches, HandleBothGraphsAtSmallScales) {
  for (const char* graph : {"kronecker", "grid"}) {
    for (const Index scale : {1, 2, 5, 8, 13}) {
      expect_verified({"bfs", fmt::format("graph={} scale={}", graph, scale), {}, 1ULL + scale}, GetParam());
    }
  }
}

TEST_P(Searches, HandleLevelsThatAllThreadsShare) {
  if (small_tests_only()) GTEST_SKIP() << "a large case";
  expect_verified({"bfs", "graph=kronecker scale=17"}, GetParam());
  expect_verified({"bfs", "graph=grid scale=18"}, GetParam());
}

TEST_P(Searches, HandleRandomGraphsWithManyComponents) {
  const Random random(500);
  Index draw = 0;
  for (Index round = 0; round < 8; ++round) {
    const Index vertices = 2 + random.below(draw++, Index{30} << round);
    bfs::Edges edges{{0, 1}};
    for (Index left = vertices * (1 + round % 4) / 2; left > 0; --left, draw += 2) {
      edges.push_back({static_cast<bfs::Vertex>(random.below(draw, vertices)),
                       static_cast<bfs::Vertex>(random.below(draw + 1, vertices))});
    }
    expect_verified(GraphFile(edges).with_seed(round), GetParam());
  }
}

// The search changes direction at each star, and a hub's neighbours fill many runs.
TEST_P(Searches, HandleStarsJoinedByLongPaths) {
  constexpr bfs::Vertex kRays = 3001;
  constexpr bfs::Vertex kPart = kRays + 100;
  bfs::Edges edges;
  for (bfs::Vertex vertex = 1; vertex < 3 * kPart; ++vertex) {
    const bfs::Vertex place = vertex % kPart;
    edges.push_back({place > 0 && place <= kRays ? vertex - place : vertex - 1, vertex});
  }
  for (const std::uint64_t seed : {1, 2}) expect_verified(GraphFile(edges).with_seed(seed), GetParam());
}

TEST(Bfs, GivesAGridItsTaxicabDistances) {
  expect_verified({"bfs", "graph=grid scale=7"}, "cpu", [](const NamedViews& views) {
    const int source = static_cast<int>(source_of(views));
    for (int vertex = 0; vertex < 128; ++vertex) {
      EXPECT_EQ(depths(views)[vertex],
                std::abs(vertex / 16 - source / 16) + std::abs(vertex % 16 - source % 16));
    }
  });
}

TEST(Bfs, DrawsKroneckerGraphsWithGraph500sSkew) {
  constexpr Index kScale = 10;
  std::vector<Index> degrees(1 << kScale);
  for (const auto [from, to] : bfs::kronecker_edges(kScale, Random(3))) ++degrees[from], ++degrees[to];
  // An end falls on the hub with a chance of 0.57 + 0.19 at each level.
  EXPECT_NEAR(std::ranges::max(degrees), std::pow(0.76, kScale) * (32 << kScale), 200);
  EXPECT_NE(std::ranges::max_element(degrees), degrees.begin());
  EXPECT_NEAR(std::ranges::count(degrees, 0), 135, 40);
}

TEST(Bfs, StartsAnywhereInTheLargestComponentAndCountsItsEdges) {
  const GraphFile file({{0, 1}, {2, 3}, {3, 4}, {4, 2}, {4, 7}, {5, 6}});
  std::set<bfs::Vertex> sources;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    verify_damaged(file.with_seed(seed), [&](const NamedViews& views) {
      sources.insert(source_of(views));
      const std::vector<View> ordered{views.at("starts"), views.at("neighbours"), views.at("source"),
                                      views.at("depth")};
      EXPECT_EQ(
          registry().workload("bfs").make_case({{}, {}, file.with_seed(seed).files})->work(ordered).items, 4);
    });
  }
  EXPECT_THAT(sources, ElementsAre(2, 3, 4, 7));
}

TEST(BfsVerifier, RejectsAnyOneWrongDepth) {
  const GraphFile file({{0, 1}, {1, 2}, {2, 3}, {3, 0}, {3, 4}, {5, 6}});
  for (Index vertex = 0; vertex < 7; ++vertex) {
    for (const Depth planted : {-1, 0, 1, 2, 3, 4, kUnreached - 1, kUnreached}) {
      bool changed = false;
      const Check check = verify_damaged(file.with_seed(1), [&](const NamedViews& views) {
        changed = std::exchange(depths(views)[vertex], planted) != planted;
      });
      EXPECT_EQ(check.passed(), !changed) << vertex << " at " << planted;
    }
  }
}

TEST(BfsVerifier, RejectsAnswersThatAreWrongThroughout) {
  const auto objection = [](auto change) {
    return verify_damaged({"bfs", "graph=grid scale=8"},
                          [&](const NamedViews& views) {
                            for (Depth& depth : depths(views)) depth = change(depth);
                          })
        .detail;
  };
  EXPECT_THAT(objection([](Depth depth) { return depth + 1; }), HasSubstr("it is the source"));
  EXPECT_THAT(objection([](Depth depth) { return depth < 5 ? depth : kUnreached; }),
              HasSubstr("has depth 4"));
  EXPECT_THAT(objection([](Depth depth) { return std::min(depth, 3); }), HasSubstr("has depth 3"));
}

TEST(Bfs, RefusesWhatItCannotHold) {
  EXPECT_THAT(refusal({"bfs", "scale=27"}), HasSubstr("at most 26"));
  EXPECT_THAT(refusal({"bfs", "", {"a.txt", "b.txt"}}), HasSubstr("one graph"));
}

}  // namespace
}  // namespace fairspeed::test
