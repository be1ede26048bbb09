// Counting without a store for each byte, by positional population count (after Harold Aptroot's byte
// histogram, and Klarqvist, Muła and Lemire's carry-save counting).
//
// Bytes are sorted into four queues by their top two bits. The other six then choose one bit of a 64-bit
// word, and carry-save adders sum those words, eight to a vector, in each bit position. The limit is the two
// 512-bit arithmetic ports, whatever the data. Highway's AVX3 target has no byte compress, hence intrinsics.
#include "cpu/histogram/bit_counter.hpp"
#include "cpu/runtime/prefetch.hpp"

#include <hwy/targets.h>

#if HWY_ARCH_X86_64
#include <immintrin.h>

#include <algorithm>
#include <bit>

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
  std::uint8_t bytes[kBlockBytes + 2 * kGroupBytes] = {};
  Index size = 0;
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

/// Counts whole groups, and moves the rest to the front.
FAIRSPEED_VBMI2_INLINE void drain(Queue& queue) {
  if (queue.size < kGroupBytes) return;
  __m512i sums[kLevels];
  for (int level = 0; level < kLevels; ++level) sums[level] = queue.sums[level];
  __m512i counters = _mm512_setzero_si512();
  const std::uint8_t* group = queue.bytes;
  for (; queue.size >= kGroupBytes; queue.size -= kGroupBytes, group += kGroupBytes) {
    counters = spread(add_words<kLevels>(group, sums), counters);
  }
  for (int level = 0; level < kLevels; ++level) queue.sums[level] = sums[level];
  add_counters(counters, kLevels, queue);
  for (Index i = 0; i < kGroupBytes; i += kVectorBytes) {
    _mm512_storeu_si512(queue.bytes + i, _mm512_loadu_si512(group + i));
  }
}

FAIRSPEED_VBMI2_INLINE void enqueue(const std::uint8_t* bytes, Index count, Queue* queues) {
  std::uint8_t* ends[kQueues];
  for (int q = 0; q < kQueues; ++q) ends[q] = queues[q].bytes + queues[q].size;
  for (Index i = 0; i < count; i += kVectorBytes) {
    prefetch_to_l2(bytes + i + kBlockBytes);
    const __m512i values = _mm512_loadu_si512(bytes + i);
    const __mmask64 top = _mm512_movepi8_mask(values);
    const __mmask64 next = _mm512_movepi8_mask(_mm512_add_epi8(values, values));
    const __mmask64 members[kQueues] = {_mm512_testn_epi8_mask(values, _mm512_set1_epi8(-kQueueValues)),
                                        _kandn_mask64(top, next), _kandn_mask64(next, top),
                                        _kand_mask64(top, next)};
    std::uint64_t high = _cvtmask64_u64(top);
    std::uint64_t low = _cvtmask64_u64(next);
    asm("" : "+r"(high), "+r"(low));  // Keeps the logic on these off the vector ports.
    const int sizes[kQueues] = {std::popcount(~high & ~low), std::popcount(~high & low),
                                std::popcount(high & ~low), std::popcount(high & low)};
    for (int q = 0; q < kQueues; ++q) {
      _mm512_storeu_si512(ends[q], _mm512_maskz_compress_epi8(members[q], values));
      ends[q] += sizes[q];
    }
  }
  for (int q = 0; q < kQueues; ++q) queues[q].size = ends[q] - queues[q].bytes;
}

FAIRSPEED_VBMI2 void count_vectors(const std::uint8_t* bytes, Index count, Tally& tally) {
  Queue queues[kQueues];
  for (Index start = 0; start < count; start += kBlockBytes) {
    enqueue(bytes + start, std::min(kBlockBytes, count - start), queues);
    for (Queue& queue : queues) drain(queue);
  }
  for (int q = 0; q < kQueues; ++q) {
    Queue& queue = queues[q];
    for (int level = 0; level < kLevels; ++level) {
      add_counters(spread(queue.sums[level], _mm512_setzero_si512()), level, queue);
    }
    for (int value = 0; value < kQueueValues; ++value) tally[q * kQueueValues + value] += queue.counts[value];
    for (Index i = 0; i < queue.size; ++i) ++tally[queue.bytes[i]];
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
