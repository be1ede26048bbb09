// A tag is a 32-bit stand-in for a wide key, or for one with a payload: the leading bits that the digit
// leaves of the key, above the key's position in its segment. Sorting tags is stable, and gives the order in
// which to gather the keys.

// Included once for each SIMD target.
#if defined(FAIRSPEED_SORT_TAGS) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_SORT_TAGS
#undef FAIRSPEED_SORT_TAGS
#else
#define FAIRSPEED_SORT_TAGS
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include "cpu/sort/network-inl.hpp"
#include "cpu/sort/places-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::sort::HWY_NAMESPACE {

class Tags {
 public:
  explicit Tags(Segment segment)
      : segment_(segment), positions_(std::bit_ceil(static_cast<std::uint32_t>(segment.size())) - 1) {}

  int key_bits() const { return std::countl_zero(positions_); }

  /// Writes the tags of kBatchKeys keys from position `first` on, whose fractions have `bits` bits left.
  HWY_INLINE void make(const std::uint32_t* fractions, int bits, Index first, std::uint32_t* tags) const {
    const Words d;
    const Vector positions = hn::Set(d, positions_);
    Vector position = hn::Iota(d, first - segment_.begin);
    for (Index i = 0; i < kBatchKeys; i += kLanes, position = hn::Add(position, hn::Set(d, kLanes))) {
      const Vector key = hn::ShiftLeftSame(hn::Load(d, fractions + i), 32 - bits);
      hn::Store(hn::Or(hn::AndNot(positions, key), position), d, tags + i);
    }
  }

  /// Puts sorted tags whose key bits are equal into the order of their whole keys. Reads a vector past `end`.
  template <class Word>
  void break_ties(const KeyOrder<Word>& order, const Word* keys, std::uint32_t* tag,
                  std::uint32_t* end) const {
    const Words d;
    const auto place = [&](std::uint32_t of) {
      return order.place(keys[segment_.begin + (of & positions_)]);
    };
    while (tag + 1 < end) {
      const Vector change =
          hn::AndNot(hn::Set(d, positions_), hn::Xor(hn::LoadU(d, tag), hn::LoadU(d, tag + 1)));
      const auto tied = hn::Eq(change, hn::Zero(d));
      if (HWY_LIKELY(hn::AllFalse(d, tied))) {
        tag += kLanes;
        continue;
      }
      std::uint32_t* const first = tag + hn::FindFirstTrue(d, tied);
      bool ordered = true;
      for (tag = first + 1; tag < end && (*tag ^ *first) <= positions_; ++tag) {
        ordered &= place(tag[-1]) <= place(*tag);
      }
      if (!ordered)
        std::sort(first, tag,
                  [&](auto a, auto b) { return std::pair(place(a), a) < std::pair(place(b), b); });
    }
  }

  /// Where a tag holds all that its leaf leaves of a 32-bit code, this gives back the keys of `count` tags,
  /// and more up to a whole vector. `lowest` is the leaf's lowest code, and `bits` how many the tag holds.
  HWY_INLINE void restore(const KeyOrder<std::uint32_t> order, const std::uint32_t* tags, Index count,
                          std::uint32_t lowest, int bits, std::uint32_t* HWY_RESTRICT keys) const {
    for (Index first = 0; first < count; first += kLanes, tags += kLanes, keys += kLanes) {
      for (Index i = 0; i < kLanes; ++i) keys[i] = order.bits(lowest + (tags[i] >> 1 >> (31 - bits)));
    }
  }

  /// Writes `part` of the segment of `to` in the order of the segment's `tags`, beside which `restored` is
  /// null or holds their keys. With `stream`, it goes past the caches, and hwy::FlushStream must follow.
  template <class Word>
  void gather(const std::uint32_t* tags, const Word* restored, Source<Word> from, Target<Word> to,
              Segment part, bool stream) const {
    const Index skipped = part.begin - segment_.begin;
    tags += skipped;
    const auto first = static_cast<std::uint32_t>(segment_.begin);
    if (restored != nullptr) {
      write_column(tags, Ready<Word>{restored + skipped}, to.keys, part, stream);
    } else {
      write_column(tags, Gathered<Word>{from.keys + first}, to.keys, part, stream);
    }
    if (from.payload != nullptr) {
      write_column(tags, Gathered<std::uint32_t>{from.payload + first}, to.payload, part, stream);
    } else if (to.payload != nullptr) {
      write_column(tags, Counted{first}, to.payload, part, stream);
    }
  }

 private:
  /// These give a column's value for tag `i`, which holds `position`, and the same for a vector of tags.
  template <class T>
  struct Gathered {
    const T* column;

    HWY_INLINE T at(Index /*i*/, std::uint32_t position) const { return column[position]; }
    template <class D, class V>
    HWY_INLINE hn::Vec<D> at(D d, Index /*i*/, V positions) const {
      const hn::RebindToSigned<D> index;
      if constexpr (sizeof(T) == sizeof(std::uint32_t)) {
        return hn::GatherIndex(d, column, hn::BitCast(index, positions));
      } else {
        return hn::GatherIndex(d, column, hn::BitCast(index, hn::PromoteTo(d, positions)));
      }
    }
  };
  template <class T>
  struct Ready {
    const T* values;

    HWY_INLINE T at(Index i, std::uint32_t /*position*/) const { return values[i]; }
    template <class D, class V>
    HWY_INLINE hn::Vec<D> at(D d, Index i, V /*positions*/) const {
      return hn::LoadU(d, values + i);
    }
  };
  struct Counted {
    std::uint32_t first;

    HWY_INLINE std::uint32_t at(Index /*i*/, std::uint32_t position) const { return first + position; }
    template <class D>
    HWY_INLINE Vector at(D d, Index /*i*/, Vector positions) const {
      return hn::Add(hn::Set(d, first), positions);
    }
  };

  template <class Column, class T>
  HWY_NOINLINE void write_column(const std::uint32_t* tags, Column from, T* to, Segment part,
                                 bool stream) const {
    const hn::Repartition<T, Words> d;
    const hn::Rebind<std::uint32_t, decltype(d)> narrow;
    constexpr Index kCount = hn::MaxLanes(decltype(d)());
    const std::uint32_t positions = positions_;
    const Index size = part.size();
    const Index unaligned = std::min(-part.begin & (kLineKeys - 1), size);
    to += part.begin;
    Index i = 0;
    for (; i < unaligned; ++i) to[i] = from.at(i, tags[i] & positions);
    for (; i + kCount <= size; i += kCount) {
      const auto values = from.at(d, i, hn::And(hn::LoadU(narrow, tags + i), hn::Set(narrow, positions)));
      stream ? hn::Stream(values, d, to + i) : hn::Store(values, d, to + i);
    }
    for (; i < size; ++i) to[i] = from.at(i, tags[i] & positions);
  }

  Segment segment_;
  std::uint32_t positions_;  ///< The bits of a tag that hold the position.
};

}  // namespace fairspeed::sort::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
