#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "common/core/random.hpp"
#include "tests/support/contenders.hpp"
#include "tests/support/npy_files.hpp"

namespace fairspeed::test {
namespace {

using testing::HasSubstr;

double distance(const NamedViews& views, Index query, Index id) {
  const Array<float> points(views.at("points"));
  const Array<float> queries(views.at("queries"));
  const Index dim = points.shape()[1];
  double sum = 0;
  for (Index d = 0; d < dim; ++d) sum += std::pow(double{points[id * dim + d]} - queries[query * dim + d], 2);
  return sum;
}

/// The first five are the nearest, in order.
std::vector<std::pair<double, Index>> ranking(const NamedViews& views, Index query) {
  std::vector<std::pair<double, Index>> all(views.at("points").shape[0]);
  for (Index id = 0; id < std::ssize(all); ++id) all[id] = {distance(views, query, id), id};
  std::ranges::partial_sort(all, all.begin() + 5);
  return all;
}

class Neighbours : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { FAIRSPEED_SKIP_WITHOUT(GetParam()); }

  static void expect_size(Index n, Index dim, Index queries, Index k) {
    expect_verified({"knn", fmt::format("n={} dim={} queries={} k={}", n, dim, queries, k)}, GetParam());
  }

  /// The verifier allows for the cancellation in a library's distances. Ours have none.
  static void expect_exact(const std::function<double(Index point, Index d)>& coordinate) {
    // Enough to overflow a GPU's list of the points that pass.
    constexpr Index kPoints = 8000;
    constexpr Index kDim = 5;
    constexpr Index kNearest = 4;
    std::vector<float> points(kPoints * kDim);
    for (Index i = 0; i < std::ssize(points); ++i)
      points[i] = static_cast<float>(coordinate(i / kDim, i % kDim));
    NpyFiles files;
    const TestCase test_case{"knn",
                             fmt::format("k={}", kNearest),
                             {files.write(points, {kPoints, kDim}),
                              files.write(std::vector(points.end() - 3 * kDim, points.end()), {3, kDim})}};
    std::vector<std::vector<std::pair<double, Index>>> rankings;
    expect_verified(test_case, GetParam(), [&](const NamedViews& views) {
      const Array<std::uint32_t> neighbours(views.at("neighbours"));
      for (Index query = 0; query < neighbours.shape()[0]; ++query) {
        if (query == std::ssize(rankings)) rankings.push_back(ranking(views, query));
        const auto& best = rankings[query];
        for (Index j = 0; j < kNearest; ++j) {
          EXPECT_NEAR(distance(views, query, neighbours[query * kNearest + j]), best[j].first,
                      1e-5 * best[j].first);
        }
      }
    });
  }
};

INSTANTIATE_TEST_SUITE_P(CpuKnn, Neighbours, testing::Values("cpu"));
INSTANTIATE_TEST_SUITE_P(CudaKnn, Neighbours, testing::Values("cuda"));

TEST_P(Neighbours, HandleSizesAroundPanelsAndTiles) {
  expect_size(1, 1, 1, 1);
  expect_size(17, 3, 7, 17);
  expect_size(129, 16, 65, 1);
  expect_size(1031, 17, 5, 16);
  expect_size(1153, 2, 33, 3);
  expect_size(300, 47, 67, 5);
}

TEST_P(Neighbours, HandleALargeK) {
  expect_size(small_tests_only() ? 300 : 2500, 7, 2, 129);
  if (small_tests_only()) return;
  expect_size(1024, 2, 1, 1024);
  expect_size(3001, 4, 2, 1000);
}

TEST_P(Neighbours, HandleSeveralRoundsRunsAndGroups) {
  if (small_tests_only()) GTEST_SKIP() << "a large case";
  expect_size(70'001, 31, 3, 16);
  expect_size(9001, 65, 301, 10);
  expect_size(200, 1500, 130, 2);
  // A GPU then takes several tiles in a block, and several batches.
  if (GetParam() == "cpu") return;
  expect_size(1 << 19, 32, 1100, 16);
  expect_size(1100, 3, 2100, 1024);
}

TEST_P(Neighbours, AreExactFarFromTheOriginInTightClustersSortedOrTied) {
  const Random random(1);
  expect_exact([&](Index point, Index d) { return 1e4 + random.uniform(point * 8 + d); });
  expect_exact(
      [&](Index point, Index d) { return (point % 2 == 0 ? -1e3 : 1e3) + random.uniform(point * 8 + d); });
  expect_exact([](Index point, Index) { return static_cast<double>(point); });
  expect_exact([](Index point, Index) { return point == 7 ? 1e15 : 2.5; });
  expect_exact([](Index, Index) { return 0; });
}

TEST(Knn, RejectsEachKindOfWrongAnswer) {
  constexpr Index kQuery = 21;
  constexpr Index kLast = 4 * kQuery + 3;
  using Damage = std::function<void(float*, std::uint32_t*, const NamedViews&)>;
  const auto expect_rejected = [](const std::string& reason, const Damage& damage) {
    const Check check = verify_damaged({"knn", "n=500 dim=20 queries=40 k=4"}, [&](const NamedViews& views) {
      damage(&Array<float>(views.at("distances"))[kLast],
             &Array<std::uint32_t>(views.at("neighbours"))[kLast], views);
    });
    EXPECT_EQ(check.error, 1) << reason;
    EXPECT_FALSE(check.passed());
    EXPECT_THAT(check.detail, testing::AllOf(HasSubstr("query 21"), HasSubstr(reason)));
  };
  expect_rejected("squared distance to", [](float* last, auto*, auto&) { *last *= 1.0001f; });
  expect_rejected("not nan", [](float* last, auto*, auto&) { *last = NAN; });
  expect_rejected("no point", [](auto*, std::uint32_t* id, auto&) { *id = 500; });
  expect_rejected("ascend", [](float* last, std::uint32_t* id, auto&) {
    std::swap(last[0], last[-1]);
    std::swap(id[0], id[-1]);
  });
  expect_rejected("twice", [](float* last, std::uint32_t* id, auto&) {
    last[0] = last[-1];
    id[0] = id[-1];
  });
  expect_rejected("missing", [](float* last, std::uint32_t* id, const NamedViews& views) {
    const auto fifth = ranking(views, kQuery)[4];
    *last = static_cast<float>(fifth.first);
    *id = fifth.second;
  });
}

TEST(Knn, RejectsDistancesFromCoordinatesInTf32) {
  const auto in_tf32 = [](float x) {
    return std::bit_cast<float>((std::bit_cast<std::uint32_t>(x) + 0x1000) & ~0x1fffU);
  };
  const Check check = verify_damaged({"knn", "n=100 dim=128 queries=50 k=1"}, [&](const NamedViews& views) {
    for (Index query = 0; query < 50; ++query) {
      const float* p =
          &Array<float>(views.at("points"))[Array<std::uint32_t>(views.at("neighbours"))[query] * 128];
      const float* q = &Array<float>(views.at("queries"))[query * 128];
      double error = 0;
      for (Index d = 0; d < 128; ++d) error += double{in_tf32(p[d])} * in_tf32(q[d]) - double{p[d]} * q[d];
      Array<float>(views.at("distances"))[query] -= static_cast<float>(2 * error);
    }
  });
  EXPECT_GT(check.error, 10);
}

TEST(Knn, AcceptsEitherOfTwoPointsThatTie) {
  NpyFiles files;
  const TestCase tie{
      "knn",
      "k=1",
      {files.write(std::vector<float>{1, 9, 3}, {3, 1}), files.write(std::vector<float>{2}, {1, 1})}};
  for (const std::uint32_t id : {0, 1, 2}) {
    const auto choose = [&](const NamedViews& views) {
      Array<std::uint32_t>(views.at("neighbours"))[0] = id;
    };
    EXPECT_EQ(verify_damaged(tie, choose).passed(), id != 1);
  }
}

TEST(Knn, DrawsQueriesAmongAFilesPoints) {
  NpyFiles files;
  const auto points = files.write(std::vector<std::uint8_t>{100, 10, 200, 20, 150, 15}, {3, 2});
  expect_verified({"knn", "queries=9 k=2", {points}}, "cpu", [](const NamedViews& views) {
    const Array<float> queries(views.at("queries"));
    for (Index i = 0; i < queries.size(); i += 2) {
      EXPECT_NEAR(queries[i], 150, 50);
      EXPECT_NEAR(queries[i], 10 * queries[i + 1], 1e-3);
    }
  });
}

TEST(Knn, RefusesWhatIsNotItsProblem) {
  NpyFiles files;
  const auto points = files.write(std::vector<float>(40), {20, 2});
  const auto refusal_of = [](const std::vector<std::filesystem::path>& paths) {
    return refusal({"knn", "", paths});
  };
  EXPECT_THAT(refusal({"knn", "n=5"}), HasSubstr("--set k=5"));
  EXPECT_THAT(refusal_of({files.write(std::vector<float>(40))}), HasSubstr("1-D"));
  EXPECT_THAT(refusal_of({files.write(std::vector<float>(), {0, 2})}), HasSubstr("no points"));
  EXPECT_THAT(refusal_of({files.write(std::vector<double>(40), {20, 2})}),
              HasSubstr("astype(numpy.float32)"));
  EXPECT_THAT(refusal_of({files.write(std::vector(40, 1e19f), {20, 2})}), HasSubstr("overflow"));
  EXPECT_THAT(refusal_of({points, files.write(std::vector<float>(3), {1, 3})}), HasSubstr("have 3"));
  EXPECT_THAT(refusal_of({points, points, points}), HasSubstr("not 3 files"));
}

}  // namespace
}  // namespace fairspeed::test
