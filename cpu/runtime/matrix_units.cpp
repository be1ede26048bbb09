#include "cpu/runtime/matrix_units.hpp"

#ifdef __x86_64__
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace fairspeed::cpu {
namespace {

MatrixUnits detect() {
#ifdef __x86_64__
  constexpr int kRequestPermission = 0x1023;
  constexpr int kTileData = 18;
  struct {
    unsigned a, b, c, d;
  } first{}, second{};
  __get_cpuid_count(7, 0, &first.a, &first.b, &first.c, &first.d);
  if (first.a >= 1) __get_cpuid_count(7, 1, &second.a, &second.b, &second.c, &second.d);
  const auto has = [](unsigned flags, int bit) { return (flags >> bit & 1) != 0; };
  const bool amx = has(first.d, 22) && has(first.d, 24) && has(first.d, 25);
  return {.amx = amx && syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0,
          .avx512_bf16 = has(second.a, 5),
          .avx512_vnni = has(first.c, 11),
          .avx_vnni = has(second.a, 4)};
#else
  return {};
#endif
}

MatrixUnits& usable() {
  static MatrixUnits units = detect();
  return units;
}

}  // namespace

MatrixUnits matrix_units() { return usable(); }

LimitMatrixUnits::LimitMatrixUnits(const MatrixUnits& allowed) {
  usable() = {.amx = before_.amx && allowed.amx,
              .avx512_bf16 = before_.avx512_bf16 && allowed.avx512_bf16,
              .avx512_vnni = before_.avx512_vnni && allowed.avx512_vnni,
              .avx_vnni = before_.avx_vnni && allowed.avx_vnni};
}

LimitMatrixUnits::~LimitMatrixUnits() { usable() = before_; }

}  // namespace fairspeed::cpu
