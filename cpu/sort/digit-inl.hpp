// A digit takes a key's place to a 32-bit fraction that never descends, whose top bits are its bucket.
//
// For evenly spread keys the fraction is the place's share of their range, or for floating-point keys the
// value's. For others a table of a sample's cumulative counts evens it out. Where keys crowd round one value,
// the table is over the logarithm of their distance from it.

// Included once for each SIMD target.
#if defined(FAIRSPEED_SORT_DIGIT) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_SORT_DIGIT
#undef FAIRSPEED_SORT_DIGIT
#else
#define FAIRSPEED_SORT_DIGIT
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

#include "cpu/sort/network-inl.hpp"
#include "cpu/sort/places-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::sort::HWY_NAMESPACE {

/// Fills `places` from keys that are spread over a segment, at no fixed stride.
template <class Word>
void draw_sample(const KeyOrder<Word>& order, const Word* keys, Segment segment, std::span<Word> places) {
  constexpr std::uint32_t kGoldenRatio = 0x9e3779b9;
  std::uint32_t fraction = 0;
  for (Word& place : places) {
    fraction += kGoldenRatio;
    place = order.place(keys[segment.begin + (fraction * segment.size() >> 32)]);
  }
}

template <class Word>
class Digit {
 public:
  /// Has from half of `wanted` buckets to all of them, and at least two. Places outside the bounds, which
  /// must differ, go to the first and the last.
  Digit(Bounds<Word> bounds, Index wanted)
      : bounds_(bounds), up_(std::countl_zero(bounds.high - bounds.low)) {
    cut((bounds.high - bounds.low) << up_ >> (kBits - 32), std::max<Index>(wanted, 4));
  }

  Index buckets() const { return buckets_; }
  /// A fraction's bits below its bucket.
  int shift() const { return shift_; }
  /// These two are for 32-bit places and a digit that is not evened: the fraction's low bits that are always
  /// zero, and a bucket's lowest place.
  int spare_bits() const { return up_; }
  Word lowest(Index bucket) const { return bounds_.low + (static_cast<Word>(bucket << shift_) >> up_); }

  /// Whether a bucket and this many more bits of the fraction tell all places apart.
  bool is_exact_with(int bits) const {
    return !evened_ && scale_ == Scale::places && kBits - up_ <= std::min(32 - shift_ + bits, 32);
  }

  /// Whether a sample shows no part of the range to be twice as crowded as the mean.
  bool suits(std::span<const Word> sample) const {
    constexpr Index kParts = 16;
    const std::uint64_t scale = (kParts << 32) / buckets_;
    const Index count = std::min(std::ssize(sample), kTestedSamples);
    HWY_ALIGN std::uint32_t found[kTestedSamples];
    fractions(sample.data(), count, found);
    int counts[kParts] = {};
    for (Index i = 0; i < count; ++i) ++counts[(found[i] >> shift_) * scale >> 32];
    // Where buckets are fewer than parts, each is a part. The constant allows for chance.
    return std::ranges::max(counts) <= 3 * count / (2 * std::min(kParts, buckets_)) + 10;
  }

  /// Takes to cutting the values between `bounds` evenly, if they are floating-point and that suits the
  /// sample.
  bool cut_by_value(const KeyOrder<Word>& order, Bounds<Word> bounds, Index wanted,
                    std::span<const Word> sample) {
    if (order.flip == 0 || bounds.low == bounds.high) return false;
    // Just short of 2^31, whatever the rounding.
    constexpr Real kLargest = 0x1p31 - 0x1p11;
    // A sample's bounds leave some keys out, which would crowd the buckets at the ends.
    const Real margin = (value_at(order, bounds.high) - value_at(order, bounds.low)) / kMarginOneIn;
    const Real least = value_at(order, bounds.low) - margin;
    const Real most = value_at(order, bounds.high) + margin;
    const Real extent = most - least;
    if (!std::isnormal(extent) || !std::isnormal(kLargest / extent)) return false;
    const auto by_place = std::tuple(bounds_, shift_, buckets_, scale_);
    order_ = order;
    stretch_ = kLargest / extent;
    bounds_ = {order.place(std::bit_cast<Word>(least)), order.place(std::bit_cast<Word>(most))};
    scale_ = Scale::values;
    cut(~0u, std::max<Index>(wanted, 4));
    if (suits(sample)) return true;
    std::tie(bounds_, shift_, buckets_, scale_) = by_place;
    return false;
  }

