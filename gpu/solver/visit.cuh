// All that a visit reads and keeps, and how visits are stored.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cstdint>

#include "workloads/solver/solver.hpp"

namespace fairspeed::solver {

/// Where one end of a visit finds its body, and where it leaves it. Either is a slot, or negative for a
/// mailbox.
struct Route {
  /// As `from`: the end's own mailbox. At a body's first contact, the complement of its place stands for
  /// that.
  static constexpr std::int32_t kByMail = INT32_MIN;
  /// As `to`, for the ground, which comes from slot 0.
  static constexpr std::int32_t kNowhere = INT32_MAX;

  /// As `to`. A mailbox that `wraps` is read in the next iteration.
  __device__ static std::int32_t towards(std::uint32_t mailbox, bool wraps) { return ~(2 * mailbox + wraps); }
  __device__ std::uint32_t mailbox() const { return static_cast<std::uint32_t>(~to) / 2; }
  __device__ int wraps() const { return ~to & 1; }

  __device__ bool receives() const { return from < 0; }
  __device__ bool sends() const { return to < 0; }
  __device__ bool keeps() const { return static_cast<std::uint32_t>(to) < kNowhere; }

  std::int32_t from, to;
};

struct alignas(16) Visit {
  Route upper, lower;
  Contact contact;
  float impulse[kRows];
};

/// Where a visit is. Visits are stored 32 to a tile, word by word, so that a warp's accesses are contiguous.
class Shelf {
 public:
  static constexpr int kTileVisits = 32;
  static constexpr int kWords = sizeof(Visit) / sizeof(uint4);
  using Words = std::array<uint4, kWords>;

  Shelf() = default;
  __device__ Shelf(uint4* tiles, unsigned visit)
      : first_(tiles + (visit / kTileVisits * (kTileVisits * (kWords - 1)) + visit)) {}

  __device__ uint4& word(int w) const { return first_[w * kTileVisits]; }

  __device__ Visit load() const {
    Words words;
#pragma unroll
    for (int w = 0; w < kWords; ++w) words[w] = word(w);
    return __builtin_bit_cast(Visit, words);
  }
  __device__ void store(const Visit& visit) const {
    const auto words = __builtin_bit_cast(Words, visit);
#pragma unroll
    for (int w = 0; w < kWords; ++w) word(w) = words[w];
  }
  __device__ void store_impulses(const Visit& visit) const {
    word(kWords - 1) = __builtin_bit_cast(Words, visit).back();
  }

 private:
  uint4* first_;
};

}  // namespace fairspeed::solver
