// Keys of every type are ordered as unsigned words, so that a kernel is written once for each width.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "common/core/numbers.hpp"
#include "workloads/sort/sort.hpp"

namespace fairspeed::sort {

template <class Key>
using WordOf = std::conditional_t<sizeof(Key) == 4, std::uint32_t, std::uint64_t>;

/// Takes a key's bits to a code, from which they can be had back, and the code to a place. Codes ascend with
/// the keys, and NaNs of either sign come last. Places do too, and are equal for equal keys: for both zeros,
/// and for all NaNs. The default is the order of unsigned keys.
template <class Word>
struct KeyOrder {
  Word flip = 0;  ///< Bits that count backwards in a negative key.
  Word bias = 0;
  Word minus_zero = 0;  ///< This and the next two are codes.
  Word zero = 0;
  Word first_nan = ~Word{0};

  FAIRSPEED_HOST_DEVICE constexpr Word code(Word bits) const { return flipped(bits) + bias; }
  FAIRSPEED_HOST_DEVICE constexpr Word bits(Word code) const { return flipped(code - bias); }
  FAIRSPEED_HOST_DEVICE constexpr Word tied(Word code) const {
    const Word merged = code == minus_zero ? zero : code;
    return merged < first_nan ? merged : ~Word{0};
  }
  FAIRSPEED_HOST_DEVICE constexpr Word place(Word bits) const { return tied(code(bits)); }

  bool is_unsigned() const { return bias == 0; }
  bool has_ties() const { return zero != minus_zero; }
  /// Codes as places, for keys without a payload, among which equal ones may come in any order.
  KeyOrder without_ties() const { return {flip, bias}; }

 private:
  FAIRSPEED_HOST_DEVICE constexpr Word flipped(Word word) const {
    return word ^ ((static_cast<std::make_signed_t<Word>>(word) >> (8 * sizeof(Word) - 1)) & flip);
  }
};

/// The order of unsigned keys, for a kernel that should spend no instruction on it.
template <class Word>
struct UnsignedOrder {
  FAIRSPEED_HOST_DEVICE static constexpr Word code(Word bits) { return bits; }
  FAIRSPEED_HOST_DEVICE static constexpr Word bits(Word code) { return code; }
  FAIRSPEED_HOST_DEVICE static constexpr Word tied(Word code) { return code; }
  FAIRSPEED_HOST_DEVICE static constexpr Word place(Word bits) { return bits; }
};

template <class Key>
FAIRSPEED_HOST_DEVICE constexpr KeyOrder<WordOf<Key>> order_of() {
  using Word = WordOf<Key>;
  constexpr Word kSign = ~(~Word{0} >> 1);
  if constexpr (std::is_floating_point_v<Key>) {
    // Minus infinity gets the code 0, so the negative NaNs below it wrap round to the top.
    constexpr Word kFraction = (Word{1} << (std::numeric_limits<Key>::digits - 1)) - 1;
    constexpr Word kZero = kSign - kFraction;
    return {~kSign, kZero, kZero - 1, kZero, 2 * kZero};
  } else {
    return {0, std::is_signed_v<Key> ? kSign : 0};
  }
}

/// The order of a type whose keys have the width of `Word`.
template <class Word>
KeyOrder<Word> order_of(DType dtype) {
  return KeyTypes::with(dtype, []<class Key>(Key) {
    if constexpr (sizeof(Key) == sizeof(Word)) return order_of<Key>();
    return KeyOrder<Word>();
  });
}

/// The cheapest order that sorts a case.
template <class Word>
KeyOrder<Word> order_for(const Sort& problem) {
  const KeyOrder<Word> order = order_of<Word>(problem.element());
  return problem.has_payload() ? order : order.without_ties();
}

}  // namespace fairspeed::sort
