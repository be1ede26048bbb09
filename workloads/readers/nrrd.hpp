#pragma once

#include <array>
#include <filesystem>
#include <span>

#include "common/core/numbers.hpp"
#include "common/core/unpack.hpp"

namespace fairspeed {

struct NrrdHeader {
  enum class Kind { signed_integer, unsigned_integer, real };
  enum class Encoding { raw, gzip, text };

  std::array<Index, 3> sizes{};            ///< The axis that changes fastest comes first.
  std::array<double, 3> spacing{1, 1, 1};  ///< Positive; 1 where the file gives none.
  Kind kind = Kind::real;
  int element_bytes = 0;
  bool big_endian = false;
  Encoding encoding = Encoding::raw;
  std::filesystem::path data_file;  ///< The header's own file, unless it names another.
  Index data_offset = 0;
  Index unpacked_skip = 0;  ///< Bytes before the values, once gzip data is unpacked; -1 if they end it.

  Index elements() const { return sizes[0] * sizes[1] * sizes[2]; }
};

/// A 3-D NRRD volume of scalars. Every error is an InputError that names the file and the cause.
class NrrdFile {
 public:
  /// Reads the header only, and checks that the data is long enough to hold so many values.
  explicit NrrdFile(std::filesystem::path path);

  const NrrdHeader& header() const { return header_; }
  /// Fills `header().elements()` values in their stored order. Refuses NaN and infinity.
  void read(std::span<double> values) const;

 private:
  std::filesystem::path path_;
  UnpackedFile source_;
  NrrdHeader header_;
};

}  // namespace fairspeed
