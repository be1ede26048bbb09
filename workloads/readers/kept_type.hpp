#pragma once

#include <vector>

#include "workloads/readers/npy.hpp"

namespace fairspeed {

/// The type in which a workload of real numbers takes a file, unless the user chose one. Floats keep their
/// own, since another would be another problem; a file of floats that are not `offered` is refused with an
/// InputError.
DType kept_type(const NpyFile& file, const std::vector<DType>& offered, DType for_integers);

}  // namespace fairspeed
