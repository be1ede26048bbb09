// A radix sort on bytes, lowest first, in which each pass reads and writes the keys once (Adinets and
// Merrill, "Onesweep", 2022). A block counts the digits of a tile and publishes the counts, sorts the tile in
// shared memory, adds up what earlier tiles published, and writes each digit's keys as one run.
//
// Short runs waste memory bandwidth, and ranking keys and waiting for earlier tiles take time beside that.
// Tiles are therefore large, and a block reads the counts of several earlier ones at once.
#pragma once

#include "gpu/runtime/prefetch.cuh"
#include "gpu/sort/census.cuh"
#include "gpu/sort/records.cuh"

namespace fairspeed::sort {

/// A block's share of a pass, and its shared memory.
template <class RecordType, int kThreadCount, int kKeysPerThread, int kBlocksPerSm>
struct Tile {
  using Record = RecordType;
  using Word = KeyOf<Record>;
  static constexpr bool kPairs = !std::is_same_v<Record, Word>;
  /// Wide keys have many passes that may find nothing to do, which costs least with only the resident blocks.
  static constexpr bool kTakesSeveral = sizeof(Word) == 8;
  static constexpr int kThreads = kThreadCount;
  static constexpr int kItems = kKeysPerThread;
  static constexpr int kResident = kBlocksPerSm;
  static constexpr int kWarps = kThreads / kWarp;
  static constexpr int kKeys = kThreads * kItems;
  static constexpr int kMeanRun = kKeys / kDigits;
  /// Shorter runs would leave most of a warp idle; see `write_runs`.
  static constexpr bool kWritesRuns = kMeanRun >= kWarp;
  static_assert(kThreads >= kDigits && kKeys < 1 << 16);

  alignas(Record) std::uint32_t records[kKeys * kRecordWords<Record>];
  std::uint32_t slots[kWarps][kDigits];  ///< Each warp's counts, and then its next slot for each digit.
  std::uint32_t offsets[kDigits];        ///< From a digit's slots to its positions in the output.
  std::uint32_t runs[kDigits];           ///< Each digit's first slot, and its count in the upper half.
  std::uint32_t warp_totals[kDigits / kWarp];
  std::uint32_t index;

  __device__ auto sorted() { return records_at<Record>(records, kKeys); }
};

// A tile publishes a word for each digit: first 1 + its own count, and later kRunningTotal + the count of all
// tiles up to itself.
constexpr std::uint32_t kRunningTotal = 1u << 31;
static_assert(Sort::kMostKeys <= kRunningTotal);
/// Earlier tiles whose words are read at once, since each read takes as long as many tiles take to start.
constexpr int kWindow = 8;
/// Prefetched tiles take up this share of L2. More would push out the lines that are half written.
constexpr int kPrefetchOneIn = 8;

template <class Word, class Order>
struct Pass {
  Coded<Source<Word>, Order> input;
  Coded<Target<Word>, Order> output;
  std::uint32_t* spare[2];  ///< Passes alternate between these; see `records_at`.
  Index n;
  Census<Word>* census;
  std::uint32_t* published;  ///< [tiles][kDigits], zero at the start.
  int place;
  int tiles_ahead;  ///< Which later tile a block brings into L2.

  template <class Record>
  __device__ std::uint32_t digit(const Record& record, int of_place) const {
    return digit_of(place_of(record, input.order), of_place);
  }
};

__device__ inline void publish(std::uint32_t* word, std::uint32_t value) {
  asm volatile("st.relaxed.gpu.global.u32 [%0], %1;" ::"l"(word), "r"(value));
}

__device__ inline std::uint32_t peek(const std::uint32_t* word) {
  std::uint32_t value;
  asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(word));
  return value;
}

/// How many keys of one digit the tiles before `tile` hold. `words` is that digit's word of the first tile.
__device__ inline std::uint32_t look_back(const std::uint32_t* words, int tile) {
  std::uint32_t total = 0;
  for (;; tile -= kWindow) {
    const std::uint32_t* const own = words + Index{tile} * kDigits;
    std::uint32_t seen[kWindow];
#pragma unroll
    for (int i = 0; i < kWindow; ++i) seen[i] = i < tile ? peek(own - (i + 1) * kDigits) : kRunningTotal;
#pragma unroll
    for (int i = 0; i < kWindow; ++i) {
      while (seen[i] == 0) seen[i] = peek(own - (i + 1) * kDigits);
      if (seen[i] >= kRunningTotal) return total + (seen[i] - kRunningTotal);
      total += seen[i] - 1;
    }
  }
}

