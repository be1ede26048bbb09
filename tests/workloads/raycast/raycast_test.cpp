#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "common/data/npy_writer.hpp"
#include "tests/support/contenders.hpp"
#include "tests/support/temporary_directory.hpp"
#include "workloads/raycast/kernels/march.hpp"
#include "workloads/readers/image.hpp"

namespace fairspeed::test {
namespace {

using namespace raycast;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

std::span<float> floats_of(const NamedViews& views, const std::string& name) {
  return Array<float>(views.at(name)).span();
}

Raycast::Buffers buffers_of(const NamedViews& views) {
  return {Constant<float>(views.at("volume")), Constant<float>(views.at("transfer")),
          Input<float>(views.at("camera")), Output<float>(views.at("image"))};
}

Raycast problem_of(const NamedViews& views) {
  const Shape& volume = views.at("volume").shape;
  const Shape& image = views.at("image").shape;
  return {.width = image[1], .height = image[0], .size = {volume[2], volume[1], volume[0]}};
}

TestCase sized(Index n, Index width, Index height) {
  return {"raycast", fmt::format("n={} width={} height={}", n, width, height)};
}

class Volumes {
 public:
  TestCase npy(std::vector<double> values, const Shape& shape,
               const std::string& settings = "width=19 height=17") const {
    write_npy(folder_ / "volume.npy", {.handle = values.data(), .dtype = DType::f64, .shape = shape});
    return {"raycast", settings, {folder_ / "volume.npy"}};
  }

  /// Lone bright voxels, as steep as a field can be, with empty bricks between them.
  TestCase specks(const Shape& shape, const std::string& settings = "width=45 height=41") const {
    const Random random(7);
    std::vector<double> values(shape.elements());
    for (Index i = 0; i < 12; ++i) values[random.below(i, shape.elements())] = 1;
    values.front() = values.back() = 1;
    return npy(values, shape, settings);
  }

  TestCase nrrd(const std::string& fields, const std::string& values) const {
    const std::string start = "NRRD0004\ntype: float\ndimension: 3\nencoding: text\n";
    return {"raycast", "width=19 height=17", {folder_.write("scan.nrrd", start + fields + "\n\n" + values)}};
  }

