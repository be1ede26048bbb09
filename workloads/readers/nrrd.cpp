// The header of a NRRD file: a magic line, lines of "field: value", and a blank line before any data.
#include "workloads/readers/nrrd.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>
#include <limits>
#include <map>
#include <tuple>
#include <vector>

#include "common/core/error.hpp"
#include "common/core/text.hpp"

namespace fairspeed {
namespace {

using enum NrrdHeader::Kind;
using enum NrrdHeader::Encoding;

constexpr Index kLongestHeader = 1 << 20;
/// Deflate packs no better than this.
constexpr double kBestPacking = 1032;

/// Every field of the format, as `plain` spells it.
constexpr std::string_view kFields =
    "axismaxs axismins blocksize byteskip centerings centers content datafile dimension encoding endian "
    "kinds "
    "labels lineskip max measurementframe min number oldmax oldmin sampleunits sizes space spacedimension "
    "spacedirections spaceorigin spaceunits spacings thicknesses type units";

/// In lower case and without spaces, since the format allows "data file" and "datafile" alike.
std::string plain(std::string_view text) {
  std::string letters;
  for (const unsigned char c : text) {
    if (std::isspace(c) == 0) letters += static_cast<char>(std::tolower(c));
  }
  return letters;
}

Index size_of_file(const std::filesystem::path& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error))
    throw InputError(error ? error.message() : "not a regular file");
  if (!std::ifstream(path)) throw InputError(std::strerror(errno));
  return static_cast<Index>(std::filesystem::file_size(path));
}

class Fields {
 public:
  explicit Fields(const std::filesystem::path& path) {
    std::string text(std::min(size_of_file(path), kLongestHeader), '\0');
    std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text));
    if (text.empty()) throw InputError("is empty");
    if (text.starts_with("\xef\xbb\xbf")) length_ = 3;
    if (!plain(text.substr(length_, 7)).starts_with("nrrd000")) {
      throw InputError("is not a NRRD file; save the volume as .nrrd or .npy");
    }
    if (const std::size_t cr = text.find('\r'); cr < text.find('\n') - 1 && cr + 1 < text.size()) {
      throw InputError("its header's lines end in CR alone; NRRD needs LF or CRLF");
    }
    for (int number = 1; length_ < text.size(); ++number) {
      const std::size_t end = std::min(text.find('\n', length_), text.size() - 1) + 1;
      const std::string_view line = trim(std::string_view(text).substr(length_, end - length_));
      length_ = end;
      // Only attached data starts at a blank line, so a header that lacks its fields so far goes on.
      if (line.empty() && has("encoding") && has("sizes") && has("type")) return;
      if (number > 1 && !line.empty() && !line.starts_with('#')) add(line, number);
      if (optional("data file").starts_with("LIST")) return;
    }
    if (std::ssize(text) == kLongestHeader) throw InputError("damaged header: it does not end");
  }

  Index length() const { return static_cast<Index>(length_); }
  bool has(std::string_view name) const { return values_.contains(plain(name)); }
  std::string_view optional(std::string_view name, std::string_view otherwise = {}) const {
    return has(name) ? values_.at(plain(name)) : otherwise;
  }
  std::string_view required(std::string_view name) const {
    if (!has(name)) throw InputError(fmt::format("its header has no '{}' field", name));
    return optional(name);
  }

 private:
  /// To pass over a misspelt field would change the volume.
  [[noreturn]] static void refuse_field(std::string_view name, int number) {
    const bool singular = std::ranges::count(split(kFields, ' '), plain(name) + 's') > 0;
    throw InputError(fmt::format("line {}: '{}' is not a field of NRRD; {}", number, name.substr(0, 30),
                                 singular ? fmt::format("did you mean '{}s'?", name)
                                          : "correct it, or write a key of your own as 'key:=value'"));
  }

  void add(std::string_view line, int number) {
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos) {
      throw InputError(
          fmt::format("damaged header: line {} is not 'field: value'; it needs type, dimension, sizes and "
                      "encoding, then a blank line",
                      number));
    }
    if (line.substr(colon).starts_with(":=")) return;  // A user's own key.
    if (std::ranges::count(split(kFields, ' '), plain(line.substr(0, colon))) == 0) {
      if (line.find(":=") != std::string_view::npos) return;  // The same, with a colon in it.
      refuse_field(trim(line.substr(0, colon)), number);
    }
    const std::string_view value = trim(line.substr(colon + 1));
    if (values_.emplace(plain(line.substr(0, colon)), value).first->second != value) {
      throw InputError(fmt::format("damaged header: line {} contradicts an earlier line", number));
    }
  }

  std::map<std::string, std::string> values_;
  std::size_t length_ = 0;
};

