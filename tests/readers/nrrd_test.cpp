#include "workloads/readers/nrrd.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "common/core/error.hpp"
#include "common/core/random.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fairspeed::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Values = std::vector<double>;

std::string packed(std::string bytes) {
  z_stream stream{};
  deflateInit2(&stream, Z_BEST_COMPRESSION, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
  std::string out(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = out.size();
  deflate(&stream, Z_FINISH);
  out.resize(stream.total_out);
  deflateEnd(&stream);
  return out;
}

std::string header(const std::string& encoding, const std::string& more = "",
                   const std::string& sizes = "3 1 1", const std::string& type = "uchar") {
  return fmt::format("NRRD0004\ntype: {}\ndimension: 3\nsizes: {}\nencoding: {}\n{}\n", type, sizes, encoding,
                     more);
}

class Nrrd : public testing::Test {
 protected:
  NrrdFile open(const std::string& contents) const { return NrrdFile(folder_.write("scan.nrrd", contents)); }

  Values read(const std::string& contents) const {
    const NrrdFile file = open(contents);
    Values values(file.header().elements());
    file.read(values);
    return values;
  }

  std::string refusal(const std::string& contents) const {
    try {
      read(contents);
      return {};
    } catch (const InputError& error) {
      return error.what();
    }
  }

  template <class T>
  void expect_round_trips(const std::string& type) const {
    for (Index seed = 0; seed < 12; ++seed) {
      const Random random(seed);
      const std::array sizes{1 + random.below(-1, 9), 1 + random.below(-2, 9), 1 + random.below(-3, 9)};
      const bool big = seed % 2 == 1;
      Values values;
      std::string bytes;
      std::string text;
      for (Index i = 0; i < sizes[0] * sizes[1] * sizes[2]; ++i) {
        const auto value = static_cast<T>(static_cast<std::int64_t>(random.bits(i)));
        values.push_back(static_cast<double>(value));
        std::string stored(sizeof value, '\0');
        std::memcpy(stored.data(), &value, sizeof value);
        if (big) std::ranges::reverse(stored);
        bytes += stored;
        text += fmt::format("{}\n", values.back());
      }
      const auto start = [&](const char* encoding) {
        return header(encoding, big ? "endian: big\n" : "endian: little\n",
                      fmt::format("{} {} {}", sizes[0], sizes[1], sizes[2]), type);
      };
      EXPECT_EQ(open(start("raw") + bytes).header().sizes, sizes);
      EXPECT_EQ(read(start("raw") + bytes), values) << type << " " << seed;
      EXPECT_EQ(read(start("gzip") + packed(bytes)), values) << type << " " << seed;
      EXPECT_EQ(read(start("ascii") + text), values) << type << " " << seed;
    }
  }

  TemporaryDirectory folder_;
};

TEST_F(Nrrd, ReadsRandomVolumesOfEveryTypeOrderAndEncoding) {
  expect_round_trips<std::int8_t>("signed char");
  expect_round_trips<std::uint8_t>("uint8_t");
  expect_round_trips<std::int16_t>("short");
  expect_round_trips<std::uint16_t>("unsigned short");
  expect_round_trips<std::int32_t>("int");
  expect_round_trips<std::uint32_t>("uint32");
  expect_round_trips<std::int64_t>("long long");
  expect_round_trips<std::uint64_t>("ulonglong");
  expect_round_trips<float>("float");
  expect_round_trips<double>("double");
}

TEST_F(Nrrd, ReadsHeadersAsPeopleWriteThem) {
  EXPECT_THAT(
      read("\xef\xbb\xbfNRRD0005\r\n# sizes: 9\r\n\r\nTYPE: Unsigned Char \r\nDimension:3\r\nsizes:=none\r\n"
           "Sizes:  3\t1 1\r\nencoding: RAW\r\nencoding: RAW\r\n\r\n\n\r#\r\n"),
      ElementsAre('\n', '\r', '#'));
  EXPECT_THAT(read(header("txt") + "1, +2e0,\r\n\r\n3"), ElementsAre(1, 2, 3));
  EXPECT_THAT(read(header("txt", "content: a\nmy:key:=1\n") + "1e-400 2D0 3"), ElementsAre(0, 2, 3));
}

TEST_F(Nrrd, ReadsTightlyPackedAndManyPartGzip) {
  EXPECT_EQ(read(header("gz", "", "100 100 30") + packed(std::string(300'000, 7))), Values(300'000, 7));
  EXPECT_THAT(read(header("gzip") + packed("a") + packed("bc")), ElementsAre('a', 'b', 'c'));
}

TEST_F(Nrrd, FindsDetachedAndSkippedData) {
  folder_.write("my data.raw", "title\n..abc");
  folder_.write("data.gz", packed("..abc"));
  for (const std::string& contents :
       {header("raw", "data file: my data.raw\nline skip: 1\nbyte skip: 2"),
        header("raw", "datafile: ./my data.raw\nbyteskip: -1"),
        header("gzip", "data file: data.gz\nbyte skip: 2\n"),
        header("gzip", "data file: data.gz\nbyte skip: -1\n"),
        header("gzip", "byte skip: -1\n") + packed(std::string(50'000, '.') + "abc")}) {
    EXPECT_THAT(read(contents), ElementsAre('a', 'b', 'c')) << contents;
  }
}

TEST_F(Nrrd, TakesSpacingFromEitherField) {
  const auto spacing = [&](const std::string& field) {
    return open(header("raw", field) + "abc").header().spacing;
  };
  EXPECT_THAT(spacing(""), ElementsAre(1, 1, 1));
  EXPECT_THAT(spacing("spacings: 0.5 NaN -2\n"), ElementsAre(0.5, 1, 2));
  EXPECT_THAT(spacing("space directions: (-0.5,0,0) (0, 3, 4) (0,0,2e0)\n"), ElementsAre(0.5, 5, 2));
  EXPECT_THAT(spacing("axis mins: 0 1 nan\naxis maxs: 6 -3 nan\n"), ElementsAre(2, 4, 1));
  EXPECT_THAT(spacing("axis mins: 0 0 0\naxis maxs: 6 1 1\ncenters: node cell cell\n"), ElementsAre(3, 1, 1));
}

TEST_F(Nrrd, DropsAFourthAxisOfSizeOne) {
  for (const std::string fields : {
           "sizes: 1 3 1 2\nspacings: nan 4 5 6",
           "sizes: 3 1 2 1\nspacings: 4 5 6 nan",
           "sizes: 3 1 2 1\nspacings: 4 5 6 7\nkinds: space space space time",
           "sizes: 1 3 1 2\nspace directions: none (4,0,0) (0, 5, 0) (0,0,6)\nkinds: vector domain domain "
           "domain",
       }) {
    const std::string contents =
        "NRRD0004\ntype: uchar\ndimension: 4\nencoding: text\n" + fields + "\n\n6 5 4 3 2 1";
    EXPECT_THAT(open(contents).header().sizes, ElementsAre(3, 1, 2)) << fields;
    EXPECT_THAT(open(contents).header().spacing, ElementsAre(4, 5, 6)) << fields;
    EXPECT_THAT(read(contents), ElementsAre(6, 5, 4, 3, 2, 1)) << fields;
  }
}

TEST_F(Nrrd, RefusesAbsurdSizesFromTheHeaderAlone) {
  for (const char* sizes : {"10000 10000 10000", "9223372036854775807 9223372036854775807 2"}) {
    for (const char* encoding : {"raw", "gzip", "text"}) {
      EXPECT_THROW(open(header(encoding, "", sizes) + packed("abc")), InputError);
    }
  }
}

TEST_F(Nrrd, NamesTheFileAndTheCause) {
  std::string bad_checksum = packed("abc");
  bad_checksum[bad_checksum.size() - 6] ^= 1;
  const std::vector<std::pair<std::string, std::string>> refused{
      {"", "is empty"},
      {"P5 1 1 255 a", "not a NRRD"},
      {"NRRD0004\rdimension: 3\r", "CR alone"},
      {"NRRD0004\ndimension: 2\n", "is 2-D"},
      {"NRRD0004\ndimension: 4\nsizes: 3 2 2 2\n", "is 4-D"},
      {header("raw", "spacing: 1 2 3\n") + "abc",
       "line 6: 'spacing' is not a field of NRRD; did you mean 'spacings'?"},
      {header("raw", "byte skp: 1\n") + "abc", "'byte skp' is not a field"},
      {header("raw", "spacings: 1,5 1 2\n") + "abc", "must describe 3 axes"},
      {header("raw", "space directions: none (0,1,0) (0,0,1)\n") + "abc", "no direction"},
      {header("raw", "units: \"mm\" \"mm\" \"cm\"\n") + "abc", "in 'mm' and in 'cm'"},
      {header("gzip", "byte skip: -1\n") + packed("ab"), "cut short"},
      {"NRRD0004\ndimension: 3\n", "no 'sizes'"},
      {"NRRD0004\nsizes 1 1 1\n", "line 2"},
      {"NRRD0004\n" + std::string(1 << 20, '#'), "does not end"},
      {header("raw", "sizes: 1 3 1\n") + "abc", "contradicts"},
      {header("raw", "", "3 0 1"), "3 positive"},
      {header("raw", "", "3 x 1"), "'x' is not a number"},
      {header("raw", "", "1 1 1", "block"), "'block'"},
      {header("raw", "", "1 1 1", "short") + "ab", "no 'endian'"},
      {header("bzip2") + "abc", "'bzip2' is not read"},
      {header("raw", "kinds: RGB-color domain domain\n") + "abc", "color axis"},
      {header("raw", "spacings: 1 0 1\n") + "abc", "spacing of 0"},
      {header("raw", "data file: gone.raw\n"), "gone.raw"},
      {header("raw", "data file: slice%03d.raw 1 9 1\n"), "several files"},
      {header("raw", "line skip: 999999999999\n") + "abc", "cut short"},
      {header("raw") + "ab", "cut short"},
      {header("raw") + "abcdef", "more data"},
      {header("gzip") + "abc", "its data is not"},
      {header("gzip") + packed("ab"), "cut short"},
      {header("gzip") + packed("abcd"), "more data"},
      {header("gzip") + bad_checksum, "damaged"},
      {header("text") + "1 2", "cut short"},
      {header("text") + "1 2 3 4", "more data"},
      {header("text") + "1 two 3", "value 1 ('two')"},
      {header("text") + "1 2 nan", "value 2 is nan"},
  };
  for (const auto& [contents, cause] : refused) {
    EXPECT_THAT(refusal(contents), AllOf(HasSubstr("scan.nrrd: "), HasSubstr(cause)));
  }
}

TEST_F(Nrrd, RefusesEveryTruncation) {
  for (const std::string& whole : {header("raw") + "abc", header("gzip") + packed("abc")}) {
    for (std::size_t size = 0; size < whole.size(); ++size)
      EXPECT_NE(refusal(whole.substr(0, size)), "") << size;
  }
}

TEST_F(Nrrd, ReadsOrRefusesRandomDamageInOneLine) {
  const std::string fields = "endian: big\nbyte skip: 0\nspace directions: (1,0,0) (0,1,0) (0,0,1)\n";
  const std::array seeds{header("raw", fields, "1 2 1", "float") + "abcdefgh",
                         header("text", fields) + "1 2 3", header("gzip", fields) + packed("abc")};
  for (Index seed = 0; seed < 1500; ++seed) {
    const Random random(seed);
    std::string contents = seeds[seed % 3];
    for (Index i = 0; i <= seed % 2; ++i) {
      const auto letter =
          static_cast<char>(seed % 5 == 0 ? random.bits(2 * i) : '-' + random.below(2 * i, 14));
      contents.replace(random.below(2 * i + 1, std::ssize(contents)), seed / 6 % 2, 1, letter);
    }
    const std::string message = refusal(contents);
    EXPECT_EQ(message.find('\n'), std::string::npos);
    if (message.empty()) {
      EXPECT_TRUE(std::ranges::all_of(read(contents), [](double value) { return std::isfinite(value); }));
    }
  }
}

}  // namespace
}  // namespace fairspeed::test
