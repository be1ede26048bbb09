// A radix sort on bytes, lowest first, in which each pass reads and writes the keys once (Adinets and
// Merrill, "Onesweep", 2022). A block counts the digits of a tile and publishes the counts, sorts the tile in
// shared memory, adds up what earlier tiles published, and writes each digit's keys as one run.
//
// Short runs waste memory bandwidth, so tiles are as large as they can be. A block that has a multiprocessor
// to itself must hide its own waits: half of its warps look back while the others sort, and it reads its next
// tile while it writes this one.
#pragma once

#include "gpu/runtime/prefetch.cuh"
#include "gpu/sort/census.cuh"
#include "gpu/sort/look_back.cuh"
#include "gpu/sort/records.cuh"
#include "gpu/sort/slots.cuh"

namespace fairspeed::sort {

/// A digit's records in a tile, counted from the start of the output's sector that the first falls in.
struct alignas(16) Run {
  std::uint32_t position;
  int slot;
  int begin;
  int end;
};

/// A block's share of a pass, and its shared memory.
template <class RecordType, int kThreadCount, int kKeysPerThread, int kBlocksPerSm>
struct Tile {
  using Record = RecordType;
  using Word = KeyOf<Record>;
  static constexpr bool kPairs = !std::is_same_v<Record, Word>;
  /// A lone block must read ahead. Wide keys have many passes that may find nothing to do, which costs least
  /// with only the resident blocks.
  static constexpr bool kTakesSeveral = kBlocksPerSm == 1 || sizeof(Word) == 8;
  static constexpr int kThreads = kThreadCount;
  static constexpr int kItems = kKeysPerThread;
  static constexpr int kResident = kBlocksPerSm;
  static constexpr int kWarps = kThreads / kWarp;
  static constexpr int kKeys = kThreads * kItems;
  static constexpr int kMeanRun = kKeys / kDigits;
  /// Shorter runs would leave most of a warp idle; see `write_runs`.
  static constexpr bool kWritesRuns = kMeanRun >= kWarp;
  /// A thread's records that take their slots in the same way.
  static constexpr int kGroup = kPairs ? 1 : 4;
  static_assert(kThreads >= kDigits && kItems % kGroup == 0);

  alignas(Record) std::uint32_t records[kKeys * kRecordWords<Record>];
  std::uint32_t slots[kWarps][kDigits];  ///< Each warp's counts, and then its next slot for each digit.
  std::uint32_t offsets[kDigits];        ///< From a digit's slots to its positions in the output.
  Run runs[kWritesRuns ? kDigits : 1];
  alignas(16) std::uint32_t warp_totals[kDigits / kWarp];
  int next;            ///< The tile that the block takes next.
  volatile int place;  ///< Read from here, so that the compiler does not keep every digit in a register.

  __device__ auto sorted() { return records_at<Record>(records, kKeys); }
  __device__ std::uint32_t* own_slots() { return slots[threadIdx.x / kWarp]; }
};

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

  /// Tiles are handed out in the order that blocks ask, so none waits for a block that is not running.
  __device__ int take_tile() const { return atomicAdd(&census->tiles_begun[place], 1); }
};

/// Where a pass stands among those that run.
template <class Word>
struct Turn {
  int passes_after;
  Word sorted_bits;  ///< Those of the passes before.

  __device__ bool is_first() const { return sorted_bits == 0; }
};

template <class Word>
__device__ Turn<Word> turn_of(int place, unsigned places) {
  Turn<Word> turn{__popc(places >> place) - 1, 0};
#pragma unroll
  for (int earlier = 0; earlier < kPlaces<Word>; ++earlier) {
    if (earlier < place && (places >> earlier) % 2 != 0) turn.sorted_bits |= Word{kDigits - 1} << 8 * earlier;
  }
  return turn;
}

template <class T>
using Held = typename T::Record[T::kItems];

/// Of this thread's first record. A warp takes consecutive ones.
template <class T>
__device__ std::uint32_t first_position(int index) {
  return std::uint32_t{T::kKeys} * index + threadIdx.x / kWarp * (kWarp * T::kItems) + threadIdx.x % kWarp;
}

/// Below 1 for a tile that is past the end.
template <class T>
__device__ int size_of(int index, Index n) {
  return min(n - Index{index} * T::kKeys, Index{T::kKeys});
}

/// A short tile is padded with the `largest` key, which stays at its end.
template <class T, class From>
__device__ void read_records(Held<T>& records, From from, int index, Index n, typename T::Word largest) {
  const std::uint32_t first = first_position<T>(index);
  from = advanced<typename T::Record>(from, first);
  if (size_of<T>(index, n) == T::kKeys) {
#pragma unroll
    for (int i = 0; i < T::kItems; ++i) load(records[i], from, i * kWarp);
  } else {
    const int left = n - first;
#pragma unroll
    for (int i = 0; i < T::kItems; ++i) {
      records[i] = {largest};
      if (i * kWarp < left) load(records[i], from, i * kWarp);
    }
  }
}

