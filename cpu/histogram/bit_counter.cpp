// Counting without a store for each byte, by positional population count (after Harold Aptroot's byte
// histogram, and Klarqvist, Muła and Lemire's carry-save counting).
//
// Bytes are sorted into four queues by their top two bits. The other six then choose one bit of a 64-bit
// word, and carry-save adders sum those words, eight to a vector, in each bit position. Sorting is limited by
// its stores and adding by the arithmetic ports, so one block is sorted while the last is added. Highway's
// AVX3 target has no byte compress, hence intrinsics.
#include "cpu/histogram/bit_counter.hpp"
#include "cpu/runtime/prefetch.hpp"

#include <hwy/targets.h>

#if HWY_ARCH_X86_64
#include <immintrin.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#define FAIRSPEED_VBMI2 __attribute__((target("avx512f,avx512bw,avx512dq,avx512vbmi2,bmi,popcnt")))
#define FAIRSPEED_VBMI2_INLINE FAIRSPEED_VBMI2 __attribute__((always_inline)) inline

namespace fairspeed::histogram {
namespace {

constexpr Index kVectorBytes = 64;
constexpr Index kWords = 8;  ///< In a vector.
constexpr int kQueues = 4;
constexpr int kQueueValues = kValues / kQueues;
/// Levels of adders: each halves the vectors that have to be spread into bytes.
constexpr int kLevels = 5;
constexpr Index kGroupBytes = kWords << kLevels;
/// Bytes sorted at a time: they stay in L1, and their carries fit in 8-bit counters.
constexpr Index kBlockBytes = 6144;
static_assert((kBlockBytes / kGroupBytes + 1) * kWords < 256);

struct Queue {
  __m512i sums[kLevels] = {};  ///< A bit of sums[level] stands for 2^level bytes.
  std::uint32_t counts[kQueueValues] = {};
  /// One buffer fills while the other is counted.
  std::uint8_t buffers[2][kBlockBytes + 2 * kGroupBytes] = {};
};

/// Adds 2^kLevel vectors to `sums`, and returns the carry. A rotation uses only the low six bits of each
/// word, so the loads at eight consecutive offsets cover 64 bytes with no shuffle.
template <int kLevel>
FAIRSPEED_VBMI2_INLINE __m512i add_words(const std::uint8_t* bytes, __m512i* sums) {
  if constexpr (kLevel == 0) {
    return _mm512_maskz_rolv_epi64(0xff, _mm512_set1_epi64(1), _mm512_loadu_si512(bytes));
  } else {
    constexpr Index kHalf = 1 << (kLevel - 1);
    const __m512i a = add_words<kLevel - 1>(bytes, sums);
    const __m512i b = add_words<kLevel - 1>(bytes + (kHalf < kWords ? kHalf : kHalf * kWords), sums);
    constexpr int kParity = 0x96;
    // The carry from the two addends and the new sum, so that neither instruction needs a copy.
    constexpr int kCarry = 0xd4;
    __m512i& sum = sums[kLevel - 1];
    sum = _mm512_ternarylogic_epi64(sum, a, b, kParity);
    return _mm512_ternarylogic_epi64(a, b, sum, kCarry);
  }
}

/// Adds bit i of each word to byte i of `counters`.
FAIRSPEED_VBMI2_INLINE __m512i spread(__m512i words, __m512i counters) {
  alignas(kVectorBytes) __mmask64 masks[kWords];
  _mm512_store_si512(masks, words);
  // A mask that is loaded takes no arithmetic port; one that is extracted takes three.
  asm("" : "+m"(masks));
  for (const __mmask64 mask : masks)
    counters = _mm512_mask_sub_epi8(counters, mask, counters, _mm512_set1_epi8(-1));
  return counters;
}

FAIRSPEED_VBMI2_INLINE void add_counters(__m512i counters, int level, Queue& queue) {
  alignas(kVectorBytes) std::uint8_t narrow[kQueueValues];
  _mm512_store_si512(narrow, counters);
  for (int value = 0; value < kQueueValues; ++value) queue.counts[value] += narrow[value] << level;
}

/// Sorts the bytes from `next` up to `stop` onto the ends of the queues.
struct Sorter {
  const std::uint8_t* next;
  const std::uint8_t* stop;
  std::uint8_t* ends[kQueues];

