#pragma once

#include <cstdint>
#include <type_traits>

#include "common/core/narrow_float.hpp"
#include "common/core/numbers.hpp"

namespace fairspeed::gemm {

template <class T>
inline constexpr bool kIsNarrowFloat = std::is_same_v<T, BFloat16> || std::is_same_v<T, Float16>;

/// The type in which products of `T` are summed and stored.
template <class T>
using Sum = std::conditional_t<kIsNarrowFloat<T>, float,
                               std::conditional_t<std::is_same_v<T, std::int8_t>, std::int32_t, T>>;

struct Sizes {
  Index m;
  Index n;
  Index k;
  Index batch = 1;
};

/// A case's matrices with their element type named, in the memory of the device that runs the code.
template <class T>
struct Product {
  Index m;
  Index n;
  Index k;
  const T* a;       ///< m by k
  const T* b;       ///< k by n
  Sum<T>* c;        ///< m by n
  Index batch = 1;  ///< Each of the three holds this many matrices, one after another.

  FAIRSPEED_HOST_DEVICE Product item(Index i) const {
    return {m, n, k, a + i * m * k, b + i * k * n, c + i * m * n};
  }
};

}  // namespace fairspeed::gemm
