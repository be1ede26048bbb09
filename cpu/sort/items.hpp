// What the libraries sort. They work in place and are not stable, so they get a copy of the keys as unsigned
// integers, and with a payload each of those packed above its position.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "common/core/contender.hpp"
#include "cpu/runtime/prefetch.hpp"
#include "workloads/sort/kernels/key_order.hpp"
#include "workloads/sort/sort.hpp"

namespace fairspeed::sort {

template <class Word, bool kPairs>
struct Items {
  using Packed = std::conditional_t<sizeof(Word) == 4, std::uint64_t, unsigned __int128>;
  using Item = std::conditional_t<kPairs, Packed, Word>;
  static constexpr int kBits = 8 * sizeof(Word);

  KeyOrder<Word> order;
  Source<Word> from;
  Target<Word> to;
  Item* items;
  Index n;

  Word place_at(Index i) const { return kPairs ? order.place(from.keys[i]) : order.code(from.keys[i]); }

  Item item_at(Index i) const {
    if constexpr (kPairs) return Item{place_at(i)} << kBits | i;
    return place_at(i);
  }

  void pack(Index begin, Index end) const {
    const Items local = *this;
    if (!kPairs && order.is_unsigned()) {
      std::copy(from.keys + begin, from.keys + end, to.keys + begin);
    } else {
      for (Index i = begin; i < end; ++i) local.items[i] = local.item_at(i);
    }
  }

  /// Turns sorted items into the output.
  void unpack(Index begin, Index end) const {
    const auto [key_order, input, output, sorted, count] = *this;
    if constexpr (kPairs) {
      constexpr Index kAhead = 32;
      for (Index i = begin; i < end; ++i) {
        if (input.payload != nullptr && i + kAhead < end) {
          prefetch_to_l1(input.payload + static_cast<std::uint32_t>(sorted[i + kAhead]));
        }
        const auto position = static_cast<std::uint32_t>(sorted[i]);
        const auto place = static_cast<Word>(sorted[i] >> kBits);
        // Only the input knows a zero's sign.
        const bool is_zero = key_order.has_ties() && place == key_order.zero;
        output.keys[i] = is_zero ? input.keys[position] : key_order.bits(place);
        output.payload[i] = input.payload_at(position);
      }
    } else if (!key_order.is_unsigned()) {
      for (Index i = begin; i < end; ++i) sorted[i] = key_order.bits(sorted[i]);
    }
  }
};

/// A contender that calls `Library::sort` with the `Items` of a case.
template <class Word, class Library>
class OnItems {
 public:
  OnItems(const Sort& problem, const Sort::Buffers& /*constants*/, Context& context)
      : library_(problem, context), order_(order_for<Word>(problem)) {
    if (problem.has_payload()) packed_ = context.allocate<typename Items<Word, true>::Item>(problem.n);
  }

  void run(const Sort& problem, const Sort::Buffers& buffers, Context& /*context*/) {
    const Target<Word> to = buffers.output<Word>();
    if (problem.has_payload()) {
      library_.sort(Items<Word, true>{order_, buffers.input<Word>(), to, packed_.data(), problem.n});
    } else {
      library_.sort(Items<Word, false>{order_, buffers.input<Word>(), to, to.keys, problem.n});
    }
  }

 private:
  Library library_;
  KeyOrder<Word> order_;
  Scratch<typename Items<Word, true>::Item> packed_;
};

template <class Library>
struct ByLibrary {
  template <class Key>
  using Contender = OnItems<WordOf<Key>, Library>;
};

/// A library of which `sort_items(first, last)` is one call, between a parallel packing and unpacking.
template <class Library>
struct InOneCall {
  InOneCall(const Sort& /*problem*/, Context& context) { Library::describe(context); }

  static void sort(const auto& items) {
    constexpr Index kGrain = 1 << 16;
    parallel_for(items.n, kGrain, [&](Index begin, Index end) { items.pack(begin, end); });
    Library::sort_items(items.items, items.items + items.n);
    parallel_for(items.n, kGrain, [&](Index begin, Index end) { items.unpack(begin, end); });
  }
};

}  // namespace fairspeed::sort
