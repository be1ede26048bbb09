// The values of a NumPy file. Each block is widened to a type that holds every stored type exactly, then
// narrowed to the caller's, so one comparison tells whether a value changed.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <fstream>
#include <limits>
#include <stdexcept>

#include "workloads/readers/npy.hpp"

namespace fairspeed {
namespace {

using Wide = long double;
static_assert(std::numeric_limits<Wide>::digits >= 64, "64-bit integers must widen exactly");

/// Small enough for a widened block to stay in the L2 cache.
constexpr Index kBlockElements = 4096;

struct Half {
  std::uint16_t bits;

  explicit operator Wide() const {
    const int exponent = (bits >> 10) & 0x1f;
    const int fraction = bits & 0x3ff;
    if (exponent == 0x1f && fraction != 0) return NAN;
    double size = INFINITY;
    if (exponent == 0) size = std::ldexp(fraction, -24);
    if (exponent > 0 && exponent < 0x1f) size = std::ldexp(fraction + 0x400, exponent - 25);
    return (bits & 0x8000) != 0 ? -size : size;
  }
};

template <class Stored>
void widen(const char* bytes, bool swap_bytes, std::span<Wide> numbers) {
  for (Wide& number : numbers) {
    std::array<char, sizeof(Stored)> stored{};
    std::copy_n(bytes, stored.size(), stored.begin());
    if (swap_bytes) std::ranges::reverse(stored);
    number = static_cast<Wide>(std::bit_cast<Stored>(stored));
    bytes += stored.size();
  }
}

/// A complex element is two real numbers, and `number_bytes` is the size of one.
auto widener(NpyFile::Kind kind, unsigned number_bytes) {
  constexpr std::array kSigned{widen<std::int8_t>, widen<std::int16_t>, widen<std::int32_t>,
                               widen<std::int64_t>};
  constexpr std::array kUnsigned{widen<std::uint8_t>, widen<std::uint16_t>, widen<std::uint32_t>,
                                 widen<std::uint64_t>};
  // A file does not say whose long double it holds, so like NumPy this takes it for the host's.
  static_assert(sizeof(long double) == 16);
  constexpr std::array kReal{widen<Half>, widen<float>, widen<double>, widen<long double>};
  const int width = std::countr_zero(number_bytes);
  if (kind == NpyFile::Kind::real || kind == NpyFile::Kind::complex) return kReal.at(width - 1);
  return (kind == NpyFile::Kind::signed_integer ? kSigned : kUnsigned).at(width);
}

enum class Loss { none, rounded, out_of_range, imaginary, not_finite };

template <class T>
Loss narrow(Wide number, T& value) {
  if (!std::isfinite(number)) {
    if constexpr (std::is_floating_point_v<T>) value = static_cast<T>(number);
    return Loss::not_finite;
  }
  if (number < std::numeric_limits<T>::lowest() || number > std::numeric_limits<T>::max()) {
    return Loss::out_of_range;
  }
  value = std::is_integral_v<T> ? static_cast<T>(number) : static_cast<T>(static_cast<double>(number));
  return value == number ? Loss::none : Loss::rounded;
}

template <int kFractionBits>
Loss narrow(Wide number, NarrowFloat<kFractionBits>& value) {
  value = NarrowFloat<kFractionBits>(static_cast<double>(number));
  if (!std::isfinite(number)) return Loss::not_finite;
  const auto held = static_cast<double>(value);
  if (std::isinf(held)) return Loss::out_of_range;
  return held == number ? Loss::none : Loss::rounded;
}

template <class T>
Loss narrow(Wide real, Wide imaginary, T& value) {
  return imaginary == 0 ? narrow(real, value) : Loss::imaginary;
}

template <class T>
Loss narrow(Wide real, Wide imaginary, std::complex<T>& value) {
  T x = 0;
  T y = 0;
  const Loss loss = std::max(narrow(real, x), narrow(imaginary, y));
  value = {x, y};
  return loss;
}

std::string explain(Loss loss, std::string_view type, bool whole) {
  if (loss == Loss::not_finite) return "is not finite; remove NaN and infinity, as numpy.nan_to_num does";
  if (loss == Loss::imaginary) return fmt::format("is complex, but real {} values are needed", type);
  // A cast to integers would merge or wrap the keys, and so time another problem.
  if (whole) return fmt::format("is not a whole number in the range of {}", type);
  if (loss == Loss::out_of_range) return fmt::format("is outside the range of {}", type);
  return fmt::format("would change as {0}; to accept that, save array.astype(numpy.{0})", type);
}

std::string number_text(Wide number) {
  const bool whole = number == std::trunc(number) && std::abs(number) < 0x1p64L;
  if (whole) return fmt::format("{:.0f}", number);
  const auto shorter = static_cast<double>(number);
  return shorter == number ? fmt::format("{}", shorter) : fmt::format("{}", number);
}

/// Visits an array in its stored order, and tracks each element's row-major position.
class StoredOrder {
 public:
  StoredOrder(std::span<const Index> shape, bool column_major) {
    Index stride = 1;
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      axes_.push_back({.extent = shape[axis], .stride = stride});
      stride *= shape[axis];
    }
    if (column_major) std::ranges::reverse(axes_);
  }

