#include <gtest/gtest.h>

#include "common/link/survey.hpp"
#include "common/transfer/partition.hpp"
#include "tests/plugins/probe.hpp"

namespace fairspeed {
namespace {

using test::Probe;

std::vector<View> views_of(const Case& problem) {
  std::vector<View> views;
  for (const BufferSpec& spec : problem.buffers())
    views.push_back({.dtype = spec.dtype, .shape = spec.shape});
  return views;
}

TEST(Partition, SlicesTileEveryBufferFromAlignedOffsetsInAtMostTwoSizes) {
  for (const Index n : {1, 2, 63, 64, 65, 1000, 4096, 100'003}) {
    const TypedCase<Probe> whole({.n = n});
    const Partition partition(whole);
    for (const Index count : {1, 2, 3, 7, 32}) {
      const std::vector<Part> slices = partition.cut(count);
      ASSERT_LE(std::ssize(slices), count);
      std::size_t covered = 0;
      for (const Part& slice : slices) {
        const std::vector<View> views = partition.views(views_of(whole), slice);
        EXPECT_TRUE(slice.items == slices.front().items || &slice == &slices.back());
        EXPECT_EQ(views[0].offset, 0) << "the constant is shared";
        for (std::size_t i = 0; i < views.size(); ++i) {
          EXPECT_EQ(views[i].shape, whole.split(slice.items)->buffers()[i].shape);
          EXPECT_EQ(views[i].offset, i == 0 ? 0 : covered);
        }
        EXPECT_EQ(covered % Partition::kAlignment, 0);
        covered += views[1].bytes();
      }
      EXPECT_EQ(covered, 4 * n);
    }
  }
}

TEST(Partition, SmallCasesGetFewSlices) {
  EXPECT_EQ(Partition(TypedCase<Probe>({.n = 1000})).most_parts(), 1);
  EXPECT_EQ(Partition(TypedCase<Probe>({.n = 1 << 16})).most_parts(), 3);
  EXPECT_EQ(Partition(TypedCase<Probe>({.n = Index{1} << 40})).most_parts(), 32);
}

/// Claims independent items, with buffers that belie it.
template <Index kStepRows, Index kProductRows>
struct Entangled : Probe {
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): a workload is used by its static type.
  Buffers buffers(Layout& layout) const {
    return {layout.constant<std::uint32_t>("scale", {1}),
            layout.input<std::uint32_t>("step", {n + kStepRows}), layout.inout<std::uint32_t>("total", {n}),
            layout.output<std::uint32_t>("product", {kProductRows > 0 ? kProductRows : n})};
  }
};

std::string refusal(const Case& problem) {
  try {
    return std::to_string(Partition(problem).most_parts());
  } catch (const Skipped& cause) {
    return cause.what();
  }
}

TEST(Partition, AHaloOrASharedOutputIsRefusedByName) {
  EXPECT_EQ(refusal(TypedCase<Entangled<2, 0>>({})),
            "it cannot be cut into slices: 'step' does not have the same number of rows for each item");
  EXPECT_EQ(refusal(TypedCase<Entangled<0, 8>>({})),
            "it cannot be cut into slices: 'product' is written by all of them");
}

TEST(TransferFit, RecoversLatencyAndBandwidthAndIgnoresTheSweepOverChunks) {
  std::vector<TransferPoint> points{
      {.method = "pinned", .bytes = 1 << 20, .chunk_bytes = 8, .median_seconds = 1},
      {.method = "alone", .bytes = 12345, .median_seconds = 0.3}};
  for (Index bytes = 4; bytes <= 1 << 30; bytes *= 4) {
    points.push_back({.method = "pinned", .bytes = bytes, .median_seconds = 7e-6 + 1.0 * bytes / 45e9});
  }
  const std::vector<TransferFit> fits = fit_transfers(points);
  ASSERT_EQ(fits.size(), 1);
  EXPECT_NEAR(fits[0].latency_seconds / 7e-6, 1, 1e-9);
  EXPECT_NEAR(fits[0].bandwidth / 45e9, 1, 1e-9);
}

}  // namespace
}  // namespace fairspeed
