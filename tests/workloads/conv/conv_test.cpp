#include "common/core/error.hpp"
#include "tests/workloads/conv/filter_tests.hpp"

namespace fairspeed::test {
namespace {

using testing::HasSubstr;

class ConvContenders : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { FAIRSPEED_SKIP_WITHOUT(GetParam()); }
};

INSTANTIATE_TEST_SUITE_P(CpuConv, ConvContenders, testing::Values("cpu"));
INSTANTIATE_TEST_SUITE_P(CudaConv, ConvContenders, testing::Values("cuda"));

TEST_P(ConvContenders, HandleAnySize) { expect_filters_any_size("conv", GetParam()); }

TEST_P(ConvContenders, HandleAlignedRowsThatEndWithinATile) {
  for (const Index radius : {1, 2, 3, 6}) expect_verified({"conv", filter_size(276, 75, radius)}, GetParam());
}

TEST_P(ConvContenders, HandleAnyRadius) { expect_filters_any_radius("conv", GetParam()); }

TEST_P(ConvContenders, HandleExtremePixels) { expect_filters_extreme_pixels("conv", "", GetParam()); }

TEST_P(ConvContenders, TurnOneWhitePixelIntoTheWeightsReversed) {
  const TemporaryDirectory folder;
  const auto dot = folder.write("dot.pgm", "P2 3 3 9  0 0 0  0 9 0  0 0 0");
  expect_verified({"conv", "radius=1", {dot}}, GetParam(), [](const NamedViews& views) {
    const auto weights = floats_of(views, "weights");
    EXPECT_THAT(floats_of(views, "filtered"), testing::ElementsAreArray(weights.rbegin(), weights.rend()));
  });
}

TEST(Conv, RejectsDamage) { expect_rejects_damage("conv"); }

TEST(Conv, FindsDamagedPixelsBeforeItHasBuffers) {
  const TemporaryDirectory folder;
  const auto damaged = folder.write("damaged.pgm", "P2 2 1 9 1 77");
  EXPECT_THROW(registry().workload("conv").make_case({.files = {damaged}}), InputError);
}

TEST(Conv, RefusesWhatItCannotFilter) {
  const TemporaryDirectory folder;
  const auto image = folder.write("image.pgm", "P2 2 1 9 1 2");
  EXPECT_THAT(refusal({"conv", "radius=16"}), HasSubstr("15"));
  EXPECT_THAT(refusal({"conv", "width=3", {image}}), HasSubstr("width=2"));
  EXPECT_THAT(refusal({"conv", "", {image, image}}), HasSubstr("2 files"));
}

}  // namespace
}  // namespace fairspeed::test
