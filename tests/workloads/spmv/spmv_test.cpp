#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "common/run/plan.hpp"
#include "tests/support/contenders.hpp"
#include "tests/support/temporary_directory.hpp"
#include "workloads/spmv/kernels/formats.hpp"

namespace fairspeed::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

template <class T>
std::span<T> values_of(const NamedViews& views, const std::string& name) {
  return Array<T>(views.at(name)).span();
}

spmv::Csr<float> csr_of(const NamedViews& views) {
  return {std::ssize(values_of<float>(views, "y")),         std::ssize(values_of<float>(views, "x")),
          std::ssize(values_of<float>(views, "values")),    values_of<std::int32_t>(views, "starts").data(),
          values_of<std::int32_t>(views, "indices").data(), values_of<float>(views, "values").data()};
}

void with_matrix(const TestCase& test_case, const std::function<void(const spmv::Csr<float>&)>& inspect) {
  EXPECT_TRUE(verify_damaged(test_case, [&](const NamedViews& views) { inspect(csr_of(views)); }).passed());
}

/// Builds a Matrix Market file.
class MatrixFile {
 public:
  MatrixFile(Index rows, Index columns) : rows_(rows), columns_(columns) {}

  MatrixFile& add(Index row, Index column, double value) {
    body_ += fmt::format("{} {} {}\n", row + 1, column + 1, value);
    ++entries_;
    return *this;
  }
  void add_random(Index row, Index column, double scale = 1) {
    add(row, column, scale * Random(1).uniform(entries_, -1, 1));
  }

  TestCase as_case(const std::string& settings = "") const {
    const std::string head =
        fmt::format("%%MatrixMarket matrix coordinate real general\n{} {} {}\n", rows_, columns_, entries_);
    return {"spmv", settings, {folder_.write("a.mtx", head + body_)}};
  }

 private:
  TemporaryDirectory folder_;
  Index rows_;
  Index columns_;
  Index entries_ = 0;
  std::string body_;
};

/// What must hold on every device.
class SparseProducts : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { FAIRSPEED_SKIP_WITHOUT(GetParam()); }

  static void expect_generated(const char* matrix, Index n) {
    for (const char* dtype : {"f32", "f64"}) {
      expect_verified({"spmv", fmt::format("matrix={} n={} dtype={}", matrix, n, dtype)}, GetParam());
    }
  }
  static void expect_file(const MatrixFile& file) {
    for (const char* dtype : {"dtype=f32", "dtype=f64"}) expect_verified(file.as_case(dtype), GetParam());
  }
};

INSTANTIATE_TEST_SUITE_P(CpuSpmv, SparseProducts, testing::Values("cpu"));
INSTANTIATE_TEST_SUITE_P(CudaSpmv, SparseProducts, testing::Values("cuda"));

TEST_P(SparseProducts, HandleGridsAroundAStrip) {
  for (const Index n : {1, 2, 4, 7, 13}) expect_generated("stencil27", n);
}

TEST_P(SparseProducts, HandleGraphsWithAndWithoutLongRows) {
  for (const Index n : {1, 2, 33, 257, 4099}) expect_generated("powerlaw", n);
}