  Index position() const { return position_; }

  void advance() {
    for (Axis& axis : axes_) {
      position_ += axis.stride;
      if (++axis.index < axis.extent) return;
      position_ -= axis.extent * axis.stride;
      axis.index = 0;
    }
  }

 private:
  struct Axis {
    Index extent;
    Index stride;
    Index index = 0;
  };
  std::vector<Axis> axes_;  ///< The one that changes fastest comes first.
  Index position_ = 0;
};

}  // namespace

template <class T>
void NpyFile::read(std::span<T> values, Rounding rounding, NonFinite non_finite) const {
  if (std::ssize(values) != elements()) throw std::logic_error("NpyFile::read needs room for every element");
  const Index parts = kind_ == Kind::complex ? 2 : 1;
  const auto widen_block = widener(kind_, element_bytes_ / parts);
  const Loss accepted = rounding == Rounding::allowed && !std::is_integral_v<T> ? Loss::rounded : Loss::none;
  const bool keeps_non_finite = non_finite == NonFinite::kept && std::is_floating_point_v<T>;

  std::ifstream file(source_.path(), std::ios::binary);
  file.seekg(data_offset_);
  std::vector<char> bytes(kBlockElements * element_bytes_);
  std::vector<Wide> numbers(kBlockElements * parts);
  StoredOrder order(shape_, column_major_);
  for (Index left = elements(); left > 0; left -= kBlockElements) {
    const Index count = std::min(left, kBlockElements);
    if (!file.read(bytes.data(), count * element_bytes_)) refuse("could not be read to its end");
    widen_block(bytes.data(), swap_bytes_, std::span(numbers).first(count * parts));
    for (Index i = 0; i < count; ++i, order.advance()) {
      const Wide real = numbers[i * parts];
      const Wide imaginary = parts == 2 ? numbers[i * parts + 1] : 0;
      const Loss loss = narrow(real, imaginary, values[order.position()]);
      if (loss <= accepted || (loss == Loss::not_finite && keeps_non_finite)) continue;
      const std::string rest = parts == 2 ? fmt::format("{:+}j", static_cast<double>(imaginary)) : "";
      refuse(fmt::format("element {} ({}{}) {}", order.position(), number_text(real), rest,
                         explain(loss, facts_of(dtype_of<T>()).numpy, std::is_integral_v<T>)));
    }
  }
}

bool NpyFile::holds_real(FunctionRef<bool(long double)> such) const {
  if (kind_ != Kind::real) return false;
  std::ifstream file(source_.path(), std::ios::binary);
  file.seekg(data_offset_);
  std::vector<char> bytes(kBlockElements * element_bytes_);
  std::vector<Wide> numbers;
  for (Index left = elements(); left > 0; left -= kBlockElements) {
    numbers.resize(std::min(left, kBlockElements));
    if (!file.read(bytes.data(), std::ssize(numbers) * element_bytes_))
      refuse("could not be read to its end");
    widener(kind_, element_bytes_)(bytes.data(), swap_bytes_, numbers);
    if (std::ranges::any_of(numbers, such)) return true;
  }
  return false;
}

template void NpyFile::read(std::span<std::int8_t>, Rounding, NonFinite) const;
template void NpyFile::read(std::span<std::int32_t>, Rounding, NonFinite) const;
template void NpyFile::read(std::span<std::int64_t>, Rounding, NonFinite) const;
template void NpyFile::read(std::span<std::uint64_t>, Rounding, NonFinite) const;
template void NpyFile::read(std::span<std::uint32_t>, Rounding, NonFinite) const;
template void NpyFile::read(std::span<Float16>, Rounding, NonFinite) const;
template void NpyFile::read(std::span<BFloat16>, Rounding, NonFinite) const;
template void NpyFile::read(std::span<float>, Rounding, NonFinite) const;
template void NpyFile::read(std::span<double>, Rounding, NonFinite) const;
template void NpyFile::read(std::span<std::complex<float>>, Rounding, NonFinite) const;
template void NpyFile::read(std::span<std::complex<double>>, Rounding, NonFinite) const;

}  // namespace fairspeed
