// `--save`: a case's data as NumPy files.
#pragma once

#include <filesystem>
#include <vector>

#include "common/core/buffer.hpp"

namespace fairspeed {

/// Writes BUFFER.npy for constants and inputs, and BUFFER.before.npy for inout data. Throws InputError.
void save_inputs(const std::filesystem::path& folder, const std::vector<BufferSpec>& specs, Views original);

/// Writes BUFFER.npy for outputs and inout data. Throws InputError.
void save_outputs(const std::filesystem::path& folder, const std::vector<BufferSpec>& specs, Views answer);

}  // namespace fairspeed
