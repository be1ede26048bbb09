#include "cpu/runtime/roof_kernels.hpp"

#include <array>
#include <bit>
#include <utility>

#include "common/core/random.hpp"
#include "cpu/runtime/cache_line.hpp"
#include "cpu/runtime/prefetch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/runtime/roof_kernels.cpp"
#include <hwy/foreach_target.h>
// The line above must precede highway.h.

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include "cpu/runtime/exp2-inl.hpp"
#include "cpu/runtime/tiles-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::cpu::HWY_NAMESPACE {
namespace {

// Independent chains must cover latency times pipes (at most 10 on x86, 16 on Arm) and stay in registers.
constexpr int kChains = HWY_ARCH_X86 ? 12 : 24;
constexpr int kSteps = 1 << 14;
// A core keeps more reads in flight when its prefetcher follows several streams.
constexpr int kStreamsPerArray = 4;

constexpr hn::ScalableTag<float> kFloats;
constexpr Index kLanes = hn::MaxLanes(kFloats);

// Makes every lane of a result matter, so that the compiler keeps the loop behind it.
template <class D>
void keep(D d, hn::Vec<D> result) {
  [[maybe_unused]] volatile auto sum = hn::GetLane(hn::SumOfLanes(d, result));
}

template <class T, int... Chain>
Index burn(std::integer_sequence<int, Chain...>) {
  const hn::ScalableTag<T> d;
  volatile T unknown_to_compiler = T(1e-5);
  const auto rate = hn::Set(d, unknown_to_compiler);
  hn::Vec<decltype(d)> chains[] = {hn::Iota(d, T(1.1) + Chain)...};
  for (int step = 0; step < kSteps; ++step) {
    ((chains[Chain] = hn::MulAdd(chains[Chain], rate, chains[Chain])), ...);
  }
  auto total = hn::Zero(d);
  ((total = hn::Add(total, chains[Chain])), ...);
  keep(d, total);
  return Index{2} * kSteps * kChains * static_cast<Index>(hn::Lanes(d));
}

// Words of varied bits that are small normal numbers in every format, since a unit spends less power on
// zeros.
template <class S>
std::array<S, amx::kSide * amx::kSide> varied_words() {
  std::array<S, amx::kSide * amx::kSide> words{};
  for (Index i = 0; i < std::ssize(words); ++i) {
    words[i] = std::bit_cast<S>((static_cast<std::uint32_t>(Random::mix(i)) & 0x80ff80ff) | 0x3c003c00);
  }
  return words;
}

// The compiler must have the vector in a register, and can assume nothing of it afterwards.
template <class V>
HWY_INLINE void hide(V& vector) {
  auto raw = vector.raw;
#if HWY_ARCH_X86
  asm volatile("" : "+v"(raw));
#else
  asm volatile("" : "+w"(raw));
#endif
  vector.raw = raw;
}

// These two return the products of words that they took.
template <class Dot>
Index burn_words(VectorTiles<Dot> /*tiles*/) {
  const hn::ScalableTag<typename Dot::Sum> d;
  static const auto words = varied_words<typename Dot::Sum>();
  auto factor = hn::LoadU(d, words.data());
  hn::Vec<decltype(d)> chains[kChains];
  for (int chain = 0; chain < kChains; ++chain) chains[chain] = hn::LoadU(d, words.data() + chain);
  for (int step = 0; step < kSteps; ++step) {
#pragma GCC unroll 32
    for (auto& chain : chains) {
      // Or the compiler would multiply once, and only add.
      hide(factor);
      Dot::add(factor, factor, chain);
      hide(chain);
    }
  }
#pragma GCC unroll 32
  for (const auto& chain : chains) keep(d, chain);
  return kLanes * kSteps * kChains;
}

#if HWY_TARGET == HWY_AVX3
template <class S, int kPlanes>
Index burn_words(AmxTiles<S, kPlanes> /*tiles*/) {
  constexpr int kRounds = 1 << 11;
  static const auto words = varied_words<S>();
  const amx::Session session;
  amx::load<4>(words.data(), amx::kSide);
  amx::load<5>(words.data(), amx::kSide);
  amx::load<6>(words.data(), amx::kSide);
  amx::load<7>(words.data(), amx::kSide);
  for (int round = 0; round < kRounds; ++round) {
    amx::multiply_add<S, 0, 4, 6>();
    amx::multiply_add<S, 1, 4, 7>();
    amx::multiply_add<S, 2, 5, 6>();
    amx::multiply_add<S, 3, 5, 7>();
  }
  return amx::kSide * amx::kSide * amx::kSide * 4 * kRounds / (kPlanes * kPlanes);
}
#endif

Index burn_narrow(DType element) {
  return Types<BFloat16, Float16, std::int8_t>::with(element, []<class T>(T) {
    return with_unit<T>(true,
                        []<class U>(U) { return 2 * U::Format::kPack * burn_words(typename U::Tiles()); });
  });
}

// Like `exp2`, the cheapest form that is right to a few units in the last place of f32. It gives twice the
// reciprocal root: a caller can fold the half into a factor of its own.
HWY_INLINE Floats inverse_root(Floats x) {
  const Floats guess = hn::ApproximateReciprocalSqrt(x);
  return hn::Mul(guess, hn::NegMulAdd(hn::Mul(x, guess), guess, hn::Set(kFloats, 3)));
}

// On arrays in L1, so that no evaluation waits for another.
template <Floats (*function)(Floats)>
Index burn_function() {
  constexpr Index kValues = 1024;
  constexpr int kPasses = 64;
  HWY_ALIGN float arguments[kValues];
  HWY_ALIGN float results[kValues];
  for (Index i = 0; i < kValues; ++i) arguments[i] = 1 + static_cast<float>(i) / kValues;
  for (int pass = 0; pass < kPasses; ++pass) {
    asm volatile("" : : "r"(arguments), "r"(results) : "memory");
#pragma GCC unroll 4
    for (Index i = 0; i < kValues; i += kLanes)
      hn::Store(function(hn::Load(kFloats, arguments + i)), kFloats, results + i);
  }
  asm volatile("" : : "r"(results) : "memory");
  return kValues * kPasses;
}

Index burn_exponentials() { return burn_function<exp2>(); }
Index burn_inverse_roots() { return burn_function<inverse_root>(); }

const char* target_name() { return hwy::TargetName(HWY_TARGET); }
Index burn_floats() { return burn<float>(std::make_integer_sequence<int, kChains>()); }
Index burn_doubles() { return burn<double>(std::make_integer_sequence<int, kChains>()); }

// Calls `use(i)` for each vector. The streams take turns by whole lines, which a streaming store needs.
template <class Use>
HWY_INLINE void in_streams(Index count, Use use) {
  const Index length = count / kStreamsPerArray;
  for (Index step = 0; step < length; step += kLineFloats) {
    for (int stream = 0; stream < kStreamsPerArray; ++stream) {
      for (Index i = 0; i < kLineFloats; i += kLanes) use(stream * length + step + i);
    }
  }
}

void read(const float* x, const float* y, Index count) {
  auto bits = hn::Zero(kFloats);
  in_streams(count, [&](Index i) HWY_ATTR {
    bits = hn::Or(bits, hn::Xor(hn::Load(kFloats, x + i), hn::Load(kFloats, y + i)));
  });
  [[maybe_unused]] volatile bool none = hn::AllTrue(kFloats, hn::Eq(bits, hn::Zero(kFloats)));
}

void saxpy(const float* x, float* y, Index count) {
  const auto scale = hn::Set(kFloats, 0.3f);
  in_streams(count, [&](Index i) HWY_ATTR {
    hn::Store(hn::MulAdd(scale, hn::Load(kFloats, x + i), hn::Load(kFloats, y + i)), kFloats, y + i);
  });
}

void copy(const float* x, float* y, Index count) {
  in_streams(count, [&](Index i) HWY_ATTR { hn::Stream(hn::Load(kFloats, x + i), kFloats, y + i); });
  hwy::FlushStream();
}

}  // namespace
}  // namespace fairspeed::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairspeed::cpu {

