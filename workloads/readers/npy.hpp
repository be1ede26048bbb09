#pragma once

#include <cmath>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/core/buffer.hpp"
#include "common/core/function_ref.hpp"
#include "common/core/unpack.hpp"

namespace fairspeed {

/// Whether a value may become the nearest one of a floating-point type that cannot hold it exactly.
enum class Rounding { exact, allowed };
/// Whether a floating-point type takes NaN and infinity.
enum class NonFinite { refused, kept };

/// A NumPy file, or a .npz of one array. Every error is an InputError that names the file and the cause.
class NpyFile {
 public:
  enum class Kind { boolean, signed_integer, unsigned_integer, real, complex };

  /// Reads the header only, and checks that the file is as long as the header promises.
  /// `array` picks one of several in a .npz, by its name in lower case.
  explicit NpyFile(std::filesystem::path path, const std::string& array = "");

  const std::filesystem::path& path() const { return path_; }
  /// Empty for a 0-d array, which has one element.
  const std::vector<Index>& shape() const { return shape_; }
  Index elements() const;
  /// The length of the file's one list of `what` ("keys"). A row or a column counts; a table is refused.
  Index list_length(std::string_view what) const;
  Kind kind() const { return kind_; }
  /// Bytes in one stored element: 8 for float64 and for complex64.
  int element_bytes() const { return element_bytes_; }

  /// Fills `values`, of `elements()` elements, in row-major order, whatever the stored order, byte order and
  /// type. Refuses NaN and infinity, and any value that `T` cannot hold exactly; with `Rounding::allowed`, a
  /// floating-point `T` takes any value in its range. `T` is a signed byte, an integer of 32 or 64 bits,
  /// any real type, or a std::complex of float or double. Needs little memory besides `values`.
  template <class T>
  void read(std::span<T> values, Rounding rounding = Rounding::exact,
            NonFinite non_finite = NonFinite::refused) const;

  /// Whether the file is of real numbers, and `such` holds for one. Reads them a block at a time.
  bool holds_real(FunctionRef<bool(long double)> such) const;
  bool holds_nan() const {
    return holds_real([](long double number) { return std::isnan(number); });
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const;
  UnpackedFile unpack(const std::string& array) const;
  std::string read_header();
  void parse_type(std::string_view header);
  void parse_layout(std::string_view header);
  void check_length() const;

  std::filesystem::path path_;
  UnpackedFile source_;
  std::vector<Index> shape_;
  Kind kind_ = Kind::real;
  int element_bytes_ = 0;
  bool swap_bytes_ = false;
  bool column_major_ = false;
  Index data_offset_ = 0;
};

}  // namespace fairspeed