/// The numbers in a field, which may be grouped as "(1,0,0) (0,1,0)".
template <class T>
std::vector<T> numbers(std::string_view name, std::string_view value) {
  constexpr std::string_view kBetween = " \t(),";
  std::vector<T> found;
  for (std::size_t at = value.find_first_not_of(kBetween); at < value.size();
       at = value.find_first_not_of(kBetween, at)) {
    std::string_view word = value.substr(at, value.find_first_of(kBetween, at) - at);
    at += word.size();
    if (word.starts_with('+')) word.remove_prefix(1);
    const auto [end, error] = std::from_chars(word.begin(), word.end(), found.emplace_back());
    if (error != std::errc() || end != word.end()) {
      throw InputError(
          fmt::format("damaged header: '{}' is not a number for '{}'", word.substr(0, 30), name));
    }
  }
  return found;
}

Index count(const Fields& fields, std::string_view name, Index least) {
  const auto found = numbers<Index>(name, fields.optional(name, "0"));
  if (found.size() != 1 || found[0] < least) {
    throw InputError(fmt::format("damaged header: '{}' must be one number, at least {}", name, least));
  }
  return found[0];
}

/// What a field says of each axis: a word, or a group in brackets or quotes. All empty if it is absent.
std::vector<std::string> per_axis(const Fields& fields, std::string_view name, std::size_t axes) {
  if (!fields.has(name)) return std::vector<std::string>(axes);
  std::vector<std::string> entries;
  for (std::string_view rest = fields.required(name); !rest.empty();) {
    const bool grouped = rest[0] == '(' || rest[0] == '"';
    const std::size_t end = rest.find_first_of(!grouped ? " \t," : rest[0] == '(' ? ")" : "\"", 1);
    entries.emplace_back(rest.substr(grouped ? 1 : 0, end - (grouped ? 1 : 0)));
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t,", std::min(end, rest.size()) + 1), rest.size()));
  }
  if (entries.size() != axes) {
    throw InputError(fmt::format("damaged header: '{}' must describe {} axes", name, axes));
  }
  return entries;
}

struct Axis {
  Index size;
  std::string kind;
  std::string unit;
  bool in_space;   ///< False if it has no direction.
  double spacing;  ///< NaN is the format's word for unknown.
};

/// The length of a vector or a number; NaN if there is none.
double length_of(std::string_view name, std::string_view entry) {
  if (entry.empty() || plain(entry) == "none") return NAN;
  double length = 0;
  for (const double part : numbers<double>(name, entry)) length = std::hypot(length, part);
  if (length == 0 || std::isinf(length)) {
    throw InputError(fmt::format("damaged header: '{}' gives an axis a spacing of {}", name, length));
  }
  return length;
}

/// Older files give the two ends of each axis in place of its spacing.
void space_by_ends(const Fields& fields, std::vector<Axis>& axes) {
  if (!fields.has("axis mins") || !fields.has("axis maxs")) return;
  const auto lows = numbers<double>("axis mins", fields.required("axis mins"));
  const auto highs = numbers<double>("axis maxs", fields.required("axis maxs"));
  if (lows.size() != axes.size() || highs.size() != axes.size()) {
    throw InputError(
        fmt::format("damaged header: 'axis mins' and 'axis maxs' must describe {} axes", axes.size()));
  }
  const auto centers = per_axis(fields, fields.has("centers") ? "centers" : "centerings", axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Index steps = axes[i].size - (plain(centers[i]) == "node" ? 1 : 0);
    if (steps == 0 || !std::isnan(axes[i].spacing)) continue;
    const double spacing = std::abs(highs[i] - lows[i]) / static_cast<double>(steps);
    if (std::isnormal(spacing)) axes[i].spacing = spacing;
  }
}

