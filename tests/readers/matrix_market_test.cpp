#include "workloads/readers/matrix_market.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <random>

#include "common/core/error.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fairspeed {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Entries = std::vector<SparseMatrix::Entry>;

SparseMatrix matrix_of(std::string_view text) {
  const test::TemporaryDirectory folder;
  return read_matrix_market(folder.write("a.mtx", text));
}

std::string file(std::string_view kind, std::string_view body) {
  return fmt::format("%%MatrixMarket matrix {}\n{}", kind, body);
}

std::string general(std::string_view body) { return file("coordinate real general", body); }

TEST(MatrixMarket, ReadsFilesAsPeopleSaveThem) {
  for (const std::string& text : std::vector<std::string>{
           general("2 3 2\n1 3 0.5\n2 1 -20\n"),
           general("% caf\xe9\n\n%\n  2\t3 2 \n\n2 1 -2D+1 % last\n% more\n+1 03 +.5\n\n"),
           general("2 3 3\n1 3 0.25\n2 1 -2.E1\n1 3 25e-2"),
           "%%MatrixMarket matrix coordinate real general\r\n2 3 2\r\n1 3 0.5\r\n2 1 -20\r\n",
           "%%MatrixMarket matrix coordinate double general\r2 3 2\r1 3 0.5\r2 1 -20\r",
           "\xef\xbb\xbf%%MATRIXMARKET MATRIX Coordinate REAL General \n2 3 2\n1 3 0.5\n2 1 -20\n",
           "\n%MatrixMarket\tmatrix  coordinate real general\n2 3 2\n1 3 0.5\n2 1 -20\n",
       }) {
    const SparseMatrix matrix = matrix_of(text);
    EXPECT_EQ(matrix.rows, 2) << text;
    EXPECT_EQ(matrix.columns, 3) << text;
    EXPECT_EQ(matrix.entries, (Entries{{0, 2, 0.5}, {1, 0, -20}})) << text;
  }
}

TEST(MatrixMarket, TakesTheNearestFloat64) {
  EXPECT_EQ(
      matrix_of(file("coordinate integer general", "1 2 2\n1 1 -36028797018963968\n1 2 9007199254740993\n"))
          .entries,
      (Entries{{0, 0, -0x1p55}, {0, 1, 0x1p53}}));
  EXPECT_EQ(matrix_of(general("1 3 3\n1 1 7e-999\n1 2 -1D-330\n1 3 5e-324\n")).entries,
            (Entries{{0, 0, 0}, {0, 1, 0}, {0, 2, 0x1p-1074}}));
}

TEST(MatrixMarket, TakesAPatternThatWritesItsOnes) {
  EXPECT_EQ(matrix_of(file("coordinate pattern general", "3 3 2\n3 1 1.0\n2 2\n")).entries,
            (Entries{{1, 1, 1}, {2, 0, 1}}));
}

TEST(MatrixMarket, ExpandsSymmetryAndKeepsStoredZeros) {
  EXPECT_EQ(matrix_of(file("coordinate pattern symmetric", "2 2 2\n2 1\n2 2\n")).entries,
            (Entries{{0, 1, 1}, {1, 0, 1}, {1, 1, 1}}));
  EXPECT_EQ(matrix_of(file("coordinate real hermitian", "2 2 1\n1 2 0\n")).entries,
            (Entries{{0, 1, 0}, {1, 0, 0}}));
  EXPECT_EQ(matrix_of(file("coordinate integer skew-symmetric", "2 2 1\n2 1 7\n")).entries,
            (Entries{{0, 1, -7}, {1, 0, 7}}));
}

TEST(MatrixMarket, ReadsArraysByColumn) {
  EXPECT_EQ(matrix_of(file("array real general", "2 2\n1\n2\n3\n0\n")).entries,
            (Entries{{0, 0, 1}, {0, 1, 3}, {1, 0, 2}, {1, 1, 0}}));
  EXPECT_EQ(matrix_of(file("array real symmetric", "2 2\n1\n2\n3\n")).entries,
            (Entries{{0, 0, 1}, {0, 1, 2}, {1, 0, 2}, {1, 1, 3}}));
  EXPECT_EQ(matrix_of(file("array integer skew-symmetric", "3 3\n1\n2\n3\n")).entries,
            (Entries{{0, 1, -1}, {0, 2, -2}, {1, 0, 1}, {1, 2, -3}, {2, 0, 2}, {2, 1, 3}}));
}

TEST(MatrixMarket, NeedsNoMemoryForEmptyRows) {
  const SparseMatrix matrix = matrix_of(general("2147483647 2147483647 2\n2147483647 1 2\n1 2147483647 3\n"));
  EXPECT_EQ(matrix.entries, (Entries{{0, 2147483646, 3}, {2147483646, 0, 2}}));
}

