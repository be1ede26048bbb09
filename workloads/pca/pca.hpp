// The objective of Farber's principal component analysis ("CUDA Application Design and Development", 2011):
// how badly does a network with one unit in its middle reproduce the examples? An optimiser asks for it many
// times. The examples stay on the device, the weights go up, and one number comes back.
#pragma once

#include <filesystem>
#include <string>

#include "common/core/typed_workload.hpp"

namespace fairspeed::pca {

/// Units in each of the two hidden layers.
inline constexpr int kHidden = 10;

/// A matrix with a row for each output, and then a bias for each.
struct Layer {
  const float* weights;
  int inputs;
  int outputs;

  FAIRSPEED_HOST_DEVICE float weight(int output, int input) const { return weights[output * inputs + input]; }
  FAIRSPEED_HOST_DEVICE float bias(int output) const { return weights[outputs * inputs + output]; }
  FAIRSPEED_HOST_DEVICE const float* end() const { return weights + outputs * (inputs + 1); }
};

/// The four layers, as they follow each other in the weights. With `model=tanh`, that function is applied to
/// the outputs of the first and the third.
struct Network {
  const float* weights;
  int dim;

  FAIRSPEED_HOST_DEVICE Layer encode() const { return {weights, dim, kHidden}; }
  FAIRSPEED_HOST_DEVICE Layer squeeze() const { return {encode().end(), kHidden, 1}; }
  FAIRSPEED_HOST_DEVICE Layer expand() const { return {squeeze().end(), 1, kHidden}; }
  FAIRSPEED_HOST_DEVICE Layer decode() const { return {expand().end(), kHidden, dim}; }
};

struct Pca {
  static constexpr About about{.name = "pca",
                               .summary = "An autoencoder's squared error, for one vector of weights",
                               .unit = "examples/s",
                               .input_help = "a 2-D .npy of examples, one a row"};

  static constexpr Index kMostDim = 256;

  Index n = Index{1} << 24;
  Index dim = 2;
  std::string model = "tanh";
  std::filesystem::path file;  ///< Empty when the examples are generated.

  /// A slice has an error of its own, which would have to be added to the other slices'.
  static constexpr auto sliced_by = &Pca::n;

  struct Buffers {
    Constant<float> examples;
    Input<float> weights;
    Output<double> error;  ///< Summed over all examples and coordinates.
  };

  bool has_tanh() const { return model == "tanh"; }
  Index weight_count() const {
    return kHidden * (dim + 1) + (kHidden + 1) + 2 * kHidden + dim * (kHidden + 1);
  }
  Network network(const Buffers& buffers) const { return {buffers.weights.data(), static_cast<int>(dim)}; }

  Buffers buffers(Layout& layout) const {
    return {.examples = layout.constant<float>("examples", {n, dim}),
            .weights = layout.input<float>("weights", {weight_count()}),
            .error = layout.output<double>("error", {1})};
  }

  static Presets presets();
  void parameters(Parameters& parameters);
  void load(const CaseRequest& request);
  void generate(const Buffers& buffers, const Random& random) const;
  void vary(const Buffers& buffers, const Random& random) const;
  Work work() const;
  Check verify(const Buffers& before, const Buffers& after) const;
};

}  // namespace fairspeed::pca
