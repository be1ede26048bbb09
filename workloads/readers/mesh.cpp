// STL and PLY through Assimp. It is large and few runs need it, so it is loaded at run time.
#include "workloads/readers/mesh.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <memory>
#include <span>

#include "common/core/error.hpp"
#include "common/core/shared_library.hpp"
#include "common/core/text.hpp"
#include "common/core/unpack.hpp"
#include "workloads/readers/mesh_framing.hpp"
#include "workloads/readers/obj.hpp"

namespace fairspeed {
namespace {

using Vertices = std::vector<std::array<double, 3>>;

constexpr Index kLimitMib = 256;
/// A mesh that is smaller than this share of its distance from the origin keeps under 12 bits in a float.
constexpr double kLeastShare = 0x1p-12;

// How aiMesh and aiScene begin, in Assimp 5 and 6.
struct AssimpMesh {
  unsigned primitive_types;
  unsigned vertex_count;
  unsigned face_count;
  const std::array<float, 3>* vertices;
};
struct AssimpScene {
  unsigned flags;
  const void* root;
  unsigned mesh_count;
  const AssimpMesh* const* meshes;
};

Vertices decode(const FramedMesh& framed) try {
  const SharedLibrary assimp("FAIRSPEED_ASSIMP", {"libassimp.so.6", "libassimp.so.5"},
                             "install conda-forge's assimp or Debian's libassimp-dev");
  const std::unique_ptr<const AssimpScene, void (*)(const AssimpScene*)> scene(
      assimp.get<const AssimpScene*(const char*, unsigned, unsigned, const char*)>("aiImportFileFromMemory")(
          framed.bytes.data(), framed.bytes.size(), 0, framed.format),
      assimp.get<void(const AssimpScene*)>("aiReleaseImport"));
  if (!scene) throw InputError(assimp.get<const char*()>("aiGetErrorString")());
  const auto [x0, y0, z0] = framed.origin.value_or(std::array{0.0, 0.0, 0.0});
  Vertices vertices;
  for (const AssimpMesh* mesh : std::span(scene->meshes, scene->mesh_count)) {
    for (const auto& [x, y, z] : std::span(mesh->vertices, mesh->vertex_count))
      vertices.push_back({x0 + x, y0 + y, z0 + z});
  }
  if (std::ssize(vertices) != framed.vertices) {
    throw InputError(fmt::format("Assimp found {} of its {} vertices", vertices.size(), framed.vertices));
  }
  vertices.erase(vertices.begin(), vertices.begin() + framed.skipped);
  return vertices;
} catch (const Skipped& absent) {
  throw InputError(fmt::format("STL and PLY files need Assimp: {}", absent.what()));
}

Vertices vertices_of(const FramedMesh& framed) {
  if (framed.vertices == framed.skipped) throw InputError("has no vertices");
  Vertices vertices = decode(framed);
  double size = 0;
  double reach = 0;
  for (std::size_t i = 0; i < vertices.size(); ++i) {
    for (int axis = 0; axis < 3; ++axis) {
      if (!std::isfinite(vertices[i][axis]))
        throw InputError(fmt::format("vertex {} is not finite in single precision", i + 1));
      size = std::max(size, std::abs(vertices[i][axis] - vertices[0][axis]));
      reach = std::max(reach, std::abs(vertices[i][axis]));
    }
  }
  if (framed.rounds && vertices.size() > 1 && size < kLeastShare * reach) {
    throw InputError(
        fmt::format("is about {:.2g} across and {:.2g} from its origin, so single precision would lose its "
                    "shape; move it to the origin, or save it as text",
                    size, reach));
  }
  std::ranges::sort(vertices);
  vertices.erase(std::unique(vertices.begin(), vertices.end()), vertices.end());
  return vertices;
}

/// Of an archive that holds a mesh in several formats, the .obj file is taken.
UnpackedFile unpack_mesh(const std::filesystem::path& path) try {
  return {path, {".obj"}};
} catch (const InputError&) {
  return {path, {".obj", ".stl", ".ply"}};
}

std::string first_bytes(const UnpackedFile& source, Index count) {
  std::string bytes(std::min(count, source.bytes()), '\0');
  if (!std::ifstream(source.path(), std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    throw InputError("could not be read to its end");
  }
  return bytes;
}

std::string lower_case(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  return text;
}

/// Empty for a file that is neither STL nor PLY.
Vertices read_stl_or_ply(const std::filesystem::path& path) try {
  const UnpackedFile source = unpack_mesh(path);
  const std::string start = first_bytes(source, 512);
  const bool is_binary = is_binary_stl(start, source.bytes());
  const std::size_t mark = !is_binary && start.starts_with("\xef\xbb\xbf") ? 3 : 0;
  const std::string opening = lower_case(std::string(trim(std::string_view(start).substr(mark))));
  const std::filesystem::path name = lower_case(source.member().empty() ? path.string() : source.member());
  const bool is_ply = !is_binary && opening.starts_with("ply");
  // A binary STL file of the wrong length has only its name to show what it is.
  const bool is_stl = is_binary || opening.starts_with("solid") || name.extension() == ".stl";
  if (opening.empty() && source.bytes() == std::ssize(start))
    throw InputError("is empty, and so has no vertices");
  if (!is_binary && (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff"))) {
    throw InputError("holds UTF-16 text; save it in UTF-8");
  }
  if (!is_ply && name.extension() == ".ply" && !is_stl)
    throw InputError("does not start with the line 'ply'");
  if (!is_ply && !is_stl) return {};
  if (source.bytes() > kLimitMib << 20)
    throw InputError(fmt::format("is larger than {} MiB, the limit for STL and PLY", kLimitMib));
  const std::string file = first_bytes(source, source.bytes());
  return vertices_of((is_ply ? frame_ply : frame_stl)(std::string_view(file).substr(mark)));
} catch (const InputError& cause) {
  throw InputError(one_line(fmt::format("{}: {}", path.string(), cause.what())));
}

}  // namespace

Vertices read_mesh_vertices(const std::filesystem::path& path) {
  Vertices vertices = read_stl_or_ply(path);
  return vertices.empty() ? read_obj_vertices(path) : vertices;
}

}  // namespace fairspeed
