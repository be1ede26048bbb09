// The innermost loops of a matrix product: a tile of sums stays in registers while it takes the products of a
// strip of the left factor and a panel of the right one, both as words (see words-inl.hpp).
//
// A kind of tiles has the largest tile's `kRows` and `kColumns`, and `multiply`, which works while a
// `Session` lives. That reads whole multiples of `kRowMultiple` rows, of vectors of columns, and of
// `kWordMultiple` words, and takes a step of the lookahead for every `kWordsInStep` words.
#if defined(FAIRSPEED_CPU_TILES) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_CPU_TILES
#undef FAIRSPEED_CPU_TILES
#else
#define FAIRSPEED_CPU_TILES
#endif

#include <hwy/highway.h>

#include <array>
#include <utility>

#include "cpu/runtime/amx.hpp"
#include "cpu/runtime/matrix_units.hpp"
#include "cpu/runtime/words-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::cpu::HWY_NAMESPACE {

/// c = a b, or c += a b. Strides count words.
template <class S>
struct Tile {
  const S* a;
  Index a_stride;
  const S* b;
  Index b_stride;
  S* c;
  Index c_stride;
  Index rows;
  Index columns;
  Index words;  ///< In all planes together.
  bool add;
};

/// The factor that the next tile reads too. It should stay in L1 while the other streams past.
enum class Reused { left, right };

// The vector instructions that multiply words. `kRate` is their multiply-adds a cycle and a lane, roughly.

template <class S>
struct RealDot {
  using Sum = S;
  static constexpr double kRate = 2;
  static HWY_INLINE void add(VectorOf<S> a, VectorOf<S> b, VectorOf<S>& sum) { sum = hn::MulAdd(a, b, sum); }
};

struct PairDot {
  using Sum = std::int32_t;
  static constexpr double kRate = 2;
  static HWY_INLINE void add(VectorOf<Sum> a, VectorOf<Sum> b, VectorOf<Sum>& sum) {
    const hn::ScalableTag<Sum> d;
    const hn::ScalableTag<std::int16_t> halves;
    auto second = hn::Zero(d);
    const auto first =
        hn::ReorderWidenMulAccumulate(d, hn::BitCast(halves, a), hn::BitCast(halves, b), hn::Zero(d), second);
    sum = hn::Add(sum, hn::RearrangeToOddPlusEven(first, second));
  }
};

// These are assembly, so that they need no Highway targets of their own, for which all would be built again.
// Each works on a copy of the sum, since GCC keeps a whole array in memory if an operand is a member of it.
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
struct QuadDot {
  using Sum = std::int32_t;
  static constexpr double kRate = 8;
  static constexpr bool kRaisesLeft = true;
  static bool is_usable() {
    return HWY_TARGET == HWY_AVX3 ? matrix_units().avx512_vnni : matrix_units().avx_vnni;
  }
  static HWY_INLINE void add(VectorOf<Sum> a, VectorOf<Sum> b, VectorOf<Sum>& sum) {
    auto raw = sum.raw;
#if HWY_TARGET == HWY_AVX3
    asm("vpdpbusd %2, %1, %0" : "+v"(raw) : "v"(a.raw), "v"(b.raw));
#else
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(raw) : "x"(a.raw), "x"(b.raw));
#endif
    sum.raw = raw;
  }
};
#endif

#if HWY_TARGET == HWY_AVX3
struct Bf16Dot {
  using Sum = float;
  static constexpr double kRate = 2;
  static HWY_INLINE void add(VectorOf<float> a, VectorOf<float> b, VectorOf<float>& sum) {
    auto raw = sum.raw;
    asm("vdpbf16ps %2, %1, %0" : "+v"(raw) : "v"(a.raw), "v"(b.raw));
    sum.raw = raw;
  }
};
#endif

/// Outer products in vector registers. The sums take three quarters of them, and the factors the rest.
template <class Instruction>
struct VectorTiles {
  using Dot = Instruction;
  using Sum = typename Dot::Sum;
  struct Session {};
  static constexpr Index kLanes = kLanesOf<Sum>;
  static constexpr int kVectors = HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_SSSE3 ? 2 : 4;
  static constexpr Index kRows = 6;
  static constexpr Index kColumns = kVectors * kLanes;
  static constexpr Index kRowMultiple = 1;
  static constexpr Index kWordMultiple = 1;
  static constexpr Index kWordsInStep = 16;
  /// From this many words on, the right factor may push a tile of C out of L1.
  static constexpr Index kDeepWords = 128;
  static constexpr double kRate = Dot::kRate * kLanes;
  /// Whether the sums start from a further row below the panel.
  static constexpr bool kStartsBelow = requires { Dot::kRaisesLeft; };

  static HWY_INLINE void multiply(const Tile<Sum>& tile, Lookahead& ahead) {
    if (tile.rows == kRows) return of_height<kRows>(tile, ahead);
    Tile<Sum> rest = tile;
    const auto take = [&](auto* kernel, Index rows) HWY_ATTR {
      if ((tile.rows & rows) == 0) return;
      kernel(rest, ahead);
      if (tile.rows % rows == 0) return;
      rest.a += rows * rest.a_stride;
      rest.c += rows * rest.c_stride;
    };
    take(of_height<4>, 4);
    take(of_height<2>, 2);
    take(of_height<1>, 1);
  }

