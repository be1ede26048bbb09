// Measuring from Python. The harness runs without the GIL, and may call back on any thread.
#pragma once

#include <dlpack/dlpack.h>
#include <pybind11/pybind11.h>

#include <exception>

#include "common/core/contender.hpp"

namespace fairspeed::python {

/// A Python error on its way to the caller of `run`. It is no std::exception, so that the harness does not
/// take Ctrl-C for a contender's failure.
struct Escape {
  std::exception_ptr error;
};

/// A `_core.Memory` for each view, or None where it has no memory.
/// `writable` says it of a role. Needs the GIL.
pybind11::list lend_views(Views views, const std::vector<BufferSpec>& specs, DLDevice device,
                          bool (*writable)(Role));

/// From a `WorkloadAdapter` and a `ContenderAdapter` of fairspeed.api. Both need the GIL.
Workload to_workload(const pybind11::object& adapter);
Contender to_contender(const pybind11::object& adapter, int gpu);

void bind_memory(pybind11::module_& module);
void bind_measure(pybind11::module_& module);

}  // namespace fairspeed::python
