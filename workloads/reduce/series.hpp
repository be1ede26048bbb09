// What reduce and scan have in common: `n` numbers to add up.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <type_traits>

#include "common/core/typed_workload.hpp"

namespace fairspeed::reduce {

/// What a total that runs over the whole array is kept in. One in f32 would stop growing at 2^24 ones.
template <class T>
using Total = std::conditional_t<std::is_same_v<T, float>, double, T>;

/// The inputs are such that no sum overflows.
struct Series {
  using Elements = Types<float, double, std::int64_t>;

  Index n = Index{1} << 28;
  std::string dtype = "f32";
  std::filesystem::path file;  ///< Empty when the numbers are generated.
  bool rounds_file = false;    ///< The user chose a dtype, which may be narrower than the file's.

  /// A slice's sums would have to be added to those of the slices after it, so a case is not split.
  static constexpr auto sliced_by = &Series::n;

  DType element() const { return dtype_named(dtype); }
  std::string arithmetic() const { return dtype; }

  static Presets presets() { return {.quick = {"n=2^24 dtype=f32"}, .standard = {"n=2^28 dtype=f32"}}; }

  void parameters(Parameters& parameters) {
    parameters.integer("n", n, 1, Index{1} << 36, "numbers to add");
    parameters.choice("dtype", dtype, Elements::names(), "element type and arithmetic");
  }
};

}  // namespace fairspeed::reduce
