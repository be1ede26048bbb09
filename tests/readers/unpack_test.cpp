#include "common/core/unpack.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <gmock/gmock.h>

#include <random>

#include "common/core/error.hpp"
#include "tests/support/temporary_directory.hpp"
#include "workloads/readers/image.hpp"
#include "workloads/readers/matrix_market.hpp"
#include "workloads/readers/npy.hpp"
#include "workloads/readers/nrrd.hpp"
#include "workloads/readers/obj.hpp"

namespace fairspeed::unpack_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Members = std::vector<std::pair<std::string, std::string>>;

struct Packing {
  int format;
  int filter;
};
constexpr Packing kGz{ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_GZIP};
constexpr Packing kTarGz{ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_GZIP};
constexpr Packing kZip{ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE};
constexpr Packing kTar{ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_NONE};
constexpr std::array kPackings{kGz,
                               kTarGz,
                               kZip,
                               kTar,
                               Packing{ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_BZIP2},
                               Packing{ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_XZ},
                               Packing{ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_ZSTD}};

std::string pack(Packing packing, const Members& members) {
  std::string bytes(1 << 22, '\0');
  std::size_t used = 0;
  archive* writer = archive_write_new();
  archive_write_set_format(writer, packing.format);
  archive_write_add_filter(writer, packing.filter);
  archive_write_set_bytes_in_last_block(writer, 1);
  archive_write_open_memory(writer, bytes.data(), bytes.size(), &used);
  for (const auto& [name, contents] : members) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_filetype(entry, name.ends_with('/') ? AE_IFDIR : AE_IFREG);
    archive_entry_set_size(entry, std::ssize(contents));
    archive_write_header(writer, entry);
    archive_write_data(writer, contents.data(), contents.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return bytes.substr(0, used);
}

class Unpack : public testing::Test {
 protected:
  std::filesystem::path file(Packing packing, const Members& members) const {
    return folder_.write("packed", pack(packing, members));
  }

  /// The bytes, or the message after "refused: ".
  std::string outcome(const std::string& bytes) const try {
    return read_unpacked(folder_.write("packed", bytes), {".mtx"}, 1);
  } catch (const InputError& error) {
    return std::string("refused: ") + error.what();
  }

  test::TemporaryDirectory folder_;
};

TEST_F(Unpack, EveryReaderTakesEveryPacking) {
  const std::string keys = "{'descr': '|u1', 'fortran_order': False, 'shape': (2,)}";
  for (const Packing packing : kPackings) {
    const auto one = [&](const char* name, const std::string& contents) {
      return file(packing, {{name, contents}});
    };
    EXPECT_THAT(
        read_matrix_market(one("a.mtx", "%%MatrixMarket matrix array real general\n1 1\n7\n")).entries,
        ElementsAre(SparseMatrix::Entry{0, 0, 7}));
    EXPECT_THAT(read_obj_vertices(one("a.obj", "v 1 2 3")), ElementsAre(ElementsAre(1, 2, 3)));

    std::vector<double> values(2);
    NpyFile(one("arr_0.npy",
                std::string("\x93NUMPY\1\0", 8) + static_cast<char>(keys.size()) + '\0' + keys + "ab"))
        .read(std::span(values));
    EXPECT_THAT(values, ElementsAre('a', 'b'));
    NrrdFile(one("a.nrrd", "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2 1 1\nencoding: raw\n\ncd"))
        .read(values);
    EXPECT_THAT(values, ElementsAre('c', 'd'));

    std::vector<float> pixels(2);
    ImageFile(one("a.pgm", "P2 2 1 4 1 4")).read_grey(pixels);
    EXPECT_THAT(pixels, ElementsAre(0.25, 1));
  }
}

TEST_F(Unpack, APlainFileIsUsedInPlace) {
  const auto path = folder_.write("a.mtx.gz", std::string(2 << 20, 'x'));
  EXPECT_EQ(UnpackedFile(path, {".mtx"}, 1).path(), path);
}

TEST_F(Unpack, TakesTheOneFileThatFitsInAnyOrder) {
  for (Members members : {
           Members{{"web/", ""}, {"web/web_b.mtx", "b"}, {"web/web_x.mtx", "x"}, {"web/web.mtx", "this"}},
           Members{{"README", "a longer text"}, {"A.MTX", "this"}, {"__MACOSX/._A.MTX", "fork"}},
           Members{{"data/", ""}, {"data/matrix", "this"}, {"data/.DS_Store", "icons"}},
       }) {
    std::ranges::sort(members);
    do {
      for (const Packing packing : {kTarGz, kZip}) {
        EXPECT_EQ(outcome(pack(packing, members)), "this");
        EXPECT_EQ(UnpackedFile(file(packing, members), {".mtx"}).bytes(), 4);
      }
    } while (std::ranges::next_permutation(members).found);
  }
}

TEST_F(Unpack, NamesTheFilesThatItCannotChooseBetween) {
  EXPECT_THAT(outcome(pack(kZip, {{"a.mtx", "1"}, {"notes", "2"}, {"b.mtx", "3"}})),
              HasSubstr("2 files (a.mtx, b.mtx), but only one is read"));
  EXPECT_THAT(outcome(pack(kTar, {{"a.txt", "1"}, {"b.txt", "2"}})), HasSubstr("none ends in .mtx"));
  EXPECT_THAT(outcome(pack(kTar, {{"empty/", ""}})), HasSubstr("no file in it"));
}

TEST_F(Unpack, NeverTakesAnArchivedHeadersDataFromOutside) {
  folder_.write("a.raw", "x");
  const auto path = file(
      kZip,
      {{"a.nhdr", "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 1 1 1\nencoding: raw\ndata file: a.raw\n"},
       {"a.raw", "y"}});
  EXPECT_THAT([&] { NrrdFile{path}; }, testing::ThrowsMessage<InputError>(HasSubstr("unpack the archive")));
}

TEST_F(Unpack, StopsAtItsLimits) {
  const std::string most(1 << 20, 'x');
  for (const Packing packing : {kGz, kZip}) {
    EXPECT_EQ(outcome(pack(packing, {{"a", most}})).size(), most.size());
    EXPECT_EQ(outcome(pack(packing, {{"a", most + 'x'}})),
              "refused: unpacks to a size past the limit of 1 MiB");
  }
  EXPECT_THAT(outcome(pack(kTarGz, {{"unused", most}, {"a.mtx", "1"}})), HasSubstr("limit of 1 MiB"));
  EXPECT_THAT(outcome(pack(kTarGz, Members(10'001, {"a", ""}))), HasSubstr("limit of 10000 files"));
}

TEST_F(Unpack, DamageNeverGivesOtherContents) {
  std::mt19937 random(1952);
  std::string text;
  while (text.size() < 2000) text += std::to_string(random()) + '\n';
  // A bare tar has no checksum of its files, and in zstd one is optional.
  for (const Packing packing : kPackings) {
    if (packing.filter == ARCHIVE_FILTER_ZSTD ||
        (packing.format == kTar.format && packing.filter == kTar.filter))
      continue;
    const std::string whole = pack(packing, {{"a.mtx", text}});
    for (int trial = 0; trial < 100; ++trial) {
      std::string damaged = whole;
      // Damage to the first bytes makes it a plain file.
      const std::size_t at = 16 + random() % (whole.size() - 16);
      if (trial % 2 == 0) damaged.resize(at);
      if (trial % 2 == 1) damaged[at] = static_cast<char>(damaged[at] ^ 1 << random() % 8);
      EXPECT_THAT(outcome(damaged), testing::AnyOf(text, testing::StartsWith("refused: ")))
          << packing.format << " " << packing.filter << " " << at;
    }
  }
}

}  // namespace
}  // namespace fairspeed::unpack_test
