// The header of a NumPy file: a magic string, a version, a length, then a Python dictionary of three keys.
// xtensor's reader is not used, since it allocates whatever a header promises and refuses big-endian data.
#include "workloads/readers/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <fstream>
#include <optional>

#include "common/core/error.hpp"
#include "common/core/text.hpp"

namespace fairspeed {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
/// NumPy's own default limit is 10000 bytes; only structured types come near either.
constexpr Index kMaxHeaderBytes = 1 << 16;
constexpr double kMaxDataBytes = 0x1p62;
constexpr auto npos = std::string_view::npos;

std::string read_up_to(std::istream& file, Index bytes) {
  std::string text(bytes, '\0');
  file.read(text.data(), bytes);
  text.resize(file.gcount());
  return text;
}

std::string_view why_not_npy(std::string_view start) {
  if (start.empty()) return "the file is empty";
  if (start.starts_with("\x80")) return "a pickle, not a .npy file; save the array with numpy.save";
  if (kMagic.starts_with(start)) return "truncated: it ends inside its header";
  return "not a .npy file; read text with numpy.loadtxt, and save the array with numpy.save";
}

/// The rest of the dictionary from the value of `key` on; empty if there is no such key.
std::string_view value_of(std::string_view header, std::string_view key) {
  for (const char quote : {'\'', '"'}) {
    const auto colon = header.find(':', header.find(fmt::format("{0}{1}{0}", quote, key)));
    if (colon != npos) return trim(header.substr(colon + 1));
  }
  return {};
}

std::optional<Index> parse_count(std::string_view text) {
  Index count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || end != text.end() || count < 0) return std::nullopt;
  return count;
}

std::optional<NpyFile::Kind> kind_of(std::string_view type) {
  using enum NpyFile::Kind;
  if (type == "b1") return boolean;
  if (type == "i1" || type == "i2" || type == "i4" || type == "i8") return signed_integer;
  if (type == "u1" || type == "u2" || type == "u4" || type == "u8") return unsigned_integer;
  if (type == "f2" || type == "f4" || type == "f8" || type == "f16") return real;
  if (type == "c8" || type == "c16" || type == "c32") return complex;
  return std::nullopt;
}

std::string_view describe_unsupported(std::string_view type) {
  if (type.starts_with('O')) return "pickled Python objects";
  if (type.starts_with('U') || type.starts_with('S')) return "strings";
  if (type.starts_with('M') || type.starts_with('m')) return "dates or durations";
  return "an unsupported type";
}

}  // namespace

NpyFile::NpyFile(std::filesystem::path path, const std::string& array)
    : path_(std::move(path)), source_(unpack(array)) {
  if (!array.empty() && source_.member() != array + ".npy") refuse(fmt::format("holds no array '{}'", array));
  const std::string header = read_header();
  parse_type(header);
  parse_layout(header);
  check_length();
}

Index NpyFile::elements() const {
  Index product = 1;
  for (const Index extent : shape_) product *= extent;
  return product;
}

Index NpyFile::list_length(std::string_view what) const {
  if (elements() == 0) refuse(fmt::format("holds no {}", what));
  if (std::ranges::count_if(shape_, [](Index extent) { return extent > 1; }) > 1) {
    refuse(fmt::format("holds a {}-D array, but {} must be 1-D; pick a column or use ravel()", shape_.size(),
                       what));
  }
  return elements();
}

void NpyFile::refuse(std::string_view cause) const {
  throw InputError(one_line(fmt::format("{}: {}", path_.string(), cause)));
}

UnpackedFile NpyFile::unpack(const std::string& array) const try {
  return {path_, {array + ".npy"}};
} catch (const InputError& cause) {
  refuse(cause.what());
}

std::string NpyFile::read_header() {
  std::ifstream file(source_.path(), std::ios::binary);
  if (!file) refuse(std::strerror(errno));
  if (const std::string magic = read_up_to(file, kMagic.size()); magic != kMagic) refuse(why_not_npy(magic));

  const auto next = [&](Index bytes) {
    std::string text = read_up_to(file, bytes);
    if (!file) refuse("truncated: it ends inside its header");
    return text;
  };
  const int version = static_cast<unsigned char>(next(2).front());
  if (version < 1 || version > 3) refuse(fmt::format(".npy version {} is unknown; 1 to 3 are read", version));

  Index length = 0;
  for (int shift = 0; shift < (version == 1 ? 16 : 32); shift += 8) {
    length |= Index{static_cast<unsigned char>(next(1).front())} << shift;
  }
  if (length > kMaxHeaderBytes) refuse(fmt::format("damaged header: it claims to be {} bytes long", length));
  std::string header = next(length);
  data_offset_ = file.tellg();
  return header;
}

void NpyFile::parse_type(std::string_view header) {
  const std::string_view value = value_of(header, "descr");
  if (value.starts_with('[')) refuse("holds a structured array; save one numeric field of it");
  const bool quoted = value.starts_with('\'') || value.starts_with('"');
  const auto end = quoted ? value.find(value.front(), 1) : npos;
  if (end == npos) refuse("damaged header: it names no element type");

  std::string_view type = value.substr(1, end - 1);
  swap_bytes_ = type.starts_with(std::endian::native == std::endian::little ? '>' : '<');
  if (type.find_first_of("<>|=") == 0) type.remove_prefix(1);
  const auto kind = kind_of(type);
  if (!kind) {
    refuse(
        fmt::format("holds {} (dtype {:.20}); convert it with astype to integers or floats of up to 64 bits",
                    describe_unsupported(type), type));
  }
  kind_ = *kind;
  element_bytes_ = static_cast<int>(parse_count(type.substr(1)).value_or(0));
}

void NpyFile::parse_layout(std::string_view header) {
  const std::string_view order = value_of(header, "fortran_order");
  column_major_ = order.starts_with("True");
  if (!column_major_ && !order.starts_with("False")) refuse("damaged header: it names no storage order");

  const std::string_view value = value_of(header, "shape");
  const auto end = value.find(')');
  if (!value.starts_with('(') || end == npos) refuse("damaged header: it names no shape");
  std::vector<std::string_view> extents = split(value.substr(1, end - 1), ',');
  if (extents.back().empty()) extents.pop_back();
  for (std::string_view text : extents) {
    if (text.ends_with('L')) text.remove_suffix(1);  // Python 2's long integers.
    const auto extent = parse_count(text);
    if (!extent) refuse(fmt::format("damaged header: '{:.30}' is not the length of an axis", text));
    shape_.push_back(*extent);
  }
}

void NpyFile::check_length() const {
  double bound = element_bytes_;
  for (const Index extent : shape_) bound *= static_cast<double>(std::max<Index>(extent, 1));
  if (bound > kMaxDataBytes) refuse("damaged header: its shape is larger than any file");

  const Index promised = elements() * element_bytes_;
  const Index present = source_.bytes() - data_offset_;
  if (present < promised) {
    refuse(fmt::format("truncated: its header promises {} values in {} bytes, but {} bytes follow",
                       elements(), promised, present));
  }
  if (present > promised) {
    refuse(fmt::format("{} bytes follow the array; save one array to a file, and copy it as binary data",
                       present - promised));
  }
}

}  // namespace fairspeed
