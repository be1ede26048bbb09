// A record is a key's code, alone or with its payload. These move one between registers and memory.
#pragma once

#include <cstdint>
#include <type_traits>

#include "workloads/sort/kernels/key_order.hpp"
#include "workloads/sort/sort.hpp"

namespace fairspeed::sort {

struct WidePair {
  std::uint64_t x;  ///< The key, and then its payload, named as in the `uint2` of a narrow key.
  std::uint32_t y;
};
using WidePairs = Target<std::uint64_t>;

template <class Word>
using PairOf = std::conditional_t<sizeof(Word) == 4, uint2, WidePair>;

template <class Record>
constexpr int kRecordWords = std::is_same_v<Record, WidePair> ? 3 : sizeof(Record) / sizeof(std::uint32_t);

template <class Record>
__device__ auto& key_of(Record& record) {
  if constexpr (std::is_integral_v<Record>) {
    return record;
  } else {
    return record.x;
  }
}
template <class Record>
using KeyOf = std::conditional_t<std::is_same_v<Record, std::uint64_t> || std::is_same_v<Record, WidePair>,
                                 std::uint64_t, std::uint32_t>;

/// Equal keys need equal places only if they have payloads to keep in order.
template <class Record, class Order>
__device__ auto place_of(const Record& record, const Order& order) {
  return std::is_integral_v<Record> ? key_of(record) : order.tied(key_of(record));
}

/// Where `count` records lie between passes. A narrow key is beside its payload, which doubles the length of
/// a run; wide keys and their payloads are two columns.
template <class Record>
__device__ auto records_at(std::uint32_t* words, Index count) {
  if constexpr (std::is_same_v<Record, WidePair>) {
    return WidePairs{reinterpret_cast<std::uint64_t*>(words), words + 2 * count};
  } else {
    return reinterpret_cast<Record*>(words);
  }
}

template <class Record>
__device__ Record record_at(const Record* from, Index i) {
  return from[i];
}
__device__ inline WidePair record_at(WidePairs from, Index i) { return {from.keys[i], from.payload[i]}; }

template <class Record>
__device__ void load(Record& record, const Record* from, Index i) {
  record = __ldcg(from + i);
}
__device__ inline void load(WidePair& record, WidePairs from, Index i) {
  record = {__ldcg(from.keys + i), __ldcg(from.payload + i)};
}

/// From the case's own input, so the key is not yet coded, and an argsort's payload is missing.
template <class Record, class Word>
__device__ void load(Record& record, Source<Word> from, Index i) {
  const Word bits = __ldcg(from.keys + i);
  if constexpr (std::is_integral_v<Record>) {
    record = bits;
  } else {
    record = {bits, from.payload != nullptr ? __ldcg(from.payload + i) : 0};
  }
}

template <class Record>
__device__ void store(Record record, Record* to, std::uint32_t i) {
  to[i] = record;
}
__device__ inline void store(WidePair record, WidePairs to, std::uint32_t i) {
  to.keys[i] = record.x;
  to.payload[i] = record.y;
}

/// The case's own input or output, and the order that codes its keys.
template <class Columns, class Order>
struct Coded {
  Columns columns;
  Order order;
};

template <class Record, class Word, class Order>
__device__ void store(Record record, const Coded<Target<Word>, Order>& to, std::uint32_t i) {
  to.columns.keys[i] = to.order.bits(key_of(record));
  if constexpr (!std::is_integral_v<Record>) to.columns.payload[i] = record.y;
}

/// What starts `i` records later. It is hidden from the compiler, which would work it out again for each
/// record.
template <class Record, class T>
__device__ T* advanced(T* first, std::uint32_t i) {
  first += i;
  asm("" : "+l"(first));
  __builtin_assume(__isGlobal(first));
  return first;
}
template <class Record, class Word>
__device__ Columns<Word> advanced(Columns<Word> columns, std::uint32_t i) {
  // Only an input may lack the payloads of pairs.
  const bool has_payload =
      !std::is_integral_v<Record> && (!std::is_const_v<Word> || columns.payload != nullptr);
  return {advanced<Record>(columns.keys, i), has_payload ? advanced<Record>(columns.payload, i) : nullptr};
}
template <class Record, class Word, class Order>
__device__ Coded<Target<Word>, Order> advanced(const Coded<Target<Word>, Order>& to, std::uint32_t i) {
  return {advanced<Record>(to.columns, i), to.order};
}

}  // namespace fairspeed::sort
