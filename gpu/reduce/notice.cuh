// How a block tells others of a sum while they are at work, with no fence on either side.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "gpu/runtime/cuda.hpp"

namespace fairspeed::reduce {

/// Only 8 bytes are sure to be written at once, so each half of the 64-bit sum lies beside a copy of the
/// stamp, and a notice counts only if the two agree.
struct alignas(16) Notice {
  std::uint64_t halves[2];

  __device__ std::uint32_t stamp() const { return halves[0] >> 32 == halves[1] >> 32 ? halves[0] >> 32 : 0; }

  template <class T>
  __device__ T sum() const {
    const std::uint64_t bits = halves[0] << 32 | (halves[1] & 0xffffffff);
    T value;
    memcpy(&value, &bits, sizeof value);
    return value;
  }

  template <class T>
  __device__ void post(std::uint64_t stamp, T sum) {
    static_assert(sizeof(T) == sizeof(std::uint64_t));
    std::uint64_t bits;
    memcpy(&bits, &sum, sizeof bits);
    asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(this), "l"(stamp << 32 | bits >> 32),
                 "l"(stamp << 32 | (bits & 0xffffffff)));
  }

  __device__ Notice peek() const {
    Notice seen;
    asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                 : "=l"(seen.halves[0]), "=l"(seen.halves[1])
                 : "l"(this));
    return seen;
  }
};

/// Each launch has two stamps of its own, so the notices need no clearing.
class Notices {
 public:
  Notices(Index count, Context& context) : notices_(context.allocate<Notice>(count)) {
    cuda::check(cudaMemsetAsync(data(), 0, count * sizeof(Notice), cuda::stream(context)), "cudaMemsetAsync");
  }

  Notice* data() const { return notices_.data(); }
  unsigned size() const { return notices_.size(); }
  /// The first of the two, which is even and above 0.
  std::uint32_t next_stamp() { return stamp_ = std::max(stamp_ + 2, 2U); }

 private:
  Scratch<Notice> notices_;
  std::uint32_t stamp_ = 0;
};

}  // namespace fairspeed::reduce