std::vector<Axis> read_axes(const Fields& fields) {
  fields.required("dimension");
  const Index dimension = count(fields, "dimension", 1);
  if (dimension < 3) throw InputError(fmt::format("is {}-D, but a volume is 3-D", dimension));
  const auto sizes = numbers<Index>("sizes", fields.required("sizes"));
  if (std::ssize(sizes) != dimension || std::ranges::min(sizes) < 1) {
    throw InputError(fmt::format("damaged header: 'sizes' must be {} positive numbers", dimension));
  }
  const char* name = fields.has("space directions") ? "space directions" : "spacings";
  const auto steps = per_axis(fields, name, sizes.size());
  const auto kinds = per_axis(fields, "kinds", sizes.size());
  const auto units = per_axis(fields, "units", sizes.size());
  std::vector<Axis> axes;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    axes.push_back(
        {sizes[i], plain(kinds[i]), units[i], plain(steps[i]) != "none", length_of(name, steps[i])});
  }
  space_by_ends(fields, axes);
  return axes;
}

/// Drops further axes of size 1, such as one channel or one time step. Those that look least like space go
/// first.
void keep_three(std::vector<Axis>& axes) {
  constexpr std::size_t kMostAxes = 16;  // As in Teem, which defines the format.
  const std::size_t dimension = axes.size();
  const auto claim = [](const Axis& axis) {
    return std::tuple(axis.size > 1, axis.in_space, axis.kind == "domain" || axis.kind == "space",
                      !std::isnan(axis.spacing));
  };
  while (axes.size() > 3) {
    const auto spare = std::ranges::min_element(axes, {}, claim);
    if (spare->size > 1 || dimension > kMostAxes) {
      throw InputError(fmt::format("is {}-D, but a volume is 3-D, with one value in each voxel", dimension));
    }
    axes.erase(spare);
  }
}

void parse_axes(const Fields& fields, NrrdHeader& header) {
  std::vector<Axis> axes = read_axes(fields);
  keep_three(axes);
  for (std::size_t i = 0; i < 3; ++i) {
    const Axis& axis = axes[i];
    for (const char* kind : {"color", "vector", "complex", "matrix"}) {
      if (axis.kind.find(kind) != std::string::npos) {
        throw InputError(fmt::format("has a {} axis, but a volume has three axes in space", kind));
      }
    }
    if (!axis.in_space)
      throw InputError("has an axis with no direction, but a volume has three axes in space");
    const std::string& next_unit = axes[(i + 1) % 3].unit;
    if (!axis.unit.empty() && !next_unit.empty() && axis.unit != next_unit) {
      throw InputError(fmt::format("its axes are in '{}' and in '{}'; give all spacings in one unit",
                                   axis.unit.substr(0, 30), next_unit.substr(0, 30)));
    }
    header.sizes[i] = axis.size;
    if (!std::isnan(axis.spacing)) header.spacing[i] = axis.spacing;
  }
}

void parse_type(const Fields& fields, NrrdHeader& header) {
  struct Type {
    NrrdHeader::Kind kind;
    int bytes;
    std::string_view names;
  };
  constexpr std::array<Type, 10> kTypes{{
      {signed_integer, 1, "signedchar int8 int8_t"},
      {unsigned_integer, 1, "uchar unsignedchar uint8 uint8_t"},
      {signed_integer, 2, "short shortint signedshort signedshortint int16 int16_t"},
      {unsigned_integer, 2, "ushort unsignedshort unsignedshortint uint16 uint16_t"},
      {signed_integer, 4, "int signedint int32 int32_t"},
      {unsigned_integer, 4, "uint unsignedint uint32 uint32_t"},
      {signed_integer, 8, "longlong longlongint signedlonglong signedlonglongint int64 int64_t"},
      {unsigned_integer, 8, "ulonglong unsignedlonglong unsignedlonglongint uint64 uint64_t"},
      {real, 4, "float float32"},
      {real, 8, "double float64"},
  }};
  const std::string name = plain(fields.required("type"));
  for (const Type& type : kTypes) {
    if (std::ranges::count(split(type.names, ' '), name) == 0) continue;
    header.kind = type.kind;
    header.element_bytes = type.bytes;
    return;
  }
  throw InputError(
      fmt::format("its type '{}' is not a type of number", fields.required("type").substr(0, 30)));
}

