// A warp's records take their slots in a sorted tile, 32 at a time. `slots` has the warp's next one for each
// digit.
#pragma once

#include "gpu/sort/census.cuh"

namespace fairspeed::sort {

/// The lanes below this one that hold the same digit. Eight votes are much faster than the match instruction.
/// The unit for logic is their limit, so a vote is inverted by multiplying: -x - 1 is ~x.
__device__ inline unsigned lower_lanes_with(std::uint32_t digit, int minus_one) {
  const auto agreeing = [&](unsigned bit) {
    // Given all the bits in one register, ptxas unpacks them into every predicate that it has, and then
    // fails.
    const std::uint32_t tested = bit < 64 ? digit : digit * minus_one + minus_one;
    unsigned lanes;
    asm volatile(
        "{ .reg .pred set; setp.ne.u32 set, %1, 0; vote.sync.ballot.b32 %0, set, -1;"
        "  @!set mad.lo.s32 %0, %0, %2, %2; }"
        : "=r"(lanes)
        : "r"(tested & bit), "r"(minus_one));
    return lanes;
  };
  unsigned same = (1u << threadIdx.x % kWarp) - 1;
#pragma unroll
  for (unsigned bit = 1; bit < kDigits; bit *= 4) {
    // The AND of three.
    asm("lop3.b32 %0, %0, %1, %2, 0x80;" : "+r"(same) : "r"(agreeing(bit)), "r"(agreeing(2 * bit)));
  }
  return same;
}

/// Lanes with the same digit get their slots in order. The compiler must not know `minus_one`.
__device__ inline std::uint32_t take_slot_in_order(std::uint32_t* slots, std::uint32_t digit, int minus_one) {
  const std::uint32_t first = slots[digit];
  __syncwarp();
  atomicAdd(&slots[digit], 1);
  __syncwarp();
  return first + __popc(lower_lanes_with(digit, minus_one));
}

/// Lanes with the same digit get theirs in any order, and one after another.
__device__ inline std::uint32_t take_any_slot(std::uint32_t* slots, std::uint32_t digit) {
  const std::uint32_t slot = atomicAdd(&slots[digit], 1);
  __syncwarp();
  return slot;
}

/// Whether `take_any_slot` suits consecutive bare keys, of which each lane has a `first` and a later `last`.
/// They ascend in `sorted_bits`, so if every lane's two agree in those, all do, and they have no order to
/// keep. If many agree in their digit too, the lanes would wait for each other. The padding of a tile that is
/// not full must stay last.
template <class Word>
__device__ bool may_take_any_slots(Word first, Word last, Word sorted_bits, int place, bool is_full) {
  constexpr int kMostAlike = 5;
  const int alike = __popc(__ballot_sync(kAllLanes, digit_of(first ^ last, place) == 0));
  return __all_sync(kAllLanes, is_full && ((first ^ last) & sorted_bits) == 0 && alike <= kMostAlike);
}

}  // namespace fairspeed::sort
