// Intel's matrix instructions, on eight tile registers of 16 rows by 64 bytes. They are written as assembly,
// which needs no compiler flags; GCC 12's intrinsics also hide from the compiler which memory they touch.
#pragma once

#include <cstdint>
#include <type_traits>

#include "common/core/numbers.hpp"

namespace fairspeed::cpu::amx {

/// Rows in a tile, and 32-bit words in a row.
inline constexpr Index kSide = 16;

/// Lets the calling thread use the tiles for as long as it lives. `matrix_units().amx` must hold.
class Session {
 public:
  Session() {
    struct alignas(64) Palette {
      std::uint8_t id = 1;
      std::uint8_t reserved[15] = {};
      std::uint16_t row_bytes[16] = {64, 64, 64, 64, 64, 64, 64, 64};
      std::uint8_t rows[16] = {16, 16, 16, 16, 16, 16, 16, 16};
    };
    static constexpr Palette kPalette;
    asm volatile("ldtilecfg %0" : : "m"(kPalette));
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { asm volatile("tilerelease"); }
};

template <int kTile>
inline void zero() {
  asm volatile("tilezero %%tmm%c0" : : "i"(kTile));
}

/// Strides count words.
template <int kTile, class Word>
inline void load(const Word* from, Index stride) {
  asm volatile("tileloadd (%0,%1,4), %%tmm%c2" : : "r"(from), "r"(stride), "i"(kTile) : "memory");
}

/// For data that is read once, and should not push other data out of L1.
template <int kTile, class Word>
inline void stream(const Word* from, Index stride) {
  asm volatile("tileloaddt1 (%0,%1,4), %%tmm%c2" : : "r"(from), "r"(stride), "i"(kTile) : "memory");
}

template <int kTile, class Word>
inline void store(Word* to, Index stride) {
  asm volatile("tilestored %%tmm%c2, (%0,%1,4)" : : "r"(to), "r"(stride), "i"(kTile) : "memory");
}

/// C += A B, where a word of A or B is two bf16 if `Sum` is float, and four signed bytes if not.
template <class Sum, int kC, int kA, int kB>
inline void multiply_add() {
  if constexpr (std::is_same_v<Sum, float>) {
    asm volatile("tdpbf16ps %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(kC), "i"(kA), "i"(kB));
  } else {
    asm volatile("tdpbssd %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(kC), "i"(kA), "i"(kB));
  }
}

}  // namespace fairspeed::cpu::amx
