#include "common/core/buffer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "common/core/error.hpp"

namespace fairspeed {
namespace {

// Leaves room to multiply by an element size and to add several buffers without overflow.
constexpr Index kMaxElements = Index{1} << 56;

}  // namespace

std::string_view to_string(Role role) {
  constexpr std::array<std::string_view, 4> kNames{"constant", "input", "output", "inout"};
  return kNames.at(static_cast<std::size_t>(role));
}

Shape::Shape(std::span<const Index> extents) : rank_(extents.size()), elements_(1) {
  if (rank_ > kMaxRank) throw InputError(fmt::format("a buffer has at most {} axes", kMaxRank));
  std::ranges::copy(extents, extents_.begin());
  for (const Index extent : extents) {
    if (extent < 0 || __builtin_mul_overflow(elements_, extent, &elements_) || elements_ > kMaxElements) {
      throw InputError(fmt::format("a buffer of {} elements is outside the limits of 0 to 2^56",
                                   fmt::join(extents, " x ")));
    }
  }
}

}  // namespace fairspeed
