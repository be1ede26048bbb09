#pragma once

#include <filesystem>

#include "common/core/buffer.hpp"

namespace fairspeed {

/// Writes a view of host memory as a NumPy file. Throws InputError if the file cannot be written.
void write_npy(const std::filesystem::path& path, const View& view);

}  // namespace fairspeed
