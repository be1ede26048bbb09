#pragma once

#include <array>
#include <filesystem>
#include <vector>

namespace fairspeed {

/// The vertices of an STL, PLY or Wavefront .obj file: at least one, and all finite. Its contents tell which.
/// Those of STL and PLY are read in single precision, and come sorted and without repeats. Every error is an
/// InputError that names the file and the cause.
std::vector<std::array<double, 3>> read_mesh_vertices(const std::filesystem::path& path);

}  // namespace fairspeed