  template <int kHeight, int kWide = kVectors>
  static void of_height(const Tile<Sum>& tile, Lookahead& ahead) {
    if constexpr (kWide > 1) {
      if (tile.columns <= (kWide - 1) * kLanes) return of_height<kHeight, kWide - 1>(tile, ahead);
    }
    of_size<kHeight, kWide>(tile, ahead);
  }

  template <int kHeight, int kWide>
  static HWY_NOINLINE void of_size(const Tile<Sum>& tile, Lookahead& ahead) {
    const hn::ScalableTag<Sum> d;
    VectorOf<Sum> sums[kHeight][kWide];
#pragma GCC unroll 16
    for (int r = 0; r < kHeight; ++r) {
#pragma GCC unroll 16
      for (int v = 0; v < kWide; ++v)
        sums[r][v] =
            kStartsBelow ? hn::LoadU(d, tile.b + tile.words * tile.b_stride + v * kLanes) : hn::Zero(d);
    }
    const Sum* a = tile.a;
    const Sum* panel = tile.b;
    const Index a_stride = tile.a_stride;
    const Index b_stride = tile.b_stride;
    for (Index left = tile.words; left > 0; left -= kWordsInStep) {
      ahead.step();
      // Not sooner, or the panel would push these lines out of L1 again.
      if (tile.words >= kDeepWords && ceil_div(left, kWordsInStep) == 2) {
        for (int r = 0; r < kHeight; ++r) prefetch_to_l1(tile.c + r * tile.c_stride, kWide * kLanes);
      }
      for (const Sum* const end = a + std::min(left, kWordsInStep); a != end; ++a, panel += b_stride) {
        VectorOf<Sum> b[kWide];
#pragma GCC unroll 16
        for (int v = 0; v < kWide; ++v) b[v] = hn::LoadU(d, panel + v * kLanes);
#pragma GCC unroll 16
        for (int r = 0; r < kHeight; ++r) {
          Sum word;
          std::memcpy(&word, a + r * a_stride, sizeof word);
          const auto factor = hn::Set(d, word);
#pragma GCC unroll 16
          for (int v = 0; v < kWide; ++v) Dot::add(factor, b[v], sums[r][v]);
        }
      }
    }
    Sum* const c = tile.c;
    const Index c_stride = tile.c_stride;
    const Lanes<Sum> last(tile.columns - (kWide - 1) * kLanes);
    if (tile.add) {
#pragma GCC unroll 32
      for (int i = 0; i < kHeight * kWide; ++i) {
        const Sum* const from = c + i / kWide * c_stride + i % kWide * kLanes;
        auto& sum = sums[i / kWide][i % kWide];
        sum = hn::Add(sum, i % kWide < kWide - 1 ? hn::LoadU(d, from) : last.load(from));
      }
    }
#pragma GCC unroll 32
    for (int i = 0; i < kHeight * kWide; ++i) {
      Sum* const to = c + i / kWide * c_stride + i % kWide * kLanes;
      const auto sum = sums[i / kWide][i % kWide];
      i % kWide < kWide - 1 ? hn::StoreU(sum, d, to) : last.store(sum, to);
    }
  }
};

#if HWY_TARGET == HWY_AVX3
/// Two by two AMX tiles of sums, in registers 0 to 3. The left factor passes through 4 and 5, and the right
/// one through 6 and 7.
template <class S, int kPlanes = 1, Reused kReused = Reused::left>
struct AmxTiles {
  using Sum = S;
  using Session = amx::Session;
  static constexpr Index kSide = amx::kSide;
  static constexpr Index kRows = 2 * kSide;
  static constexpr Index kColumns = 2 * kSide;
  static constexpr Index kRowMultiple = kSide;
  static constexpr Index kWordMultiple = kSide;
  static constexpr Index kWordsInStep = kSide;
  static constexpr double kRate = (std::is_same_v<S, float> ? 320.0 : 640.0) / (kPlanes * kPlanes);

  static HWY_INLINE void multiply(const Tile<S>& tile, Lookahead& ahead) {
    if (tile.rows % kSide == 0 && tile.columns % kSide == 0) return whole(tile, ahead);
    HWY_ALIGN S edge[kRows * kColumns];
    Tile<S> padded = tile;
    padded.c = edge;
    padded.c_stride = kColumns;
    padded.add = false;
    whole(padded, ahead);
    const hn::ScalableTag<S> d;
    for (Index r = 0; r < tile.rows; ++r) {
      for (Index j = 0; j < tile.columns; j += kSide) {
        S* const to = tile.c + r * tile.c_stride + j;
        const auto before = load_first(d, to, tile.add ? tile.columns - j : 0);
        store_first(hn::Add(before, hn::Load(d, edge + r * kColumns + j)), d, to, tile.columns - j);
      }
    }
  }

