// The types that a buffer can hold, and lists of them.
#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "common/core/narrow_float.hpp"

/// The one table: a type's name, its C++ type, and its name in NumPy and PyTorch.
// clang-format off
#define FAIRSPEED_ELEMENTS(ROW)                        \
  ROW(boolean, "bool", bool,                 "bool")       \
  ROW(i8,      "i8",   std::int8_t,          "int8")       \
  ROW(u8,      "u8",   std::uint8_t,         "uint8")      \
  ROW(i32,     "i32",  std::int32_t,         "int32")      \
  ROW(u32,     "u32",  std::uint32_t,        "uint32")     \
  ROW(i64,     "i64",  std::int64_t,         "int64")      \
  ROW(u64,     "u64",  std::uint64_t,        "uint64")     \
  ROW(f16,     "f16",  Float16,              "float16")    \
  ROW(bf16,    "bf16", BFloat16,             "bfloat16")   \
  ROW(f32,     "f32",  float,                "float32")    \
  ROW(f64,     "f64",  double,               "float64")    \
  ROW(c64,     "c64",  std::complex<float>,  "complex64")  \
  ROW(c128,    "c128", std::complex<double>, "complex128")
// clang-format on

namespace fairspeed {

#define FAIRSPEED_ROW(id, name, Type, numpy) id,
enum class DType { FAIRSPEED_ELEMENTS(FAIRSPEED_ROW) };
#undef FAIRSPEED_ROW

struct ElementFacts {
  DType dtype;
  std::string_view name;
  std::size_t size;
  std::string_view numpy;
};

#define FAIRSPEED_ROW(id, name, Type, numpy) ElementFacts{DType::id, name, sizeof(Type), numpy},
inline constexpr std::array kElements{FAIRSPEED_ELEMENTS(FAIRSPEED_ROW)};
#undef FAIRSPEED_ROW

const ElementFacts& facts_of(DType dtype);
inline std::size_t size_of(DType dtype) { return facts_of(dtype).size; }
inline std::string_view to_string(DType dtype) { return facts_of(dtype).name; }
/// Throws InputError.
DType dtype_named(std::string_view name);

template <class T>
constexpr DType dtype_of() {
#define FAIRSPEED_ROW(id, name, Type, numpy)                  \
  if constexpr (std::is_same_v<std::remove_const_t<T>, Type>) \
    return DType::id;                                         \
  else
  FAIRSPEED_ELEMENTS(FAIRSPEED_ROW)
  static_assert(!std::is_same_v<T, T>, "a buffer holds one of the types in common/core/element.hpp");
#undef FAIRSPEED_ROW
}

/// Throws Skipped, saying that a contender takes only `taken`.
[[noreturn]] void skip_element(DType dtype, const std::vector<DType>& taken);

/// The element types that a workload has, or that a contender takes.
template <class First, class... Rest>
struct Types {
  static std::vector<DType> all() { return {dtype_of<First>(), dtype_of<Rest>()...}; }
  static std::vector<std::string> names() {
    return {std::string(to_string(dtype_of<First>())), std::string(to_string(dtype_of<Rest>()))...};
  }

  /// Calls `body(T{})` for the T that `dtype` names. Throws Skipped if the list lacks it.
  template <class Body>
  static auto with(DType dtype, const Body& body) {
    return pick<Body, First, Rest...>(dtype, body);
  }

 private:
  template <class Body, class T, class... Others>
  static auto pick(DType dtype, const Body& body) {
    if (dtype == dtype_of<T>()) return body(T{});
    if constexpr (sizeof...(Others) > 0) {
      return pick<Body, Others...>(dtype, body);
    } else {
      skip_element(dtype, all());
    }
  }
};

using Reals = Types<float, double>;

}  // namespace fairspeed
