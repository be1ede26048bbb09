// Collision detection: how far apart are two convex hulls, and where are they closest? The query of Gilbert,
// Johnson and Keerthi (1988), as in Lee et al. (ISCA 2010). On request also: how deeply do they overlap?
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "common/core/typed_workload.hpp"

namespace fairspeed::gjk {

/// A pose is a quaternion (x, y, z, w) of nearly unit length, then a translation.
inline constexpr int kPoseFloats = 7;
inline constexpr int kTranslation = 4;

using Mesh = std::vector<std::array<double, 3>>;

struct Gjk {
  static constexpr About about{.name = "gjk",
                               .summary = "Distance or penetration depth of pairs of posed convex hulls",
                               .unit = "pairs/s",
                               .input_help = ".obj, .stl or .ply files, each standing for its convex hull",
                               .core = true};

  Index pairs = Index{1} << 20;
  Index vertices = 64;
  Index hulls = 4096;
  std::string poses = "random";
  std::string query = "distance";
  std::shared_ptr<const std::vector<Mesh>> meshes;  ///< Null when the hulls are generated.

  static constexpr auto sliced_by = &Gjk::pairs;
  static constexpr auto split_by = &Gjk::pairs;

  struct Buffers {
    Constant<float> points;  ///< Around each hull's own origin. Points may repeat, or lie inside.
    Constant<float> radius;  ///< How far from that origin a hull's points reach.
    Input<std::uint32_t> hull;
    Input<float> pose;
    Output<float> distance;  ///< 0 where the hulls touch or overlap.
    Output<float> witness;   ///< A point of each posed hull; the two are `distance` or `depth` apart.
    /// Only for query=penetration: the shortest move of the second hull that leaves the two touching, as a
    /// length and a unit vector. Both are zero where `distance` is not.
    Output<float> depth;
    Output<float> direction;
  };

  bool wants_depth() const { return query == "penetration"; }

  Buffers buffers(Layout& layout) const {
    return {.points = layout.constant<float>("points", {hulls, vertices, 3}),
            .radius = layout.constant<float>("radius", {hulls}),
            .hull = layout.input<std::uint32_t>("hull", {pairs, 2}),
            .pose = layout.input<float>("pose", {pairs, 2, kPoseFloats}),
            .distance = layout.output<float>("distance", {pairs}),
            .witness = layout.output<float>("witness", {pairs, 2, 3}),
            .depth = wants_depth() ? layout.output<float>("depth", {pairs}) : Output<float>(),
            .direction = wants_depth() ? layout.output<float>("direction", {pairs, 3}) : Output<float>()};
  }

  static Presets presets();
  void parameters(Parameters& parameters);
  void load(const CaseRequest& request);
  void complete() const;
  void generate(const Buffers& buffers, const Random& random) const;
  void vary(const Buffers& buffers, const Random& random) const;
  Work work(const Buffers& buffers) const;
  Check verify(const Buffers& before, const Buffers& after) const;
};

}  // namespace fairspeed::gjk