template <class Record>
__device__ void fetch(const Record* from, Index begin, int count) {
  cuda::prefetch(from + begin, count);
}
template <class Word>
__device__ void fetch(Columns<Word> from, Index begin, int count) {
  fetch(from.keys, begin, count);
  if (from.payload != nullptr) fetch(from.payload, begin, count);
}

/// Does not wait for the records, so it leaves those of the input to be coded.
template <class T, class P>
__device__ void read_tile(Held<T>& records, const P& pass, Turn<typename T::Word> turn, int index) {
  constexpr auto kLargest = ~typename T::Word{0};
  const auto read = [&](auto from, auto largest) {
    read_records<T>(records, from, index, pass.n, largest);
    const Index later = Index{index + pass.tiles_ahead} * T::kKeys;
    if (later + T::kKeys <= pass.n) fetch(from, later, T::kKeys);
  };
  if (turn.is_first()) {
    read(pass.input.columns, pass.input.order.bits(kLargest));
  } else {
    read(records_at<typename T::Record>(pass.spare[(turn.passes_after + 1) % 2], pass.n), kLargest);
  }
}

/// In an argsort, which the kernels of an UnsignedOrder are not given, the payloads are made here too.
template <class T, class Order>
__device__ void code_records(Held<T>& records, const Coded<Source<typename T::Word>, Order>& input,
                             int index) {
#pragma unroll
  for (auto& record : records) key_of(record) = input.order.code(key_of(record));
  if constexpr (T::kPairs && !std::is_empty_v<Order>) {
    if (input.columns.payload != nullptr) return;
    std::uint32_t first = first_position<T>(index);
    // Hidden from the compiler, which would otherwise keep each record's offset from tile to tile.
    asm("" : "+r"(first));
#pragma unroll
    for (int i = 0; i < T::kItems; ++i) records[i].y = first + i * kWarp;
  }
}

template <class T, class P>
__device__ void count_digits(T& tile, const Held<T>& records, const P& pass) {
  std::uint32_t* const slots = tile.own_slots();
#pragma unroll
  for (int digit = 0; digit < kDigits; digit += kWarp) slots[digit + threadIdx.x % kWarp] = 0;
  __syncwarp();
#pragma unroll
  for (const auto& record : records) atomicAdd(&slots[pass.digit(record, pass.place)], 1);
  __syncthreads();
}

struct DigitSlots {
  std::uint32_t count = 0;
  std::uint32_t first = 0;
};

/// Publishes the warps' counts and turns them into slots. Thread d gets the tile's slots of digit d.
/// Meanwhile the last thread takes the next tile.
template <class T, class P>
__device__ DigitSlots assign_slots(T& tile, const P& pass, int index) {
  const bool takes_next = T::kTakesSeveral && threadIdx.x == T::kThreads - 1;
  const int next = takes_next ? pass.take_tile() : 0;
  const int digit = threadIdx.x;
  DigitSlots own;
  if (digit < kDigits) {
    for (int warp = 0; warp < T::kWarps; ++warp) own.count += tile.slots[warp][digit];
    publish(pass.published + Index{index} * kDigits + digit, 1 + own.count);
    const std::uint32_t sum = sum_up_to_lane(own.count);
    if (digit % kWarp == kWarp - 1) tile.warp_totals[digit / kWarp] = sum;
    own.first = sum - own.count;
  }
  __syncthreads();
  if (digit < kDigits) {
    for (int warp = 0; const std::uint32_t total : tile.warp_totals)
      own.first += warp++ < digit / kWarp ? total : 0;
    std::uint32_t slot = own.first;
    for (int warp = 0; warp < T::kWarps; ++warp) {
      const std::uint32_t count = tile.slots[warp][digit];
      tile.slots[warp][digit] = slot;
      slot += count;
    }
  }
  if (takes_next) tile.next = next;
  __syncthreads();
  return own;
}

/// Moves a thread's records from kBegin to kEnd into their slots.
template <int kBegin, int kEnd, class T, class P>
__device__ void fill_slots(T& tile, const Held<T>& records, const P& pass, Turn<typename T::Word> turn,
                           bool is_full) {
  std::uint32_t* const slots = tile.own_slots();
  const int place = tile.place;
  const int minus_one = __ballot_sync(kAllLanes, true);
#pragma unroll
  for (int first = kBegin; first < kEnd; first += T::kGroup) {
    const int last = first + T::kGroup - 1;
    if (!T::kPairs &&
        may_take_any_slots(key_of(records[first]), key_of(records[last]), turn.sorted_bits, place, is_full)) {
      std::uint32_t taken[T::kGroup];
#pragma unroll
      for (int i = 0; i < T::kGroup; ++i)
        taken[i] = take_any_slot(slots, pass.digit(records[first + i], place));
#pragma unroll
      for (int i = 0; i < T::kGroup; ++i) store(records[first + i], tile.sorted(), taken[i]);
    } else {
#pragma unroll
      for (int i = first; i <= last; ++i)
        store(records[i], tile.sorted(), take_slot_in_order(slots, pass.digit(records[i], place), minus_one));
    }
  }
}