void parse_encoding(const Fields& fields, NrrdHeader& header) {
  const std::string name = plain(fields.required("encoding"));
  if (name == "gzip" || name == "gz") {
    header.encoding = gzip;
  } else if (name == "ascii" || name == "text" || name == "txt") {
    header.encoding = text;
  } else if (name != "raw") {
    throw InputError(
        fmt::format("its encoding '{}' is not read; save it as raw, gzip or text", name.substr(0, 30)));
  }
  if (header.element_bytes == 1 || header.encoding == text) return;
  const std::string order = plain(fields.required("endian"));
  if (order != "little" && order != "big") throw InputError("damaged header: 'endian' must be little or big");
  header.big_endian = order == "big";
}

/// Sets `data_file` and `data_offset`, and returns how many bytes the file has from there on.
Index find_data(const std::filesystem::path& path, const UnpackedFile& source, const Fields& fields,
                NrrdHeader& header) {
  const std::string_view name = fields.optional("data file");
  if (name.starts_with("LIST") ||
      (name.find('%') != std::string_view::npos && split(name, ' ').size() >= 4)) {
    throw InputError("its data is spread over several files; save it as one");
  }
  if (!name.empty() && !source.member().empty()) {
    throw InputError("its header and its data are two files; unpack the archive first");
  }
  header.data_file = name.empty() ? source.path() : path.parent_path() / name;
  Index bytes = 0;
  try {
    bytes = size_of_file(header.data_file);
  } catch (const InputError& cause) {
    throw InputError(fmt::format("its data file {}: {}", header.data_file.string(), cause.what()));
  }
  std::ifstream file(header.data_file, std::ios::binary);
  file.seekg(name.empty() ? fields.length() : 0);
  for (Index lines = count(fields, "line skip", 0); lines > 0 && file.good(); --lines) {
    file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  header.data_offset = file.good() ? static_cast<Index>(file.tellg()) : bytes;
  return bytes - header.data_offset;
}

/// Applies "byte skip", whose -1 means that the values end the file, and checks that they can fit.
void place_values(Index skip, Index present, NrrdHeader& header) {
  if (skip < 0 && header.encoding == text)
    throw InputError("damaged header: text cannot have a byte skip of -1");
  double needed = header.encoding == text ? 1 : header.element_bytes;
  for (const Index size : header.sizes) needed *= static_cast<double>(size);
  const double room = static_cast<double>(present) * (header.encoding == gzip ? kBestPacking : 1);
  if (needed + static_cast<double>(std::max<Index>(skip, 0)) > room) {
    throw InputError(fmt::format("is cut short: {} bytes cannot hold {} by {} by {} values", present,
                                 header.sizes[0], header.sizes[1], header.sizes[2]));
  }
  if (skip < 0 && header.encoding == raw) skip = present - header.elements() * header.element_bytes;
  (header.encoding == gzip ? header.unpacked_skip : header.data_offset) += skip;
}

[[noreturn]] void refuse(const std::filesystem::path& path, const InputError& cause) {
  throw InputError(one_line(fmt::format("{}: {}", path.string(), cause.what())));
}

UnpackedFile unpack_volume(const std::filesystem::path& path) try {
  return {path, {".nrrd", ".nhdr"}};
} catch (const InputError& cause) {
  refuse(path, cause);
}

}  // namespace

NrrdFile::NrrdFile(std::filesystem::path path) : path_(std::move(path)), source_(unpack_volume(path_)) {
  try {
    const Fields fields(source_.path());
    parse_axes(fields, header_);
    parse_type(fields, header_);
    parse_encoding(fields, header_);
    place_values(count(fields, "byte skip", -1), find_data(path_, source_, fields, header_), header_);
  } catch (const InputError& cause) {
    refuse(path_, cause);
  }
}

}  // namespace fairspeed
