// Assimp makes up vertices for a file that is cut short, or has a line too short or an element that it does
// not know. So a file's frame is checked first, and Assimp is handed only the part with the vertices. Errors
// are InputErrors that give the cause, without the file's name.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "common/core/numbers.hpp"

namespace fairspeed {

struct FramedMesh {
  std::string bytes;
  const char* format;
  Index vertices;       ///< That Assimp must find.
  Index skipped = 0;    ///< Of those, at the start, that are not the user's.
  bool rounds = false;  ///< It holds more digits than Assimp's single precision keeps.
  /// Text is handed over relative to its first vertex, so that a mesh far from the origin keeps its shape.
  std::optional<std::array<double, 3>> origin;
};

/// True of a file with these first bytes and this size, if that is what its count of triangles gives.
bool is_binary_stl(std::string_view start, Index size);

FramedMesh frame_stl(std::string_view file);
FramedMesh frame_ply(std::string_view file);

}  // namespace fairspeed