  /// Whether sampled keys share a bucket so much more often than chance would have it that some must be
  /// crowded.
  bool is_lumpy(std::span<const Word> sample) const {
    HWY_ALIGN std::uint32_t found[kTestedSamples];
    const Index count = std::ssize(sample);
    fractions(sample.data(), count, found);
    std::uint16_t counts[kMostBuckets];
    std::fill_n(counts, buckets_, 0);
    Index pairs = 0;
    for (Index i = 0; i < count; ++i) pairs += counts[found[i] >> shift_]++;
    return pairs > 3 * count * count / (4 * buckets_) + 8;
  }

  /// Makes the buckets about equally full for keys like those of `sample`, which has kCentreSamples or more
  /// and is reordered. Tags need the fraction to be `fine`, far below its bucket.
  void even_out(std::span<Word> sample, Index wanted, bool fine) {
    const Index size = std::ssize(sample);
    const int linear_up = up_;
    Index company = count_cells(sample);
    // The table spreads a cell's keys evenly only if they are even within it, which a crowded cell's may not
    // be.
    if (company > size / kCrowdedOneIn) {
      centre_ = densest(sample.first(kCentreSamples));
      scale_ = Scale::logarithms;
      up_ = std::countl_zero(logarithm(bounds_.high, centre_) - logarithm(bounds_.low, centre_));
      const Index linear_company = std::exchange(company, count_cells(sample));
      if (2 * company > linear_company) {
        scale_ = Scale::places;
        up_ = linear_up;
        company = count_cells(sample);
      }
    }
    if (company < kLeastCompany) {
      cell_bits_ -= std::bit_width(static_cast<std::uint64_t>((kLeastCompany - 1) / company));
      count_cells(sample);
    }
    const std::uint32_t least = kSharedWidth >> cell_bits_;
    const std::uint32_t weight = (0xffff - kSharedWidth) / size;
    std::uint32_t start = 0;
    for (std::uint32_t& cell : std::span(cells_, 1 << cell_bits_)) {
      const std::uint32_t width = least + cell * weight;
      cell = start << 16 | width;
      start += width;
    }
    evened_ = true;
    fine_ = fine;
    cut((start << 16) - 1, std::max(wanted, kLeastEvenedBuckets));
  }

  /// `out` is aligned, and has room for `count` rounded up to whole vectors.
  HWY_NOINLINE void fractions(const Word* HWY_RESTRICT places, Index count,
                              std::uint32_t* HWY_RESTRICT out) const {
    const Word low = bounds_.low;
    const Word high = bounds_.high;
    const int up = up_;
    if (scale_ == Scale::logarithms) {
      const Word centre = centre_;
      const std::uint32_t least = logarithm(low, centre);
      for (Index i = 0; i < count; ++i)
        out[i] = (logarithm(clamp(places[i], low, high), centre) - least) << up;
    } else if (scale_ == Scale::values) {
      const KeyOrder<Word> order = order_;
      const Real least = value_at(order, low);
      const Real stretch = stretch_;
      for (Index i = 0; i < count; ++i) {
        const Real distance = value_at(order, clamp(places[i], low, high)) - least;
        out[i] = static_cast<std::uint32_t>(static_cast<std::int32_t>(distance * stretch)) << 1;
      }
    } else {
      for (Index i = 0; i < count; ++i) out[i] = (clamp(places[i], low, high) - low) << up >> (kBits - 32);
    }
    if (evened_) fine_ ? look_up<true>(out, count) : look_up<false>(out, count);
  }

 private:
  enum class Scale { places, values, logarithms };
  using Real = std::conditional_t<sizeof(Word) == 4, float, double>;

  static constexpr int kBits = 8 * sizeof(Word);
  /// One cell for each sign and exponent of a float64.
  static constexpr int kMostCellBits = 12;
  /// Cells are widened until a sampled key has this many in its own, or their counts would be mostly chance.
  static constexpr Index kLeastCompany = 16;
  /// Of 2^16 in all, this much goes to all cells alike, so that every bucket spans only part of the range.
  static constexpr std::uint32_t kSharedWidth = 1 << kMostCellBits;
  /// Logarithms are tried if a key shares its cell with more than this part of the sample.
  static constexpr Index kCrowdedOneIn = 4;

