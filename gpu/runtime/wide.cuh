#pragma once

#include <type_traits>

namespace fairspeed::cuda {

/// As many values as one 16-byte access moves.
template <class T>
struct alignas(16) Wide {
  static constexpr int kCount = 16 / sizeof(T);
  T at[kCount];
};

/// One load of 8 or 16 bytes that are not read again, so the caches drop them first.
template <class Piece>
__device__ Piece load_once(const Piece* from) {
  using Bits = std::conditional_t<sizeof(Piece) == 16, uint4, uint2>;
  static_assert(sizeof(Piece) == sizeof(Bits));
  const Bits bits = __ldcs(reinterpret_cast<const Bits*>(from));
  Piece piece;
  memcpy(&piece, &bits, sizeof piece);
  return piece;
}

}  // namespace fairspeed::cuda
