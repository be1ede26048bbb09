// The heat equation in an insulated box, by explicit steps of a 7-point stencil.
#pragma once

#include <filesystem>
#include <string>

#include "common/core/typed_workload.hpp"

namespace fairspeed::stencil {

/// In a step a cell keeps this share of its value, and gets this share of each of its six neighbours'. Past a
/// wall, its neighbour is itself.
inline constexpr double kOwnShare = 0.25;
inline constexpr double kNeighbourShare = 0.125;

/// The extents of an array that is indexed [z][y][x].
struct Grid {
  Index depth;
  Index height;
  Index width;

  FAIRSPEED_HOST_DEVICE Index cells() const { return depth * height * width; }
  FAIRSPEED_HOST_DEVICE Index row(Index z, Index y) const { return (z * height + y) * width; }
};

struct Stencil {
  static constexpr About about{.name = "stencil",
                               .summary = "7-point heat equation on a 3-D grid",
                               .unit = "cell updates/s",
                               .input_help = "a 3-D .npy of initial values"};

  using Elements = Reals;

  Index n = 512;
  Index height = 0;  ///< 0 until `complete` makes it n.
  Index depth = 0;   ///< Likewise.
  Index steps = 20;
  std::string dtype = "f32";
  std::filesystem::path file;  ///< Empty when the initial values are generated.
  bool rounds_file = false;    ///< The user chose a dtype, which may be narrower than the file's.

  /// Fewer planes might fit in a cache, and flatter the slice.
  static constexpr auto sliced_by = &Stencil::steps;

  struct Buffers {
    Input<void> initial;
    Output<void> evolved;
  };

  DType element() const { return dtype_named(dtype); }
  Grid grid() const { return {depth, height, n}; }

  Buffers buffers(Layout& layout) const {
    return {.initial = layout.input<void>("initial", {depth, height, n}, element()),
            .evolved = layout.output<void>("evolved", {depth, height, n}, element())};
  }

  static Presets presets();
  void parameters(Parameters& parameters);
  void load(const CaseRequest& request);
  void complete();
  std::string arithmetic() const { return dtype; }
  void generate(const Buffers& buffers, const Random& random) const;
  Work work() const;
  Check verify(const Buffers& before, const Buffers& after) const;
};

}  // namespace fairspeed::stencil