  static constexpr Index kCentreSamples = 64;
  static constexpr Real kMarginOneIn = Real{kMostSamples} / 8;

  /// The middle of the shortest range that holds an eighth of `places`, which it sorts.
  static Word densest(std::span<Word> places) {
    constexpr Index kHeld = kCentreSamples / 8;
    std::ranges::sort(places);
    Index best = 0;
    for (Index i = 1; i + kHeld < kCentreSamples; ++i) {
      if (places[i + kHeld] - places[i] < places[best + kHeld] - places[best]) best = i;
    }
    return places[best + kHeld / 2];
  }

  static HWY_INLINE Real value_at(const KeyOrder<Word>& order, Word place) {
    return std::bit_cast<Real>(order.bits(place));
  }

  static HWY_INLINE Word clamp(Word place, Word low, Word high) {
    const Word above = place > low ? place : low;
    return above < high ? above : high;
  }

  /// Signed, in two's complement. A float's bits are a logarithm of its value.
  static HWY_INLINE std::uint32_t logarithm(Word place, Word centre) {
    // Written without a branch and with a signed conversion, so that it is vectorised.
    const Word distance = (place > centre ? place : centre) - (place < centre ? place : centre);
    const auto real =
        static_cast<float>(static_cast<std::make_signed_t<Word>>(clamp(distance, 0, ~Word{0} >> 1)));
    const std::uint32_t size = std::bit_cast<std::uint32_t>(real + 1) - std::bit_cast<std::uint32_t>(1.0F);
    const std::uint32_t sign = -static_cast<std::uint32_t>(place < centre);
    return (size ^ sign) - sign;
  }

  template <bool kFine>
  HWY_INLINE void look_up(std::uint32_t* fractions, Index count) const {
    const Words d;
    const Vector cell_bits = hn::Set(d, cell_bits_);
    const Vector other_bits = hn::Set(d, 32 - cell_bits_);
    const Vector low_half = hn::Set(d, 0xffff);
    for (Index i = 0; i < count; i += kLanes) {
      const Vector fraction = hn::Load(d, fractions + i);
      const Vector cell =
          hn::GatherIndex(d, cells_, hn::BitCast(hn::RebindToSigned<Words>(), fraction >> other_bits));
      const Vector width = hn::And(cell, low_half);
      // The bits within the cell are multiplied in two halves, so that nothing overflows.
      const Vector within = fraction << cell_bits;
      Vector evened = hn::Add(hn::AndNot(low_half, cell), hn::Mul(hn::ShiftRight<16>(within), width));
      if (kFine) evened = hn::Add(evened, hn::ShiftRight<16>(hn::Mul(hn::And(within, low_half), width)));
      hn::Store(evened, d, fractions + i);
    }
  }

  /// Counts the sample into `cells_`, and returns how many of its keys are in the cell of an average one.
  Index count_cells(std::span<const Word> sample) {
    HWY_ALIGN std::uint32_t found[kMostSamples];
    fractions(sample.data(), std::ssize(sample), found);
    std::fill_n(cells_, 1 << cell_bits_, 0);
    const int shift = 32 - cell_bits_;
    Index squares = 0;
    for (Index i = 0; i < std::ssize(sample); ++i) squares += 2 * cells_[found[i] >> shift]++ + 1;
    return squares / std::ssize(sample);
  }

  void cut(std::uint32_t largest_fraction, Index wanted) {
    shift_ = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(largest_fraction / wanted)));
    buckets_ = Index{largest_fraction >> shift_} + 1;
  }

  Bounds<Word> bounds_;
  int up_;  ///< The shift that brings the range's top bit to the top.
  int shift_ = 0;
  Index buckets_ = 0;
  bool evened_ = false;
  bool fine_ = false;
  Scale scale_ = Scale::places;
  KeyOrder<Word> order_;  ///< This and the next are for Scale::values.
  Real stretch_ = 0;
  Word centre_ = 0;
  int cell_bits_ = kMostCellBits;
  std::uint32_t cells_[1 << kMostCellBits];  ///< Once evened: each cell's start, above its width.
};

}  // namespace fairspeed::sort::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
