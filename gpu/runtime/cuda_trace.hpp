#pragma once

#include <cuda_runtime_api.h>

#include "common/core/function_ref.hpp"
#include "common/core/machine.hpp"

namespace fairspeed::cuda {

/// `Queue::trace` for the current card. It also throws Skipped after `work` has run, if records were lost.
Trace trace_of(cudaStream_t stream, FunctionRef<void()> work);

}  // namespace fairspeed::cuda