 private:
  static HWY_INLINE void whole(const Tile<S>& tile, Lookahead& ahead) {
    if (tile.rows > kSide) {
      tile.columns > kSide ? of_size<true, true>(tile, ahead) : of_size<true, false>(tile, ahead);
    } else {
      tile.columns > kSide ? of_size<false, true>(tile, ahead) : of_size<false, false>(tile, ahead);
    }
  }

  template <int kTile, Reused kFactor>
  static HWY_INLINE void take(const S* from, Index stride) {
    kFactor == kReused ? amx::load<kTile>(from, stride) : amx::stream<kTile>(from, stride);
  }

  /// Tile registers are not renamed, so each load stands right after the last product that frees its
  /// register.
  template <bool kTall, bool kWide, bool kNewLeft = true, bool kNewRight = true>
  static HWY_INLINE void step(const S* a, Index a_stride, const S* b, Index b_stride) {
    if (kNewLeft) take<4, Reused::left>(a, a_stride);
    if (kNewRight) take<6, Reused::right>(b, b_stride);
    amx::multiply_add<S, 0, 4, 6>();
    if (kWide && kNewRight) take<7, Reused::right>(b + kSide, b_stride);
    if (kWide) amx::multiply_add<S, 1, 4, 7>();
    if (kTall && kNewLeft) take<5, Reused::left>(a + kSide * a_stride, a_stride);
    if (kTall) amx::multiply_add<S, 2, 5, 6>();
    if (kTall && kWide) amx::multiply_add<S, 3, 5, 7>();
  }

  template <bool kTall, bool kWide>
  static HWY_NOINLINE void of_size(const Tile<S>& tile, Lookahead& ahead) {
    const auto [a, a_stride, b, b_stride, c, c_stride, rows, columns, words, add] = tile;
    add ? amx::load<0>(c, c_stride) : amx::zero<0>();
    if (kWide) add ? amx::load<1>(c + kSide, c_stride) : amx::zero<1>();
    if (kTall) add ? amx::load<2>(c + kSide * c_stride, c_stride) : amx::zero<2>();
    if (kTall && kWide) add ? amx::load<3>(c + kSide * c_stride + kSide, c_stride) : amx::zero<3>();
    for (Index l = 0; l < words; l += kPlanes * kSide) {
      step<kTall, kWide>(a + l, a_stride, b + l * b_stride, b_stride);
      ahead.step();
      if constexpr (kPlanes == 2) {
        step<kTall, kWide, false, true>(a, a_stride, b + (l + kSide) * b_stride, b_stride);
        step<kTall, kWide, true, false>(a + l + kSide, a_stride, b, b_stride);
        ahead.step();
        step<kTall, kWide, false, true>(a, a_stride, b + l * b_stride, b_stride);
      }
    }
    amx::store<0>(c, c_stride);
    if (kWide) amx::store<1>(c + kSide, c_stride);
    if (kTall) amx::store<2>(c + kSide * c_stride, c_stride);
    if (kTall && kWide) amx::store<3>(c + kSide * c_stride + kSide, c_stride);
  }
};
#endif

/// A format, and the tiles that multiply it.
template <class F, class K>
struct Unit {
  using Format = F;
  using Tiles = K;
};

/// What every CPU has.
template <class T>
using PlainUnit = std::conditional_t<std::is_same_v<T, std::int8_t>, Unit<BytePairs, VectorTiles<PairDot>>,
                                     Unit<Widened<T>, VectorTiles<RealDot<typename Widened<T>::Sum>>>>;

/// Calls `body` with the fastest `Unit` for factors of type `T`. AMX takes part only if the caller's products
/// are large enough to fill its tiles.
template <class T, Reused kReused = Reused::left, class Body>
auto with_unit([[maybe_unused]] bool fills_amx, Body body) {
#if HWY_TARGET == HWY_AVX3
  [[maybe_unused]] const bool amx = fills_amx && matrix_units().amx;
  if constexpr (std::is_same_v<T, BFloat16>) {
    if (amx) return body(Unit<Bf16Pairs, AmxTiles<float, 1, kReused>>());
    // Where there is AMX, this instruction is slower than two plain multiply-adds.
    if (matrix_units().avx512_bf16 && !matrix_units().amx)
      return body(Unit<Bf16Pairs, VectorTiles<Bf16Dot>>());
  } else if constexpr (std::is_same_v<T, Float16>) {
    if (amx) return body(Unit<SplitHalves, AmxTiles<float, 2, kReused>>());
  } else if constexpr (std::is_same_v<T, std::int8_t>) {
    if (amx) return body(Unit<ByteQuads, AmxTiles<std::int32_t, 1, kReused>>());
  }
#endif
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  if constexpr (std::is_same_v<T, std::int8_t>) {
    if (QuadDot::is_usable()) return body(Unit<RaisedByteQuads, VectorTiles<QuadDot>>());
  }
#endif
  return body(PlainUnit<T>());
}

}  // namespace fairspeed::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
