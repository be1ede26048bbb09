// The values of a NRRD file: raw, packed with gzip, or as text.
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <memory>
#include <vector>

#include "common/core/error.hpp"
#include "common/core/function_ref.hpp"
#include "common/core/text.hpp"
#include "workloads/readers/nrrd.hpp"
#include "workloads/readers/real_number.hpp"

namespace fairspeed {
namespace {

constexpr Index kBlockElements = 1 << 14;
constexpr const char* kTooShort = "is cut short: it holds fewer values than its sizes promise";
constexpr const char* kTooLong = "holds more data than its sizes and type promise";

/// Fills as much of the span as the data allows, and returns how much that is.
using Source = FunctionRef<Index(std::span<char>)>;

double decode(const NrrdHeader& header, const char* bytes) {
  const int size = header.element_bytes;
  std::uint64_t bits = 0;
  for (int i = 0; i < size; ++i) {
    bits = bits << 8 | static_cast<unsigned char>(bytes[header.big_endian ? i : size - 1 - i]);
  }
  if (header.kind == NrrdHeader::Kind::unsigned_integer) return static_cast<double>(bits);
  if (header.kind == NrrdHeader::Kind::real) {
    return size == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
  }
  const int spare = 64 - 8 * size;
  return static_cast<double>(static_cast<std::int64_t>(bits << spare) >> spare);
}

void read_binary(const NrrdHeader& header, Source source, std::span<double> values) {
  std::vector<char> block(kBlockElements * header.element_bytes);
  for (Index done = 0; done < std::ssize(values); done += kBlockElements) {
    const Index count = std::min(kBlockElements, std::ssize(values) - done);
    const Index bytes = count * header.element_bytes;
    if (source(std::span(block).first(bytes)) != bytes) throw InputError(kTooShort);
    for (Index i = 0; i < count; ++i) values[done + i] = decode(header, &block[i * header.element_bytes]);
  }
  // More than a line's end means that the header is wrong. Reading on also checks gzip's checksum.
  const std::string_view rest(block.data(), source(block));
  if (!rest.empty() && rest != "\n" && rest != "\r\n") throw InputError(kTooLong);
}

void read_gzip(const NrrdHeader& header, std::span<double> values) {
  const int descriptor = open(header.data_file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw InputError(std::strerror(errno));
  lseek(descriptor, header.data_offset, SEEK_SET);
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzdopen(descriptor, "rb"), gzclose);
  if (!file) throw std::bad_alloc();
  if (gzdirect(file.get()) != 0) throw InputError("its encoding is gzip, but its data is not");
  const auto unpack = [&](std::span<char> bytes) -> Index {
    const int count = gzread(file.get(), bytes.data(), bytes.size());
    int status = Z_OK;
    gzerror(file.get(), &status);
    if (status == Z_BUF_ERROR) throw InputError("is cut short: its gzip data does not end");
    if (count < 0 || status != Z_OK) throw InputError("its gzip data is damaged");
    return count;
  };
  Index skip = header.unpacked_skip;
  if (skip < 0) {
    skip = -header.elements() * header.element_bytes;
    std::vector<char> block(kBlockElements);
    while (const Index count = unpack(block)) skip += count;
    if (skip < 0) throw InputError(kTooShort);
    gzrewind(file.get());
  }
  gzseek(file.get(), skip, SEEK_CUR);
  read_binary(header, unpack, values);
}

void read_text(std::istream& file, std::span<double> values) {
  constexpr int kLongestWord = 1 << 20;
  std::size_t done = 0;
  for (std::string word; file >> std::setw(kLongestWord) >> word;) {
    if (std::ssize(word) == kLongestWord) throw InputError("its text has too long a word to be a number");
    for (std::string_view number : split(word, ',')) {
      if (number.empty()) continue;
      if (done == values.size()) throw InputError(kTooLong);
      const std::optional<double> value = parse_real(number);
      if (!value)
        throw InputError(fmt::format("value {} ('{}') is not a number", done, number.substr(0, 30)));
      values[done++] = *value;
    }
  }
  if (done < values.size()) throw InputError(kTooShort);
}

}  // namespace

void NrrdFile::read(std::span<double> values) const try {
  if (std::ssize(values) != header_.elements()) throw InputError("changed while it was being read");
  std::ifstream file(header_.data_file, std::ios::binary);
  file.seekg(header_.data_offset);
  const auto copy = [&](std::span<char> bytes) -> Index {
    return file.read(bytes.data(), std::ssize(bytes)).gcount();
  };
  switch (header_.encoding) {
    case NrrdHeader::Encoding::raw:
      read_binary(header_, copy, values);
      break;
    case NrrdHeader::Encoding::gzip:
      read_gzip(header_, values);
      break;
    case NrrdHeader::Encoding::text:
      read_text(file, values);
      break;
  }
  const auto odd = std::ranges::find_if(values, [](double value) { return !std::isfinite(value); });
  if (odd != values.end()) {
    throw InputError(
        fmt::format("value {} is {}; replace NaN and infinity with numbers", odd - values.begin(), *odd));
  }
} catch (const InputError& cause) {
  throw InputError(one_line(fmt::format("{}: {}", path_.string(), cause.what())));
}

}  // namespace fairspeed
