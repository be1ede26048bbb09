#include "workloads/readers/keys.hpp"

#include <fmt/format.h>

#include "common/core/error.hpp"

namespace fairspeed {

std::string key_type_of(const NpyFile& file) {
  const int bits = 8 * file.element_bytes();
  if (file.kind() == NpyFile::Kind::complex) {
    throw InputError(fmt::format("{}: holds complex numbers, but keys are real", file.path().string()));
  }
  if (file.kind() != NpyFile::Kind::real) {
    return fmt::format("{}{}", file.kind() == NpyFile::Kind::signed_integer ? 'i' : 'u', std::max(bits, 32));
  }
  if (bits == 32 || bits == 64) return fmt::format("f{}", bits);
  // No GPU has long doubles, and these lose nothing as f64.
  const auto is_inexact = [](long double key) { return !std::isnan(key) && static_cast<double>(key) != key; };
  if (bits > 64 && !file.holds_real(is_inexact)) return "f64";
  throw InputError(
      fmt::format("{0}: holds float{1}, but keys have 32 or 64 bits; to time them as float{2}, add "
                  "--set dtype=f{2}",
                  file.path().string(), bits, bits < 32 ? 32 : 64));
}

}  // namespace fairspeed