TEST_P(SparseProducts, HandleManyTasksAndSeveralBands) {
  if (small_tests_only()) GTEST_SKIP() << "a large case";
  expect_generated("stencil27", 33);
  expect_generated("powerlaw", 70'001);
}

TEST_P(SparseProducts, HandleBandedMatricesThatAreWideOrTallAndHaveEmptyStrips) {
  for (const auto& [rows, columns] : {std::pair{301, 1000}, std::pair{1000, 301}}) {
    MatrixFile file(rows, columns);
    for (Index row = 0; row < rows; ++row) {
      for (const Index offset : {-170, -33, -3, -2, -1, 0, 1, 2, 5, 64, 720}) {
        if (row / 64 != 2 && row + offset >= 0 && row + offset < columns) file.add_random(row, row + offset);
      }
    }
    expect_file(file);
  }
}

TEST_P(SparseProducts, HandleStripsThatShareTheirOffsetsOrOnlySomeOfThem) {
  MatrixFile file(500, 600);
  for (Index row = 0; row < 500; ++row) {
    const Index strip = row / 32;
    for (Index diagonal = 0; diagonal < 6 + strip % 3; ++diagonal)
      file.add_random(row, row + diagonal * (1 + strip % 2));
  }
  expect_file(file);
}

TEST_P(SparseProducts, HandleNeighbouringEntriesThatShareTheirRows) {
  MatrixFile file(200, 5000);
  for (Index row = 0; row < 200; ++row) {
    for (Index k = 0; k < 250; ++k) file.add_random(row, row / 2 * 977 % 4700 + k);
  }
  expect_file(file);
}

TEST_P(SparseProducts, HandleOneRowOneColumnAndRowsAroundAPiece) {
  MatrixFile row(1, 9001);
  MatrixFile column(9001, 1);
  for (Index i = 0; i < 9001; ++i) {
    row.add_random(0, i);
    column.add_random(i, 0);
  }
  expect_file(row);
  expect_file(column);

  MatrixFile pieces(6, 140'000);
  for (Index i = 0; const Index length : {255, 256, 257, 0, 513}) {
    for (Index k = 0; k < length; ++k) pieces.add_random(i, 139'999 - 271 * k);
    ++i;
  }
  expect_file(pieces);
}

TEST_P(SparseProducts, HandleMoreRowsThanTheSlabsOfOneWaveHold) {
  if (small_tests_only()) GTEST_SKIP() << "a large case";
  MatrixFile file(3'000'017, 131'073);
  file.add(0, 65'535, 1).add(0, 65'536, 2).add(1'500'000, 0, 3).add(3'000'016, 131'072, 4);
  expect_verified(file.as_case("dtype=f64"), GetParam());
}

TEST_P(SparseProducts, PassOnBadlyScaledAndZeroMatrices) {
  for (const auto& [scale, dtype] :
       {std::pair{1e30, "f32"}, {1e-42, "f32"}, {0.0, "f32"}, {1e300, "f64"}, {1e-300, "f64"}}) {
    MatrixFile file(40, 40);
    for (Index i = 0; i < 1600; i += 3) file.add_random(i / 40, i % 40, scale * std::pow(10, -(i % 7)));
    expect_verified(file.as_case(fmt::format("dtype={}", dtype)), GetParam());
  }
}

TEST_P(SparseProducts, MultiplyAFilesMatrix) {
  MatrixFile file(3, 2);
  file.add(2, 1, -4).add(0, 1, 2).add(0, 0, 0.5);
  expect_verified(file.as_case(), GetParam(), [](const NamedViews& views) {
    const auto x = values_of<float>(views, "x");
    EXPECT_THAT(values_of<float>(views, "y"),
                ElementsAre(testing::FloatEq(0.5f * x[0] + 2 * x[1]), 0, -4 * x[1]));
  });
}

TEST(Spmv, CouplesEachGridPointToItsNeighbours) {
  with_matrix({"spmv", "matrix=stencil27 n=5"}, [](const auto& a) {
    for (int row = 0; row < 125; ++row) {
      std::vector<int> near;
      for (int column = 0; column < 125; ++column) {
        const auto is_near = [&](int unit) { return std::abs(row / unit % 5 - column / unit % 5) <= 1; };
        if (is_near(1) && is_near(5) && is_near(25)) near.push_back(column);
      }
      EXPECT_EQ(std::vector(a.indices + a.starts[row], a.indices + a.starts[row + 1]), near) << row;
    }
    EXPECT_EQ(a.starts[125], a.entries);
  });
}

TEST(Spmv, GeneratesAGraphWhoseDegreesFollowAPowerLaw) {
  with_matrix({"spmv", "matrix=powerlaw n=20000"}, [](const auto& a) {
    ASSERT_EQ(a.starts[a.rows], a.entries);
    std::vector<int> out(a.rows);
    std::vector<int> in(a.columns);
    for (Index row = 0; row < a.rows; ++row) {
      const std::span columns(a.indices + a.starts[row], a.indices + a.starts[row + 1]);
      ASSERT_EQ(std::ranges::adjacent_find(columns, std::greater_equal()), columns.end());
      out[row] = static_cast<int>(columns.size());
      for (const int column : columns) ++in.at(column);
    }
    for (const auto& degrees : {out, in}) {
      const auto at_least = [&](int least) {
        return 1.0 * std::ranges::count_if(degrees, [&](int d) { return d >= least; });
      };
      EXPECT_NEAR(std::log(at_least(32) / at_least(256)) / std::log(8), 4.0 / 3, 0.15);
    }
  });
}

TEST(Spmv, StoresAGridAsDiagonalsAndAGraphAsEqualSlabs) {
  std::vector<std::vector<std::byte>> memory;
  const auto allocate = [&](Index bytes) -> void* { return memory.emplace_back(bytes).data(); };
  with_matrix({"spmv", "matrix=stencil27 n=32"}, [&](const auto& a) {
    const auto diagonals = spmv::to_diagonals(a, allocate);
    ASSERT_TRUE(diagonals);
    EXPECT_LT(diagonals->values.size(), 1.05 * a.entries);
    EXPECT_LE(diagonals->offsets.size(), 9 * 27);
  });
  with_matrix({"spmv", "matrix=powerlaw n=30011"}, [&](const auto& a) {
    EXPECT_FALSE(spmv::to_diagonals(a, allocate));
    const auto slabs = spmv::to_slabs(a, 7, 2000, allocate);
    EXPECT_EQ(slabs.slabs.size(), 21);
    EXPECT_LE(slabs.slots, 2000);
    const double mean = static_cast<double>(slabs.bands.size()) / 21;
    for (const spmv::Slab& slab : slabs.slabs) {
      EXPECT_NEAR(slab.groups, mean, 0.05 * mean);
      int previous = 0;
      for (Index i = slab.first_group * slabs.kGroup; i < (slab.first_group + slab.groups) * slabs.kGroup;
           ++i) {
        if (slabs.values[i] == 0) continue;
        const int column = slabs.bands[i / slabs.kGroup] + static_cast<int>(slabs.column(slabs.places[i]));
        ASSERT_LE(std::exchange(previous, column), column);
      }
    }
  });
}

TEST(Spmv, MultipliesMoreColumnsThanSixteenBitsCount) {
  if (small_tests_only()) GTEST_SKIP() << "a large case";
  expect_verified({"spmv", "matrix=powerlaw n=150001"}, "cpu");
}

TEST(Spmv, RejectsOneMissingTermEvenInTheLongestRow) {
  const Check check = verify_damaged({"spmv", "matrix=powerlaw n=100000"}, [](const NamedViews& views) {
    ASSERT_GT(csr_of(views).starts[1], 20'000);
    values_of<float>(views, "y")[0] -= 0.05f;
  });
  EXPECT_FALSE(check.passed());
  EXPECT_THAT(check.detail, HasSubstr("y[0]"));
}

TEST(Spmv, RejectsANanAndAnAnswerInLowerPrecision) {
  const Check nan = verify_damaged({"spmv", "n=12"},
                                   [](const NamedViews& views) { values_of<float>(views, "y")[5] = NAN; });
  EXPECT_FALSE(nan.passed());
  EXPECT_THAT(nan.detail, HasSubstr("y[5]"));
  EXPECT_FALSE(verify_damaged({"spmv", "n=4 dtype=f64"}, [](const NamedViews& views) {
                 for (double& y : values_of<double>(views, "y")) y = static_cast<float>(y);
               }).passed());
}

TEST(Spmv, RejectsDamageToATinyOrEmptyRowBesideAHugeOne) {
  MatrixFile file(3, 1);
  file.add(0, 0, 1e300).add(1, 0, 1e-280);
  for (const int row : {1, 2}) {
    EXPECT_FALSE(verify_damaged(file.as_case(), [&](const NamedViews& views) {
                   values_of<double>(views, "y")[row] += 1e-290;
                 }).passed());
  }
}

TEST(Spmv, TakesTheNarrowestDtypeThatHoldsAFilesValues) {
  for (const auto& [value, dtype] :
       {std::pair{0.25, "f32"}, {0.1, "f64"}, {16777217, "f64"}, {0x1p127, "f64"}}) {
    MatrixFile file(7, 2);
    const auto made = registry().workload("spmv").make_case({{}, {}, file.add(0, 0, value).as_case().files});
    EXPECT_EQ(to_string(made->params()), fmt::format("matrix=file n=7 dtype={}", dtype));
  }
}

TEST(Spmv, RefusesFilesThatItCannotMultiply) {
  EXPECT_THAT(refusal(MatrixFile(2, 2).as_case()), HasSubstr("a.mtx: the matrix has no entries"));
  EXPECT_THAT(refusal(MatrixFile(1, 1).add(0, 0, 1e39).as_case("dtype=f32")),
              AllOf(HasSubstr("a.mtx"), HasSubstr("dtype=f64")));
  EXPECT_THAT(refusal(MatrixFile(1, 2).add(0, 0, 1e308).add(0, 1, -1e308).as_case()),
              HasSubstr("overflow f64"));
  EXPECT_THAT(refusal(MatrixFile(2, 2).add(0, 0, 1).as_case("n=3")), HasSubstr("n=2"));
  EXPECT_THAT(refusal({"spmv", "", {"a.mtx", "b.mtx"}}), HasSubstr("2 files"));
}

TEST(Spmv, RefusesMoreEntriesThanAnIndexCanCount) {
  EXPECT_THAT(refusal({"spmv", "matrix=stencil27 n=431"}), HasSubstr("at most 430"));
  EXPECT_THAT(refusal({"spmv", "matrix=powerlaw n=2147483647"}), HasSubstr("at most 134217728"));
}

TEST(Spmv, KeepsEachMatrixsOwnSizeWhenOnlyTheMatrixIsSet) {
  Experiment experiment;
  experiment.workloads = {"spmv"};
  experiment.preset = "standard";
  experiment.settings = {"matrix=powerlaw,stencil27"};
  const auto cases = plan_cases(registry(), experiment);
  ASSERT_EQ(cases.size(), 2);
  EXPECT_EQ(cases[0].title(), "spmv matrix=powerlaw n=4194304 dtype=f32");
  EXPECT_EQ(cases[1].title(), "spmv matrix=stencil27 n=128 dtype=f32");
}

}  // namespace
}  // namespace fairspeed::test
