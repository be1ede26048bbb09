#include "workloads/readers/npy.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "common/core/error.hpp"
#include "common/data/npy_writer.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fairspeed {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Complex = std::complex<float>;

template <class T>
std::string bytes_of(const std::vector<T>& values, bool big_endian = false) {
  std::string bytes(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
  for (auto at = bytes.begin(); big_endian && at != bytes.end(); at += sizeof(T))
    std::reverse(at, at + sizeof(T));
  return bytes;
}

std::string with_header(const std::string& header, char version = 1) {
  return std::string("\x93NUMPY") + version + '\0' + static_cast<char>(header.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + header;
}

std::string npy(const std::string& type, const std::string& shape, bool fortran = false, char version = 1) {
  return with_header(fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}  \n", type,
                                 fortran ? "True" : "False", shape),
                     version);
}

template <class T>
std::string scalar(const std::string& type, T value) {
  return npy(type, "") + bytes_of<T>({value});
}

template <class T>
std::vector<T> values_of(const std::string& contents, Rounding rounding = Rounding::exact) {
  const test::TemporaryDirectory folder;
  const NpyFile file(folder.write("array.npy", contents));
  std::vector<T> values(file.elements());
  file.read(std::span(values), rounding);
  return values;
}

template <class T = double>
void expect_refused(const std::string& contents, const std::string& cause,
                    Rounding rounding = Rounding::exact) {
  EXPECT_THAT([&] { values_of<T>(contents, rounding); },
              ThrowsMessage<InputError>(testing::AllOf(HasSubstr("array.npy: "), HasSubstr(cause))));
}

template <class Stored>
void expect_every_layout_reads(char kind) {
  std::mt19937 random(sizeof(Stored) + kind);
  for (int layout = 0; layout < 12; ++layout) {
    const bool fortran = layout % 2 == 1;
    const bool big_endian = layout / 2 % 2 == 1;
    const std::size_t a = 1 + random() % 9, b = 1 + random() % 40, c = 1 + random() % 60;
    std::vector<Stored> stored(a * b * c);
    std::vector<double> expected;
    for (std::size_t at = 0; at < stored.size(); ++at) {
      const std::size_t i = at / (b * c), j = at / c % b, k = at % c;
      const auto value =
          static_cast<Stored>(static_cast<std::int64_t>(random()) - (kind == 'u' ? 0 : 1LL << 31));
      stored[fortran ? i + a * (j + b * k) : at] = value;
      expected.push_back(static_cast<double>(value));
    }
    const std::string type = fmt::format("{}{}{}", big_endian ? '>' : '<', kind, sizeof(Stored));
    const std::string header =
        npy(type, fmt::format("{}, {}, {}", a, b, c), fortran, static_cast<char>(1 + layout / 4));
    EXPECT_EQ(values_of<double>(header + bytes_of(stored, big_endian)), expected) << header;
  }
}

TEST(Npy, ReadsEveryVersionOrderAndWidth) {
  expect_every_layout_reads<std::int8_t>('i');
  expect_every_layout_reads<std::int16_t>('i');
  expect_every_layout_reads<std::int32_t>('i');
  expect_every_layout_reads<std::int64_t>('i');
  expect_every_layout_reads<std::uint8_t>('u');
  expect_every_layout_reads<std::uint16_t>('u');
  expect_every_layout_reads<std::uint32_t>('u');
  expect_every_layout_reads<std::uint64_t>('u');
  expect_every_layout_reads<float>('f');
  expect_every_layout_reads<double>('f');
  expect_every_layout_reads<long double>('f');
}

TEST(Npy, ReadsBooleansHalvesAndComplexNumbers) {
  EXPECT_THAT(values_of<std::uint32_t>(npy("|b1", "2,") + bytes_of<char>({1, 0})), ElementsAre(1, 0));
  EXPECT_THAT(values_of<float>(npy("<f2", "3,") + bytes_of<std::uint16_t>({0xc100, 0x0001, 0x7bff})),
              ElementsAre(-2.5F, 0x1p-24F, 65504.0F));
  EXPECT_THAT(values_of<Complex>(npy(">c16", "1,") + bytes_of<double>({1, -2}, true)),
              ElementsAre(Complex(1, -2)));
  EXPECT_THAT(values_of<Complex>(scalar("<c32", std::complex(4.0L, 0.5L))), ElementsAre(Complex(4, 0.5)));
  EXPECT_THAT(values_of<Complex>(scalar("<f4", 3.0F)), ElementsAre(Complex(3, 0)));
}

TEST(Npy, ReadsEmptyArraysAndOtherWritersHeaders) {
  EXPECT_THAT(values_of<float>(npy("<f4", "0, 3")), ElementsAre());
  EXPECT_THAT(values_of<float>(with_header(R"({"shape":(1L,1L),"fortran_order":False,"descr":"u1"})") + "A"),
              ElementsAre(65));
}

TEST(Npy, RoundsOnlyWhenAllowed) {
  expect_refused<float>(scalar("<f8", 0.1), "astype(numpy.float32)");
  expect_refused<Complex>(scalar("<c16", std::complex(1.0, 0.1)), "astype(numpy.complex64)");
  expect_refused<double>(scalar("<i8", (1LL << 53) + 1), "9007199254740993");
  EXPECT_THAT(values_of<float>(scalar("<f8", 0.1), Rounding::allowed), ElementsAre(0.1F));
}

