// The CPU's bins, on matrices that are too wide for all of their columns to be hot.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <functional>

#include "tests/support/contenders.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fairspeed::test {
namespace {

/// A row's entries are spread over all the columns, one at random in each equal share.
void expect_scattered(Index rows, Index columns, const std::function<Index(Index)>& length_of) {
  const Random random(3);
  std::string body;
  Index entries = 0;
  for (Index row = 0; row < rows; ++row) {
    const Index length = length_of(row);
    for (Index k = 0; k < length; ++k, ++entries) {
      const Index column = columns / length * k + static_cast<Index>(random.below(entries, columns / length));
      body +=
          fmt::format("{} {} {:.3f}\n", row + 1, columns - column, random.stream(1).uniform(entries, -1, 1));
    }
  }
  const TemporaryDirectory folder;
  const auto file =
      folder.write("a.mtx", fmt::format("%%MatrixMarket matrix coordinate real general\n{} {} {}\n{}", rows,
                                        columns, entries, body));
  for (const char* dtype : {"dtype=f32", "dtype=f64"}) expect_verified({"spmv", dtype, {file}}, "cpu");
}

TEST(CpuSpmvBins, HandleRowsAroundTheLongestAndColumnsAroundABand) {
  for (const Index columns : {65'535, 65'536, 65'537, 200'003})
    expect_scattered(37, columns, [](Index row) { return row % 5 == 4 ? 0 : 110 + row; });
}

TEST(CpuSpmvBins, HandleLongRowsAmongShortOnes) {
  expect_scattered(3001, 1'200'007, [](Index row) { return row % 250 == 0 ? 129 + row : row % 7; });
}

TEST(CpuSpmvBins, HandleFullWindowsAndMoreRowsThanABinHolds) {
  if (small_tests_only()) GTEST_SKIP() << "a large case";
  expect_scattered(13'001, 3'000'017, [](Index) { return 128; });
  expect_scattered(140'001, 300'007, [](Index row) { return row % 3; });
}

}  // namespace
}  // namespace fairspeed::test
