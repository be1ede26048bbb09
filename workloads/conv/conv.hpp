// Convolution: a general 2-D filter over an image, as in Lee et al. (ISCA 2010).
#pragma once

#include "workloads/conv/window_filter.hpp"

namespace fairspeed::conv {

struct Conv : WindowFilter {
  static constexpr About about{.name = "conv",
                               .summary = "General 2-D filter over an image, with clamped edges",
                               .unit = "pixels/s",
                               .input_help = kInputHelp};

  Conv() : WindowFilter{.width = 8192, .height = 8192, .radius = 2} {}

  struct Buffers {
    Constant<float> weights;  ///< weights[i][j] multiplies image[y + i - radius][x + j - radius].
    Input<float> image;
    Output<float> filtered;
  };

  Buffers buffers(Layout& layout) const {
    return {.weights = layout.constant<float>("weights", {side(), side()}),
            .image = layout.input<float>("image", {height, width}),
            .filtered = layout.output<float>("filtered", {height, width})};
  }

  static Presets presets();
  void parameters(Parameters& parameters);
  void load(const CaseRequest& request);
  void generate(const Buffers& buffers, const Random& random) const;
  void vary(const Buffers& buffers, const Random& random) const;
  Work work() const;
  Check verify(const Buffers& before, const Buffers& after) const;
};

/// The textbook computation of one pixel, for the naive contenders.
FAIRSPEED_HOST_DEVICE inline float filter_pixel(const float* image, Index width, Index height,
                                                const float* weights, int radius, Index x, Index y) {
  float sum = 0;
  for (int dy = -radius; dy <= radius; ++dy) {
    const float* row = image + clamp_to(y + dy, height) * width;
    for (int dx = -radius; dx <= radius; ++dx) sum += *weights++ * row[clamp_to(x + dx, width)];
  }
  return sum;
}

}  // namespace fairspeed::conv
