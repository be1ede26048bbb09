// The loops that find the CPU's limits, each on the SIMD target that Highway dispatches to.
#pragma once

#include <cstdint>
#include <string>

#include "common/core/element.hpp"
#include "common/core/numbers.hpp"

namespace fairspeed::cpu {

std::string simd_target();

/// Multiply-adds in registers for some tens of microseconds. Returns the number of operations.
Index burn_f32();
Index burn_f64();
/// The same for bf16, f16 or i8, with the fastest instructions that the CPU has for their matrix products.
Index burn_products(DType element);
/// The same for exponentials and for reciprocal square roots, in f32.
Index burn_transcendentals();
Index burn_roots();

/// Reads some thousands of scattered cache lines, which depend on `seed`. Returns their number.
Index read_at_random(const void* table, Index bytes, std::uint64_t seed);

/// The memory loops take arrays aligned to 256 bytes, of a length that is a multiple of this.
inline constexpr Index kStreamMultiple = 1024;

void stream_read(const float* x, const float* y, Index count);
void stream_saxpy(const float* x, float* y, Index count);
/// With stores that bypass the caches, so that the destination is not read first.
void stream_copy(const float* x, float* y, Index count);

}  // namespace fairspeed::cpu
