// The runtime's own kernels. Each function only launches; the caller checks for errors.
#pragma once

#include <cuda_runtime_api.h>

#include "common/core/contender.hpp"
#include "common/core/element.hpp"
#include "common/core/numbers.hpp"

namespace fairspeed::cuda {

void launch_nothing(cudaStream_t stream);

/// The architecture, such as 75, whose PTX the current card's kernels were made from.
int compiled_architecture();
/// Whether that is sm_90a, the only one with wgmma.
/// Warns if the card has it but the build does not.
bool compiled_for_wgmma(Context& context);

/// Multiply-adds in registers on every multiprocessor, for float or double. Returns the number of operations.
template <class T>
double launch_burn(cudaStream_t stream, T* scratch);

/// The same for products of bf16, f16 or i8 on the tensor cores.
double launch_burn(cudaStream_t stream, DType element, void* scratch);

/// The same for one of the hardware's special functions.
enum class Special { exponential, inverse_root };
double launch_burn(cudaStream_t stream, Special function, float* scratch);

/// Copies any number of bytes above 0, between addresses that are aligned to 16. It takes few enough blocks
/// for two such copies to run side by side.
void launch_move(cudaStream_t stream, int multiprocessors, const void* from, void* to, Index bytes);

/// The memory kernels take arrays whose size in bytes is a positive multiple of this.
inline constexpr Index kStreamMultiple = Index{1} << 16;

/// How many 16-byte accesses to an array each thread has in flight. Which is faster depends on the card.
enum class Depth { one = 1, four = 4 };

/// Writes varied floats in [1, 2).
void launch_pattern(cudaStream_t stream, void* x, Index bytes);
/// Reads what `launch_pattern` wrote, and changes nothing.
void launch_read(cudaStream_t stream, Depth depth, void* x, Index bytes);
/// Likewise, but 64-byte lines in an order that depends on `seed`. Returns their number.
double launch_scattered_reads(cudaStream_t stream, void* x, Index bytes, unsigned seed);
void launch_copy(cudaStream_t stream, Depth depth, const void* x, void* y, Index bytes);
void launch_saxpy(cudaStream_t stream, Depth depth, const void* x, void* y, Index bytes);

}  // namespace fairspeed::cuda