/// The lanes that hold the same digit as this one. Eight votes are much faster than the match instruction.
__device__ inline unsigned lanes_with(std::uint32_t digit) {
  unsigned same = kAllLanes;
#pragma unroll
  for (unsigned bit = 1; bit < kDigits; bit *= 2) {
    unsigned agree;
    asm volatile(
        "{ .reg .pred set; setp.ne.u32 set, %1, 0; vote.sync.ballot.b32 %0, set, -1; @!set not.b32 %0, %0; }"
        : "=r"(agree)
        : "r"(digit & bit));
    same &= agree;
  }
  return same;
}

/// Takes the next slot for `digit`. Lanes with the same digit get theirs in order.
__device__ inline std::uint32_t take_slot(std::uint32_t* slots, std::uint32_t digit) {
  const unsigned lane = threadIdx.x % kWarp;
  const unsigned same = lanes_with(digit);
  const int below = __popc(same & ((1u << lane) - 1));
  const unsigned last = kWarp - 1 - __clz(same);
  std::uint32_t first = 0;
  if (lane == last) first = atomicAdd(&slots[digit], below + 1);
  return __shfl_sync(kAllLanes, first, last) + below;
}

struct DigitRun {
  std::uint32_t count = 0;
  std::uint32_t first_slot = 0;
};

/// Publishes the warps' counts and turns them into slots. Thread d gets the tile's run of digit d.
template <class T>
__device__ DigitRun assign_slots(T& tile, std::uint32_t* own_words) {
  const int digit = threadIdx.x;
  DigitRun run;
  if (digit < kDigits) {
    for (int warp = 0; warp < T::kWarps; ++warp) run.count += tile.slots[warp][digit];
    publish(own_words + digit, 1 + run.count);
    const std::uint32_t sum = sum_up_to_lane(run.count);
    if (digit % kWarp == kWarp - 1) tile.warp_totals[digit / kWarp] = sum;
    run.first_slot = sum - run.count;
  }
  __syncthreads();
  if (digit < kDigits) {
    for (int warp = 0; warp < kDigits / kWarp; ++warp)
      run.first_slot += warp < digit / kWarp ? tile.warp_totals[warp] : 0;
    std::uint32_t slot = run.first_slot;
    for (int warp = 0; warp < T::kWarps; ++warp) {
      const std::uint32_t count = tile.slots[warp][digit];
      tile.slots[warp][digit] = slot;
      slot += count;
    }
  }
  __syncthreads();
  return run;
}

/// A warp takes consecutive keys. A short tile is padded with the largest key, which stays at its end.
template <bool kFull, class T, class From>
__device__ void read_tile(typename T::Record (&records)[T::kItems], From from, Index begin, int size) {
  const int first = threadIdx.x / kWarp * (kWarp * T::kItems) + threadIdx.x % kWarp;
#pragma unroll
  for (int i = 0; i < T::kItems; ++i) {
    records[i] = {~typename T::Word{0}};
    if (kFull || first + i * kWarp < size) load(records[i], from, begin + first + i * kWarp);
  }
}

template <class Record>
__device__ void fetch(const Record* from, Index begin, int count) {
  cuda::prefetch(from + begin, count);
}
__device__ inline void fetch(WidePairs from, Index begin, int count) {
  fetch(from.keys, begin, count);
  fetch(from.payload, begin, count);
}

/// A warp writes a digit's run from the start of its first sector, so that only its two ends are parts of
/// one.
template <class T, class To>
__device__ void write_runs(T& tile, To to) {
  constexpr int kSector = 32 / sizeof(std::uint32_t);
  constexpr int kUsualSteps = ceil_div(T::kMeanRun + 20, kWarp);
#pragma unroll 4
  for (int digit = threadIdx.x / kWarp; digit < kDigits; digit += T::kWarps) {
    const int first_slot = tile.runs[digit] & 0xffff;
    const int count = tile.runs[digit] >> 16;
    const std::uint32_t start = tile.offsets[digit] + first_slot;
    const auto write = [&](int i) { store(record_at(tile.sorted(), first_slot + i), to, start + i); };
    int i = static_cast<int>(threadIdx.x % kWarp - start % kSector);
#pragma unroll
    for (int step = 0; step < kUsualSteps; ++step, i += kWarp) {
      if (static_cast<unsigned>(i) < count) write(i);
    }
#pragma unroll 1
    for (; i < count; i += kWarp) write(i);
  }
}

