#include "workloads/gjk/gjk.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "workloads/readers/mesh.hpp"

namespace fairspeed::gjk {
namespace {

using Point = Mesh::value_type;

constexpr Index kGrain = 4096;
/// Contenders may hold a vertex's number in a float.
constexpr Index kMostVertices = Index{1} << 24;
/// Contenders divide by the size of a pair, and a millionth of the quotient must be a normal float.
constexpr double kLargestCoordinate = 1e31;

/// Random poses, in units of a pair's two radii together. The first hull lies in a cube of this half-width,
/// and the second at a distance that makes about a quarter of the generated pairs overlap.
constexpr double kScene = 4;
constexpr double kNearest = 0.35;
constexpr double kFurthest = 2.25;

Mesh read_mesh(const std::filesystem::path& path) {
  Mesh mesh = read_mesh_vertices(path);
  for (const Point& point : mesh) {
    for (const double coordinate : point) {
      if (std::abs(coordinate) <= kLargestCoordinate) continue;
      throw InputError(fmt::format("{}: the coordinate {} is past {}, gjk's limit in f32; use a larger unit",
                                   path.string(), coordinate, kLargestCoordinate));
    }
  }
  return mesh;
}

/// The middle of the bounding box.
std::array<float, 3> centre_of(const Mesh& mesh) {
  std::array<float, 3> centre{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto [low, high] = std::ranges::minmax(mesh, {}, [&](const Point& point) { return point[axis]; });
    centre[axis] = static_cast<float>((low[axis] + high[axis]) / 2);
  }
  return centre;
}

/// Centred before it is rounded, so that a mesh far from its file's origin keeps its shape.
void copy_hull(const Mesh& mesh, std::span<float> points) {
  const auto centre = centre_of(mesh);
  for (std::size_t i = 0; i < points.size(); ++i) {
    points[i] = static_cast<float>(mesh[std::min(i / 3, mesh.size() - 1)][i % 3] - centre[i % 3]);
  }
}

/// Uniform on the unit sphere. Uses the draws `first` and `first + 1`.
Point draw_direction(const Random& random, Index first) {
  const double z = random.uniform(first, -1, 1);
  const double angle = random.uniform(first + 1, 0, 2 * std::numbers::pi);
  const double ring = std::sqrt(1 - z * z);
  return {ring * std::cos(angle), ring * std::sin(angle), z};
}

/// Points on an ellipsoid, so that every one is a vertex of the hull.
void draw_hull(const Random& random, std::span<float> points) {
  for (Index i = 0; i < std::ssize(points); i += 3) {
    const Point direction = draw_direction(random, 3 + i);
    for (int axis = 0; axis < 3; ++axis) {
      points[i + axis] = static_cast<float>(random.uniform(axis, 0.5, 1) * direction[axis]);
    }
  }
}

float radius_of(std::span<const float> points) {
  double radius = 0;
  for (std::size_t i = 0; i < points.size(); i += 3) {
    radius = std::max(radius, std::hypot(double{points[i]}, double{points[i + 1]}, double{points[i + 2]}));
  }
  return static_cast<float>(radius);
}

/// Uniform over all rotations (Shoemake, "Uniform random rotations", 1992).
void draw_rotation(const Random& random, float* quaternion) {
  const double share = random.uniform(2);
  for (int half = 0; half < 2; ++half) {
    const double length = std::sqrt(half == 0 ? share : 1 - share);
    const double angle = random.uniform(half, 0, 2 * std::numbers::pi);
    quaternion[2 * half] = static_cast<float>(length * std::cos(angle));
    quaternion[2 * half + 1] = static_cast<float>(length * std::sin(angle));
  }
}

void draw_pair(const Random& random, std::span<const float> radius, std::uint32_t* hull, float* pose) {
  for (int side = 0; side < 2; ++side) {
    hull[side] = static_cast<std::uint32_t>(random.below(side, std::ssize(radius)));
    draw_rotation(random.stream(side), pose + side * kPoseFloats);
  }
  const double reach = double{radius[hull[0]]} + radius[hull[1]];
  const double unit = reach > 0 ? reach : 1;
  const double apart = random.uniform(2, kNearest, kFurthest);
  const Point direction = draw_direction(random, 3);
  for (int axis = 0; axis < 3; ++axis) {
    const double place = random.uniform(5 + axis, -kScene, kScene);
    pose[kTranslation + axis] = static_cast<float>(unit * place);
    pose[kPoseFloats + kTranslation + axis] = static_cast<float>(unit * (place + apart * direction[axis]));
  }
}

/// Pairs (0, 1), (0, 2), ..., (1, 2), ..., each hull where its file has it.
void list_pairs(const std::vector<Mesh>& meshes, std::uint32_t* hull, float* pose) {
  std::vector<std::array<float, kPoseFloats>> standing;
  for (const Mesh& mesh : meshes) {
    const auto [x, y, z] = centre_of(mesh);
    standing.push_back({0, 0, 0, 1, x, y, z});
  }
  for (std::uint32_t first = 0; first < meshes.size(); ++first) {
    for (std::uint32_t second = first + 1; second < meshes.size(); ++second) {
      for (const std::uint32_t one : {first, second}) {
        *hull++ = one;
        pose = std::ranges::copy(standing[one], pose).out;
      }
    }
  }
}

}  // namespace

Presets Gjk::presets() {
  return {.quick = {"pairs=2^16 vertices=64"}, .standard = {"pairs=2^20 vertices=64"}};
}

void Gjk::parameters(Parameters& parameters) {
  parameters.integer("pairs", pairs, 1, Index{1} << 32, "number of pairs of hulls");
  parameters.integer("vertices", vertices, 1, kMostVertices, "points in each hull");
  parameters.integer("hulls", hulls, 1, Index{1} << 24, "number of hulls that the pairs are drawn from");
  parameters.choice("poses", poses, {"random", "none"},
                    "random, or none to test each pair of input files once, as it stands");
  parameters.choice("query", query, {"distance", "penetration"},
                    "penetration adds the depth and direction of each overlap");
}

void Gjk::load(const CaseRequest& request) {
  const Index preset_vertices = vertices;
  std::vector<Mesh> read;
  vertices = 0;
  for (const auto& path : request.files) {
    read.push_back(read_mesh(path));
    vertices = std::max(vertices, std::ssize(read.back()));
  }
  hulls = std::ssize(read);
  meshes = std::make_shared<const std::vector<Mesh>>(std::move(read));

  if (poses == "none") {
    pairs = std::max<Index>(1, hulls * (hulls - 1) / 2);
  } else if (find(request.settings, "pairs") == nullptr && vertices > preset_vertices) {
    pairs = ceil_div(pairs * preset_vertices, vertices);  // As much work as the preset has.
  }
}

void Gjk::complete() const {
  if (poses == "none" && (!meshes || hulls < 2)) {
    throw InputError("poses=none tests input files against one another; give two or more with --input");
  }
}

void Gjk::generate(const Buffers& buffers, const Random& random) const {
  const auto radius = writable(buffers.radius);
  parallel_for(hulls, ceil_div(kGrain, vertices), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const auto points = writable(buffers.points).subspan(i * vertices * 3, vertices * 3);
      if (meshes) {
        copy_hull((*meshes)[i], points);
      } else {
        draw_hull(random.stream(0).stream(i), points);
      }
      radius[i] = radius_of(points);
    }
  });
  vary(buffers, random);
}

void Gjk::vary(const Buffers& buffers, const Random& random) const {
  std::uint32_t* hull = writable(buffers.hull).data();
  float* pose = writable(buffers.pose).data();
  if (poses == "none") return list_pairs(*meshes, hull, pose);
  parallel_for(pairs, kGrain, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      draw_pair(random.stream(1).stream(i), buffers.radius.span(), hull + 2 * i, pose + 2 * kPoseFloats * i);
    }
  });
}

FAIRSPEED_WORKLOAD(Gjk);

}  // namespace fairspeed::gjk
