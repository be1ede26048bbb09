#pragma once

namespace fairspeed::cuda {

/// As many values as one 16-byte access moves.
template <class T>
struct alignas(16) Wide {
  static constexpr int kCount = 16 / sizeof(T);
  T at[kCount];
};

}  // namespace fairspeed::cuda