TEST(MatrixMarket, RefusesNamingTheFileAndCause) {
  for (const auto& refused : std::vector<std::pair<std::string, std::string>>{
           {"", "empty"},
           {"2 2 1\n1 1 1\n", "not a Matrix Market file"},
           {"\x1f\x8b\x08\x08", "gzip"},
           {"\x93NUMPY\x01", "mmwrite"},
           {"\xff\xfe%", "UTF-16"},
           {std::string(1 << 21, 'x'), "line 1: too long"},
           {file("coordinate real", "1 1 0\n"), "line 1: expected a banner"},
           {file("coordinate real upper", "1 1 0\n"), "'upper'"},
           {file("coordinate complex general", "1 1 1\n1 1 1 2\n"), "complex"},
           {file("array pattern general", "1 1\n"), "pattern"},
           {general("% nothing\n"), "truncated"},
           {general("2 2\n"), "line 2: expected the numbers of rows, columns and entries"},
           {general("0 2 0\n"), "number of rows"},
           {general("2 2147483648 0\n"), "2147483647"},
           {general("2 2 -1\n"), "number of entries"},
           {general("9 9 1000000000000\n1 1 1\n"), "promises 1000000000000 entries"},
           {file("array real general", "2000000000 2000000000\n1\n"), "truncated"},
           {general("2 2 2\n1 1 1\n"), "promises 2 entries, but has 1"},
           {general("2 2 1\n1 1 1\n2 2 1\n"), "line 4: there is more"},
           {general("2 2 1\n1 1\n"), "line 3: expected a row, a column and a value"},
           {general("2 2 1\n1 1 1 2\n"), "4 words"},
           {general("2 2 1\n0 1 1\n"), "the row must be a whole number from 1 to 2, not '0'"},
           {general("2 2 1\r\n\r\n1 3 1\n"), "line 4: the column"},
           {general("2 2 1\n1 1 1,5\n"), "'1,5'"},
           {general("2 2 1\n1 1 +-1\n"), "'+-1'"},
           {general("2 2 1\n1 1 nan\n"), "'nan'"},
           {general("2 2 1\n1 1 1e999\n"), "'1e999'"},
           {general("2 2 2\n1 2 1e308\n1 2 1e308\n"), "row 1, column 2"},
           {file("coordinate integer general", "1 1 1\n1 1 1.5\n"), "'1.5'"},
           {file("coordinate pattern general", "1 1 1\n1 1 4\n"), "has the value '4'"},
           {file("coordinate real symmetric", "2 3 0\n"), "square"},
           {file("coordinate real symmetric", "2 2 2\n1 2 1\n2 1 1\n"), "one triangle"},
           {file("coordinate real skew-symmetric", "2 2 1\n1 1 1\n"), "diagonal"},
       }) {
    EXPECT_THAT([&] { matrix_of(refused.first); },
                ThrowsMessage<InputError>(AllOf(HasSubstr("a.mtx: "), HasSubstr(refused.second))));
  }
  EXPECT_THAT([] { read_matrix_market("absent.mtx"); }, ThrowsMessage<InputError>(HasSubstr("absent.mtx")));
}

TEST(MatrixMarket, AgreesWithAMapOnRandomFiles) {
  std::mt19937 random(1996);
  const auto below = [&](int bound) { return static_cast<int>(random() % bound); };
  for (int trial = 0; trial < 300; ++trial) {
    const int mirror = below(3) - 1;
    const int rows = 1 + below(1 << below(12));
    const int columns = mirror == 0 ? 1 + below(50) : rows;
    const int count = below(60);
    std::map<std::pair<int, int>, double> sums;
    std::string body = fmt::format("{} {} {}\n", rows, columns, count);
    for (int i = 0; i < count; ++i) {
      const int row = below(rows);
      const int column = below(mirror == 0 ? columns : row + 1);
      const double value = mirror < 0 && row == column ? 0 : (below(2000) - 1000) / 64.0;
      body += fmt::format("{} {} {}\n", row + 1, column + 1, value);
      sums[{row, column}] += value;
      if (mirror != 0 && row != column) sums[{column, row}] += mirror * value;
    }
    Entries expected;
    for (const auto& [place, sum] : sums) expected.push_back({place.first, place.second, sum});
    const char* symmetry = mirror == 0 ? "general" : mirror > 0 ? "symmetric" : "skew-symmetric";
    EXPECT_EQ(matrix_of(file(fmt::format("coordinate real {}", symmetry), body)).entries, expected) << body;
  }
}

TEST(MatrixMarket, ReadsAValidMatrixOrRefusesWhenBytesAreDamaged) {
  std::mt19937 random(1997);
  const std::string_view alphabet = "0123456789 \n\r%+-.ed\xff";
  int accepted = 0;
  for (int trial = 0; trial < 600; ++trial) {
    std::string text = trial % 2 == 0
                           ? file("coordinate real symmetric", "30 30 3\n1 1 1.5\n30 2 -2e10\n17 9 300\n")
                           : file("array real skew-symmetric", "3 3\n1.25\n-20\n3e5\n");
    for (int edit = 0; edit <= trial % 3; ++edit) {
      text.replace(random() % text.size(), random() % 3, random() % 3, alphabet[random() % alphabet.size()]);
    }
    try {
      const SparseMatrix matrix = matrix_of(text);
      ++accepted;
      Index previous = -1;
      for (const auto& [row, column, value] : matrix.entries) {
        EXPECT_TRUE(row < matrix.rows && column >= 0 && column < matrix.columns && std::isfinite(value))
            << text;
        EXPECT_LT(previous, row * matrix.columns + column) << text;
        previous = row * matrix.columns + column;
      }
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), AllOf(HasSubstr("a.mtx: "), testing::Not(HasSubstr("\n"))));
    }
  }
  EXPECT_GT(accepted, 30);
}

}  // namespace
}  // namespace fairspeed
