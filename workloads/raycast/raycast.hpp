// Volume rendering: each pixel's ray gathers the light that a scalar field emits and absorbs, front to back.
//
// Voxel (x, y, z) lies at those coordinates. The field is trilinear between voxels, and voxels outside the
// volume are 0. A ray samples it at eye + k * step for k = 0, 1, ..., and looks each value up in the transfer
// table. It adds that colour times its transmittance, which starts at 1 and then loses the sample's opacity,
// and stops once the transmittance is below kCutoff.
#pragma once

#include <array>
#include <filesystem>

#include "common/core/typed_workload.hpp"

namespace fairspeed::raycast {

/// Rows of the transfer table, for evenly spaced values from 0 to 1, with straight lines between them.
inline constexpr int kKnots = 8;
/// Red, green and blue, each already multiplied by the opacity, and then the opacity.
inline constexpr int kChannels = 4;
/// Whatever lies behind is worth less than one level of an 8-bit picture.
inline constexpr float kCutoff = 1.0f / 256;

/// Rows of the camera, each (x, y, z). A pixel whose centre is at (u, v), both from -1 to 1 across the
/// picture, has step = normalised(forward + u * right + v * down) * stride. The eye is outside the volume,
/// and no part of the stride is longer than a voxel.
enum CameraRow { kEye, kForward, kRight, kDown, kStride, kCameraRows };

struct Raycast {
  static constexpr About about{.name = "raycast",
                               .summary = "Volume rendering by ray casting",
                               .unit = "rays/s",
                               .input_help = "a 3-D NRRD (.nrrd or .nhdr) or .npy volume"};

  Index n = 512;  ///< The longest side.
  Index width = 1024;
  Index height = 1024;
  std::array<Index, 3> size{};             ///< Voxels along x, y and z.
  std::array<double, 3> spacing{1, 1, 1};  ///< Between voxels, in units of the closest.
  std::filesystem::path file;              ///< Empty when the volume is generated.

  /// A slice is the same view in fewer rows, so it has the same mix of short and long rays.
  static constexpr auto sliced_by = &Raycast::height;

  struct Buffers {
    Constant<float> volume;    ///< From 0 to 1.
    Constant<float> transfer;  ///< Its first row is 0.
    Input<float> camera;
    Output<float> image;  ///< The top row comes first.
  };

  Buffers buffers(Layout& layout) const {
    return {.volume = layout.constant<float>("volume", {size[2], size[1], size[0]}),
            .transfer = layout.constant<float>("transfer", {kKnots, kChannels}),
            .camera = layout.input<float>("camera", {kCameraRows, 3}),
            .image = layout.output<float>("image", {height, width, kChannels})};
  }

  static Presets presets();
  void parameters(Parameters& parameters);
  void load(const CaseRequest& request);
  void complete();
  void generate(const Buffers& buffers, const Random& random) const;
  void vary(const Buffers& buffers, const Random& random) const;
  Work work() const;
  Check verify(const Buffers& before, const Buffers& after) const;
  void save(const Buffers& after, const std::filesystem::path& folder) const;
};

}  // namespace fairspeed::raycast