  FAIRSPEED_VBMI2_INLINE void sort_vector() {
    prefetch_to_l2(next + kBlockBytes);
    const __m512i values = _mm512_loadu_si512(next);
    next += kVectorBytes;
    const __mmask64 top = _mm512_movepi8_mask(values);
    const __mmask64 second = _mm512_movepi8_mask(_mm512_add_epi8(values, values));
    const __mmask64 members[kQueues] = {_mm512_testn_epi8_mask(values, _mm512_set1_epi8(-kQueueValues)),
                                        _kandn_mask64(top, second), _kandn_mask64(second, top),
                                        _kand_mask64(top, second)};
    std::uint64_t high = _cvtmask64_u64(top);
    std::uint64_t low = _cvtmask64_u64(second);
    asm("" : "+r"(high), "+r"(low));  // Keeps the logic on these off the vector ports.
    const int sizes[kQueues] = {std::popcount(~high & ~low), std::popcount(~high & low),
                                std::popcount(high & ~low), std::popcount(high & low)};
    for (int q = 0; q < kQueues; ++q) {
      _mm512_storeu_si512(ends[q], _mm512_maskz_compress_epi8(members[q], values));
      ends[q] += sizes[q];
    }
  }
};

/// Counts the groups from `group` up to `end`, and sorts as many bytes meanwhile.
FAIRSPEED_VBMI2_INLINE void drain(Queue& queue, const std::uint8_t* group, const std::uint8_t* end,
                                  Sorter& sorter) {
  if (group == end) return;
  __m512i sums[kLevels];
  for (int level = 0; level < kLevels; ++level) sums[level] = queue.sums[level];
  __m512i counters = _mm512_setzero_si512();
  for (; group < end; group += kGroupBytes) {
    if (sorter.stop - sorter.next >= kGroupBytes) {
#pragma GCC unroll 4
      for (Index i = 0; i < kGroupBytes; i += kVectorBytes) sorter.sort_vector();
    }
    counters = spread(add_words<kLevels>(group, sums), counters);
  }
  for (int level = 0; level < kLevels; ++level) queue.sums[level] = sums[level];
  add_counters(counters, kLevels, queue);
}

FAIRSPEED_VBMI2 void count_vectors(const std::uint8_t* bytes, Index count, Tally& tally) {
  Queue queues[kQueues];
  Sorter sorter{bytes, bytes, {}};
  int filling = 0;
  for (int q = 0; q < kQueues; ++q) sorter.ends[q] = queues[q].buffers[filling];
  // The last turn sorts nothing.
  for (Index start = 0; start < count + kBlockBytes; start += kBlockBytes) {
    const int full = std::exchange(filling, 1 - filling);
    const std::uint8_t* rests[kQueues];
#pragma GCC unroll 4
    for (int q = 0; q < kQueues; ++q) {
      const std::size_t rest =
          static_cast<std::size_t>(sorter.ends[q] - queues[q].buffers[full]) % kGroupBytes;
      rests[q] = sorter.ends[q] - rest;
      std::memcpy(queues[q].buffers[filling], rests[q], kGroupBytes);
      sorter.ends[q] = queues[q].buffers[filling] + rest;
    }
    sorter.stop = bytes + std::min(start + kBlockBytes, count);
    for (int q = 0; q < kQueues; ++q) drain(queues[q], queues[q].buffers[full], rests[q], sorter);
    while (sorter.next < sorter.stop) sorter.sort_vector();
  }
#pragma GCC unroll 4
  for (int q = 0; q < kQueues; ++q) {
    Queue& queue = queues[q];
    for (int level = 0; level < kLevels; ++level) {
      add_counters(spread(queue.sums[level], _mm512_setzero_si512()), level, queue);
    }
    for (int value = 0; value < kQueueValues; ++value) tally[q * kQueueValues + value] += queue.counts[value];
    for (const std::uint8_t* byte = queue.buffers[filling]; byte < sorter.ends[q]; ++byte) ++tally[*byte];
  }
}

}  // namespace

Index count_by_bits(std::span<const std::uint8_t> bytes, Tally& tally) {
  const Index count = std::ssize(bytes) / kVectorBytes * kVectorBytes;
  count_vectors(bytes.data(), count, tally);
  return count;
}

bool can_count_by_bits() {
  // Highway is asked too, so that tests reach the other path by restricting its targets.
  return (hwy::SupportedTargets() & HWY_AVX3) != 0 && __builtin_cpu_supports("avx512vbmi2");
}

}  // namespace fairspeed::histogram
#else
namespace fairspeed::histogram {

Index count_by_bits(std::span<const std::uint8_t> /*bytes*/, Tally& /*tally*/) { return 0; }
bool can_count_by_bits() { return false; }

}  // namespace fairspeed::histogram
#endif