TEST(Npy, NeverAcceptsValuesThatTheTypeCannotApproach) {
  constexpr Rounding kAllowed = Rounding::allowed;
  expect_refused<float>(scalar("<f8", 1e39), "range of float32", kAllowed);
  expect_refused<float>(scalar("<f4", NAN), "not finite", kAllowed);
  expect_refused<float>(scalar<std::uint16_t>("<f2", 0xfc00), "not finite", kAllowed);
  expect_refused<Complex>(scalar("<c8", Complex(0, INFINITY)), "not finite", kAllowed);
  expect_refused<float>(scalar("<c8", Complex(1, 2)), "(1+2j) is complex", kAllowed);
  expect_refused<std::uint32_t>(scalar("<i4", -1), "range of uint32", kAllowed);
  expect_refused<std::uint32_t>(scalar("<i8", 1LL << 32), "range of uint32", kAllowed);
  expect_refused<double>(scalar("<f16", 0x1p2000L), "range of float64", kAllowed);
}

TEST(Npy, AdvisesNoCastForKeysThatAreNotIntegers) {
  for (const float key : {1.5F, -0.25F}) {
    EXPECT_THAT(
        [&] { values_of<std::uint32_t>(scalar("<f4", key), Rounding::allowed); },
        ThrowsMessage<InputError>(testing::AllOf(HasSubstr("whole"), testing::Not(HasSubstr("astype")))));
  }
}

TEST(Npy, ReadsIntegersOf64BitsExactly) {
  EXPECT_THAT(values_of<std::uint64_t>(scalar("<u8", ~0ULL)), ElementsAre(~0ULL));
  EXPECT_THAT(values_of<std::int64_t>(scalar("<i8", -(1LL << 62) - 1)), ElementsAre(-(1LL << 62) - 1));
  expect_refused<std::int64_t>(scalar("<u8", 1ULL << 63), "range of int64");
}

TEST(Npy, KeepsNanAndInfinityOnRequest) {
  const test::TemporaryDirectory folder;
  const NpyFile file(folder.write("odd.npy", npy("<f4", "2,") + bytes_of<float>({-INFINITY, NAN})));
  std::vector<double> values(2);
  file.read(std::span(values), Rounding::exact, NonFinite::kept);
  EXPECT_THAT(values, ElementsAre(-INFINITY, testing::IsNan()));
  EXPECT_TRUE(file.holds_nan());
  EXPECT_FALSE(NpyFile(folder.write("large.npy", scalar("<f4", INFINITY))).holds_nan());
}

TEST(Npy, NamesTheCauseForOtherFiles) {
  expect_refused("", "empty");
  expect_refused("\x80\x04 and so on", "pickle");
  expect_refused("1,2,3\n4,5,6\n", "loadtxt");
  expect_refused(npy("|O", "1,"), "objects");
  expect_refused(npy("<U3", "1,"), "strings");
  expect_refused(npy("|V8", "1,"), "dtype V8");
  expect_refused(with_header("{'descr': [('x', '<f4')], 'fortran_order': False, 'shape': (1,)}"),
                 "structured");
  expect_refused(npy("<f4", "1,", false, 4), "version 4");
  expect_refused(npy("<f4", "-1,"), "damaged");
  expect_refused(npy("<f4", "1000000000000,"), "promises 1000000000000 values");
  expect_refused(npy("<f4", "4294967296, 4294967296"), "larger than any file");
  expect_refused(scalar("<f4", 1.0F) + scalar("<f4", 2.0F), "one array");
}

TEST(Npy, DamageGivesAnInputErrorOrTheSameValues) {
  const std::string header = npy("|u1", "2, 3");
  const std::string whole = header + std::string(6, '\1');
  for (std::size_t size = 1; size < whole.size(); ++size) expect_refused(whole.substr(0, size), "truncated");

  std::mt19937 random(1);
  for (int trial = 0; trial < 500; ++trial) {
    std::string damaged = whole;
    damaged[random() % header.size()] = static_cast<char>(random());
    try {
      EXPECT_EQ(values_of<double>(damaged), std::vector<double>(6, 1)) << damaged;
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), testing::Not(HasSubstr("\n")));
    }
  }
}

TEST(NpyWriter, WritesAnAlignedFileThatReadsBack) {
  const test::TemporaryDirectory folder;
  std::vector<std::int32_t> values{9, 1, -2, 3, 4, 5, 6};
  const View view{.handle = values.data(), .offset = 4, .dtype = DType::i32, .shape = {2, 3}};
  write_npy(folder / "out.npy", view);
  EXPECT_EQ((std::filesystem::file_size(folder / "out.npy") - view.bytes()) % 64, 0U);

  const NpyFile file(folder / "out.npy");
  EXPECT_THAT(file.shape(), ElementsAre(2, 3));
  std::vector<double> found(6);
  file.read(std::span(found));
  EXPECT_THAT(found, ElementsAre(1, -2, 3, 4, 5, 6));
  EXPECT_THROW(write_npy(folder / "out.npy" / "below.npy", view), InputError);
}

}  // namespace
}  // namespace fairspeed
