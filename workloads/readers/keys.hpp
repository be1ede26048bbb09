// Keys to sort or to search: their types, their order, and users' files of them.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "common/core/element.hpp"
#include "workloads/readers/npy.hpp"

namespace fairspeed {

using KeyTypes = Types<std::uint32_t, std::int32_t, float, std::uint64_t, std::int64_t, double>;

/// NumPy's order: the two zeros are equal, and so are all NaNs, which come last.
struct ComesBefore {
  template <class Key>
  FAIRSPEED_HOST_DEVICE constexpr bool operator()(Key a, Key b) const {
    // NOLINTNEXTLINE(misc-redundant-expression): only a NaN differs from itself.
    return a < b || (b != b && a == a);
  }
};

/// The name of the file's own type among `KeyTypes`. Integers of under 32 bits are widened to 32. Throws
/// InputError for any other type, which the user must ask to have converted.
std::string key_type_of(const NpyFile& file);

/// Integers must keep their values. Floating-point keys may be rounded, and may be NaN or infinite.
template <class Key>
void read_keys(const NpyFile& file, std::span<Key> keys) {
  file.read(keys, Rounding::allowed, NonFinite::kept);
}

}  // namespace fairspeed