HWY_EXPORT(target_name);
HWY_EXPORT(burn_floats);
HWY_EXPORT(burn_doubles);
HWY_EXPORT(burn_narrow);
HWY_EXPORT(burn_exponentials);
HWY_EXPORT(burn_inverse_roots);
HWY_EXPORT(read);
HWY_EXPORT(saxpy);
HWY_EXPORT(copy);

std::string simd_target() { return HWY_DYNAMIC_DISPATCH(target_name)(); }
Index burn_f32() { return HWY_DYNAMIC_DISPATCH(burn_floats)(); }
Index burn_f64() { return HWY_DYNAMIC_DISPATCH(burn_doubles)(); }
Index burn_products(DType element) { return HWY_DYNAMIC_DISPATCH(burn_narrow)(element); }
Index burn_transcendentals() { return HWY_DYNAMIC_DISPATCH(burn_exponentials)(); }
Index burn_roots() { return HWY_DYNAMIC_DISPATCH(burn_inverse_roots)(); }
void stream_read(const float* x, const float* y, Index count) { HWY_DYNAMIC_DISPATCH(read)(x, y, count); }
void stream_saxpy(const float* x, float* y, Index count) { HWY_DYNAMIC_DISPATCH(saxpy)(x, y, count); }
void stream_copy(const float* x, float* y, Index count) { HWY_DYNAMIC_DISPATCH(copy)(x, y, count); }

// A line is fetched into L2 long before it is read, since L2 keeps more misses in flight than L1.
Index read_at_random(const void* table, Index bytes, std::uint64_t seed) {
  constexpr Index kReads = 1 << 13;
  constexpr Index kAhead = 64;
  const std::uint64_t lines = bytes / kLineBytes;
  std::array<const volatile char*, kAhead> coming{};
  coming.fill(static_cast<const char*>(table));
  std::uint64_t state = Random::mix(seed);
  for (Index i = 0; i < kReads; ++i) {
    [[maybe_unused]] const char byte = *coming[i % kAhead];
    state = state * 6364136223846793005 + 1;
    const char* line = static_cast<const char*>(table) + ((state >> 32) * lines >> 32) * kLineBytes;
    prefetch_to_l2(line);
    coming[i % kAhead] = line;
  }
  return kReads;
}

}  // namespace fairspeed::cpu
#endif
