#include "common/data/npy_writer.hpp"

#include <fmt/format.h>

#include <bit>

#include "common/results/whole_files.hpp"

namespace fairspeed {
namespace {

/// The first letter of NumPy's name for a type is its kind. NumPy lacks bfloat16, so its bits are saved.
char numpy_kind(DType dtype) { return dtype == DType::bf16 ? 'u' : facts_of(dtype).numpy.front(); }

/// Version 1.0: a prefix, the length of the rest in two bytes, and a dictionary padded to align the data.
std::string header_of(const View& view) {
  constexpr std::string_view kPrefix("\x93NUMPY\x01\x00", 8);
  constexpr Index kAlignment = 64;
  constexpr Index kPreamble = kPrefix.size() + 2;

  std::string extents;
  for (const Index extent : view.shape.extents()) extents += fmt::format("{}, ", extent);
  // A shape without axes has no elements here, but one in NumPy.
  if (extents.empty() && view.shape.elements() == 0) extents = "0, ";
  const std::string dictionary = fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}), }}",
                                             std::endian::native == std::endian::little ? '<' : '>',
                                             numpy_kind(view.dtype), size_of(view.dtype), extents);
  const Index length = round_up(kPreamble + std::ssize(dictionary) + 1, kAlignment) - kPreamble;
  return fmt::format("{}{}{}{:{}}\n", kPrefix, static_cast<char>(length % 256),
                     static_cast<char>(length / 256), dictionary, length - 1);
}

}  // namespace

void write_npy(const std::filesystem::path& path, const View& view) {
  const std::string header = header_of(view);
  const std::string_view data(static_cast<const char*>(view.pointer()), view.bytes());
  write_files({{path, {header, data}}});
}

}  // namespace fairspeed