 private:
  TemporaryDirectory folder_;
};

class Casters : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { FAIRSPEED_SKIP_WITHOUT(GetParam()); }
};

INSTANTIATE_TEST_SUITE_P(CpuRaycast, Casters, testing::Values("cpu"));
INSTANTIATE_TEST_SUITE_P(CudaRaycast, Casters, testing::Values("cuda"));

TEST_P(Casters, HandleVolumesAroundBricks) {
  for (const Index n : {1, 2, 4, 8, 9, 13, 37}) expect_verified(sized(n, 13, 11), GetParam());
}

TEST_P(Casters, HandlePicturesAroundTiles) {
  for (const auto& [width, height] : {std::pair(1, 1), {1, 35}, {67, 1}, {16, 16}, {33, 33}}) {
    expect_verified(sized(23, width, height), GetParam());
  }
}

TEST_P(Casters, HandleLongRays) {
  if (small_tests_only()) GTEST_SKIP() << "a large case";
  expect_verified(sized(163, 37, 31), GetParam());
}

TEST_P(Casters, JumpOverNoSpeck) {
  const Volumes volumes;
  expect_verified(volumes.specks({43, 31, 59}), GetParam());
  expect_verified(volumes.specks({1, 2, 301}), GetParam());
}

TEST_P(Casters, JumpOverNoSpeckWithRaysCloserThanVoxels) {
  const Volumes volumes;
  for (const Shape& shape : {Shape{21, 17, 28}, Shape{13, 36, 9}, Shape{33, 12, 20}}) {
    expect_verified(volumes.specks(shape, "width=64 height=64"), GetParam());
  }
}

TEST_P(Casters, StopInASolidVolumeAndMissAroundIt) {
  const Volumes volumes;
  expect_verified(volumes.npy(std::vector(1000, 5.0), {10, 10, 10}), GetParam(), [](const NamedViews& views) {
    const Scene scene(problem_of(views), buffers_of(views));
    EXPECT_EQ(scene.pixel(0, 0).opacity, 0);
    EXPECT_GT(scene.pixel(9, 8).opacity, 1 - kCutoff);
    EXPECT_LT(scene.pixel(9, 8).opacity, 1 - kCutoff / 8);
  });
}

TEST_P(Casters, HandleUnevenSpacing) {
  const Volumes volumes;
  expect_verified(volumes.nrrd("sizes: 3 2 1\nspacings: 1e-3 2e-3 0.3", "0 1 2 5 4 3"), GetParam());
}

/// A packet of one ray.
struct Alone {
  static bool any(bool holds) { return holds; }
  static float least(float k) { return k; }
};

TEST(Raycast, TheGpusMarchIsRightOnTheHost) {
  const auto march_again = [](const NamedViews& views) {
    const Scene scene(problem_of(views), buffers_of(views));
    Bricks bricks(scene.size);
    std::vector<std::int32_t> map(bricks.total());
    for (int brick = 0; brick < bricks.total(); ++brick) map[brick] = bricks.is_visible(scene, brick);
    std::vector<Edge> edges(bricks.plan(map, Bricks::kEdges), {NAN, NAN});
    bricks.map = map.data();
    bricks.edges = edges.data();
    for (int brick = 0; brick < bricks.total(); ++brick) bricks.store(scene, brick, edges.data());
    const Ramps ramps = Ramps::of(scene);
    for (int y = 0; y < scene.height; ++y) {
      for (int x = 0; x < scene.width; ++x) {
        scene.pixel(x, y) = march<3, Alone>(bricks, ramps, ray_through(scene, x, y));
      }
    }
  };
  const Volumes volumes;
  for (const TestCase& test_case : {sized(1, 5, 3), sized(41, 23, 19), volumes.specks({43, 31, 59})}) {
    const Check check = verify_damaged(test_case, march_again);
    EXPECT_TRUE(check.passed()) << check.detail;
  }
}

TEST(Raycast, TheMapHoldsTheDistanceToTheNearestVisibleBrick) {
  const Bricks bricks({70, 50, 60});
  const auto [nx, ny, nz] = bricks.count;
  const Random random(3);
  std::vector<int> visible;
  std::vector<std::int32_t> map(bricks.total());
  for (Index i = 0; i < 4; ++i) map[visible.emplace_back(random.below(i, bricks.total()))] = 1;
  EXPECT_EQ(bricks.plan(map, Bricks::kVoxels), 5 * Bricks::kVoxels);
  for (int a = 0; a < bricks.total(); ++a) {
    int nearest = nx + ny + nz;
    for (const int b : visible) {
      nearest = std::min(nearest, std::max({std::abs(a % nx - b % nx), std::abs(a / nx % ny - b / nx % ny),
                                            std::abs(a / nx / ny - b / nx / ny)}));
    }
    ASSERT_EQ(std::max(-map[a], 0), nearest) << a;
  }
}

TEST(Raycast, RejectsAPictureThatIsOneLevelOff) {
  for (const float change : {1.0f / 255, -1.0f / 255}) {
    const Check check = verify_damaged(sized(64, 15, 15), [&](const NamedViews& views) {
      Scene(problem_of(views), buffers_of(views)).pixel(4, 9).green += change;
    });
    EXPECT_FALSE(check.passed());
    EXPECT_THAT(check.detail, HasSubstr("image[9, 4, 1]"));
  }
}

TEST(Raycast, RejectsOneOddPixelThatIsNotSampled) {
  for (const float value : {1.5f, NAN}) {
    const Check check = verify_damaged(sized(8, 2000, 32), [&](const NamedViews& views) {
      Scene(problem_of(views), buffers_of(views)).pixel(1003, 20).blue = value;
    });
    EXPECT_FALSE(check.passed());
    EXPECT_THAT(check.detail, HasSubstr("image[20, 1003, 2]"));
  }
}

TEST(Raycast, StretchesAFilesValuesWhateverTheirScale) {
  const Volumes volumes;
  for (const double unit : {1e-300, 1.0, 5e307}) {
    expect_verified(volumes.npy({-unit, 0, unit, 3 * unit}, {1, 2, 2}), "cpu", [](const NamedViews& views) {
      EXPECT_THAT(floats_of(views, "volume"), ElementsAre(0, 0.25f, 0.5f, 1));
    });
  }
}

TEST(Raycast, SavesItsPicture) {
  const TemporaryDirectory folder;
  verify_damaged(sized(32, 21, 13), [&](const NamedViews& views) {
    const auto problem =
        make_workload<Raycast>().make_case({.settings = {{"n", 32}, {"width", 21}, {"height", 13}}});
    const std::array after{views.at("volume"), views.at("transfer"), views.at("camera"), views.at("image")};
    problem->save(after, folder.path());
    EXPECT_THROW(problem->save(after, folder / "missing"), InputError);

    const ImageFile picture(folder / "image.png");
    ASSERT_EQ(picture.header(), (ImageHeader{21, 13, 3, 255}));
    picture.read_rows([&](Index y, std::span<const std::uint16_t> row) {
      for (Index i = 0; i < std::ssize(row); ++i) {
        EXPECT_NEAR(row[i], 255 * floats_of(views, "image")[(y * 21 + i / 3) * kChannels + i % 3], 0.5);
      }
    });
  });
}

TEST(Raycast, KnowsAnArrayByItsContentsAndDropsASpareAxis) {
  const TemporaryDirectory folder;
  std::vector<double> values(24);
  write_npy(folder / "volume", {.handle = values.data(), .dtype = DType::f64, .shape = {2, 3, 4, 1}});
  Raycast raycast;
  raycast.load({.files = {folder / "volume"}});
  EXPECT_THAT(raycast.size, testing::ElementsAre(4, 3, 2));
}

TEST(Raycast, RefusesWhatIsNoVolumeOrTooLarge) {
  const Volumes volumes;
  EXPECT_THAT(refusal(volumes.npy({1, 2}, {1, 2})), AllOf(HasSubstr("volume.npy"), HasSubstr("2-D")));
  EXPECT_THAT(refusal(volumes.npy({}, {1, 0, 2})), HasSubstr("no voxels"));
  EXPECT_THAT(refusal(volumes.npy(std::vector(4097, 0.0), {1, 1, 4097})), HasSubstr("the most is 4096"));
  EXPECT_THAT(refusal(volumes.npy({1, 2}, {1, 1, 2}, "n=3")), HasSubstr("n=2"));
  EXPECT_THAT(refusal(volumes.nrrd("sizes: 1 1 1\nspacings: 1e-300 1 1e300", "1")), HasSubstr("too uneven"));
  EXPECT_THAT(refusal({"raycast", "", {"a.nrrd", "b.nrrd"}}), HasSubstr("2 files"));
  EXPECT_THAT(refusal({"raycast", "n=1025"}), HasSubstr("2^30"));
}

}  // namespace
}  // namespace fairspeed::test