/// Thread d finds where the tile's run of digit d goes.
template <class T, class P>
__device__ void place_run(T& tile, const P& pass, int index, int size, DigitSlots own) {
  constexpr int kSector = 32 / sizeof(std::uint32_t);
  const int digit = threadIdx.x;
  const int count = own.count - (digit == kDigits - 1 ? T::kKeys - size : 0);
  const std::uint32_t start = pass.census->starts[pass.place][digit];
  const std::uint32_t earlier = look_back(pass.published + digit, index);
  publish(pass.published + Index{index} * kDigits + digit, kRunningTotal | (earlier + count));
  const std::uint32_t position = start + earlier;
  tile.offsets[digit] = position - own.first;
  if constexpr (T::kWritesRuns) {
    const int skipped = position % kSector;
    tile.runs[digit] = {position - skipped, static_cast<int>(own.first) - skipped, skipped, skipped + count};
  }
}

/// A warp writes a digit's run from the start of its first sector, so that only its two ends are parts of
/// one.
template <class T, class To>
__device__ void write_runs(T& tile, To to) {
  constexpr int kAtOnce = T::kResident == 1 && T::kPairs ? 2 : 4;
  constexpr int kUsual = round_up(T::kMeanRun + 20, kWarp);
  const int lane = threadIdx.x % kWarp;
  const Run* const runs = tile.runs + threadIdx.x / kWarp;
  int longest = 0;
#pragma unroll kAtOnce
  for (int k = 0; k < kDigits; k += T::kWarps) {
    const Run run = runs[k];
    const auto own = advanced<typename T::Record>(to, run.position + lane);
#pragma unroll
    for (int i = 0; i < kUsual; i += kWarp) {
      if ((i > 0 || lane >= run.begin) && i < run.end - lane)
        store(record_at(tile.sorted(), run.slot + lane + i), own, i);
    }
    longest = max(longest, run.end);
  }
  if (longest <= kUsual) return;
#pragma unroll 1
  for (int k = 0; k < kDigits; k += T::kWarps) {
    const Run run = runs[k];
#pragma unroll 1
    for (int i = kUsual + lane; i < run.end; i += kWarp)
      store(record_at(tile.sorted(), run.slot + i), to, run.position + i);
  }
}

/// With a long run, one warp would keep the others waiting, so they then share the slots evenly.
template <class T, class P, class To>
__device__ void write_tile(T& tile, int size, bool has_long_run, const P& pass, To to) {
  if (T::kWritesRuns && !has_long_run) return write_runs(tile, to);
  constexpr int kAtOnce = T::kItems % 4 == 0 ? 4 : 2;
  static_assert(T::kItems % kAtOnce == 0);
#pragma unroll 2
  for (int first = threadIdx.x; first < T::kKeys; first += kAtOnce * T::kThreads) {
    typename T::Record records[kAtOnce];
    std::uint32_t offsets[kAtOnce];
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) {
      records[i] = record_at(tile.sorted(), first + i * T::kThreads);
      offsets[i] = tile.offsets[pass.digit(records[i], pass.place)];
    }
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) {
      if (const int slot = first + i * T::kThreads; slot < size) store(records[i], to, offsets[i] + slot);
    }
  }
}

/// A tile's own look-back starts halfway through its sort, by when the tiles before it have mostly published.
template <class T, class Order>
__global__ void __launch_bounds__(T::kThreads, T::kResident)
    sweep(const __grid_constant__ Pass<typename T::Word, Order> pass) {
  using Record = typename T::Record;
  constexpr int kHalf = T::kItems / T::kGroup / 2 * T::kGroup;
  extern __shared__ uint4 shared_memory[];
  T& tile = *reinterpret_cast<T*>(shared_memory);

  if (threadIdx.x == 0) {
    tile.next = pass.take_tile();
    tile.place = pass.place;
  }
  const unsigned places = pass.census->places;
  if ((places >> pass.place) % 2 == 0) return;
  const auto turn = turn_of<typename T::Word>(pass.place, places);
  __syncthreads();

  Held<T> records;
  int index = tile.next;
  const auto is_left = [&] { return Index{index} * T::kKeys < pass.n; };
  if (!is_left()) return;
  read_tile<T>(records, pass, turn, index);
  do {
    const int size = size_of<T>(index, pass.n);
    if (turn.is_first()) code_records<T>(records, pass.input, index);
    count_digits(tile, records, pass);
    const DigitSlots own = assign_slots(tile, pass, index);
    fill_slots<0, kHalf>(tile, records, pass, turn, size == T::kKeys);
    if (threadIdx.x < kDigits) place_run(tile, pass, index, size, own);
    fill_slots<kHalf, T::kItems>(tile, records, pass, turn, size == T::kKeys);
    if constexpr (T::kTakesSeveral) {
      index = tile.next;
      read_tile<T>(records, pass, turn, index);
    }
    const bool has_long_run = __syncthreads_or(own.count > 4 * T::kMeanRun);
    if (turn.passes_after == 0) {
      write_tile(tile, size, has_long_run, pass, pass.output);
    } else {
      write_tile(tile, size, has_long_run, pass,
                 records_at<Record>(pass.spare[turn.passes_after % 2], pass.n));
    }
  } while (T::kTakesSeveral && is_left());
}

}  // namespace fairspeed::sort