/// With a long run, one warp would keep the others waiting, so they then share the slots evenly.
template <bool kFull, class T, class P, class To>
__device__ void write_tile(T& tile, int size, bool has_long_run, const P& pass, To to) {
  if (kFull && T::kWritesRuns && !has_long_run) return write_runs(tile, to);
#pragma unroll(kFull ? T::kItems : 1)
  for (int i = 0; i < T::kItems; ++i) {
    const int slot = i * T::kThreads + threadIdx.x;
    const typename T::Record record = record_at(tile.sorted(), slot);
    if (kFull || slot < size) store(record, to, tile.offsets[pass.digit(record, pass.place)] + slot);
  }
}

/// Only the last tile is not kFull. `places` has a bit for each pass that runs.
template <bool kFull, class T, class P>
__device__ void sort_tile(T& tile, const P& pass, unsigned places) {
  using Record = typename T::Record;
  const int index = tile.index;
  const Index begin = Index{index} * T::kKeys;
  const int size = kFull ? T::kKeys : pass.n - begin;
  const bool is_first = places % (1u << pass.place) == 0;
  const int passes_after = __popc(places >> pass.place) - 1;
  const auto previous = records_at<Record>(pass.spare[(passes_after + 1) % 2], pass.n);

  Record records[T::kItems];
  if (is_first) {
    read_tile<kFull, T>(records, pass.input, begin, size);
  } else {
    read_tile<kFull, T>(records, previous, begin, size);
  }
  if (const Index later = begin + Index{pass.tiles_ahead} * T::kKeys; later + T::kKeys <= pass.n) {
    if (is_first) {
      const auto [keys, payload] = pass.input.columns;
      fetch(keys, later, T::kKeys);
      if (T::kPairs && payload != nullptr) fetch(payload, later, T::kKeys);
    } else {
      fetch(previous, later, T::kKeys);
    }
  }
  std::uint32_t* const slots = tile.slots[threadIdx.x / kWarp];
#pragma unroll
  for (const Record& record : records) atomicAdd(&slots[pass.digit(record, pass.place)], 1);
  __syncthreads();

  std::uint32_t* const own_words = pass.published + Index{index} * kDigits;
  const DigitRun run = assign_slots(tile, own_words);
  // Hidden from the compiler, which would otherwise keep every digit in a register.
  int place = pass.place;
  asm volatile("" : "+r"(place));
  // Bare keys have no order to keep until a pass has given them one.
  if (kFull && !T::kPairs && is_first) {
#pragma unroll
    for (const Record& record : records)
      store(record, tile.sorted(), atomicAdd(&slots[pass.digit(record, place)], 1));
  } else {
#pragma unroll
    for (const Record& record : records)
      store(record, tile.sorted(), take_slot(slots, pass.digit(record, place)));
  }

  if (const int digit = threadIdx.x; digit < kDigits) {
    const std::uint32_t start = pass.census->starts[pass.place][digit];
    const std::uint32_t earlier = look_back(pass.published + digit, index);
    if (kFull) publish(own_words + digit, kRunningTotal | (earlier + run.count));
    tile.offsets[digit] = start + earlier - run.first_slot;
    tile.runs[digit] = run.first_slot | run.count << 16;
  }
  const bool has_long_run = __syncthreads_or(run.count > 4 * T::kMeanRun);

  if (passes_after == 0) {
    write_tile<kFull>(tile, size, has_long_run, pass, pass.output);
  } else {
    write_tile<kFull>(tile, size, has_long_run, pass,
                      records_at<Record>(pass.spare[passes_after % 2], pass.n));
  }
}

template <class T, class Order>
__global__ void __launch_bounds__(T::kThreads, T::kResident)
    sweep(const __grid_constant__ Pass<typename T::Word, Order> pass) {
  extern __shared__ uint4 shared_memory[];
  T& tile = *reinterpret_cast<T*>(shared_memory);

  do {
    // Tiles are handed out in the order that blocks start them, so none waits for a block that is not
    // running.
    if (threadIdx.x == 0) tile.index = atomicAdd(&pass.census->tiles_begun[pass.place], 1);
    const unsigned places = pass.census->places;
    if ((places >> pass.place) % 2 == 0) return;
    for (int digit = threadIdx.x % kWarp; digit < kDigits; digit += kWarp)
      tile.slots[threadIdx.x / kWarp][digit] = 0;
    __syncthreads();

    if ((Index{tile.index} + 1) * T::kKeys <= pass.n) {
      sort_tile<true>(tile, pass, places);
    } else {
      if (!T::kTakesSeveral || Index{tile.index} * T::kKeys < pass.n) sort_tile<false>(tile, pass, places);
      return;
    }
  } while (T::kTakesSeveral);
}

}  // namespace fairspeed::sort
