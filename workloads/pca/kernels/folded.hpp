// What the tuned contenders share. Since tanh(a) = 1 - 2 / (1 + 2^(a * 2 log2 e)), all but the power and the
// reciprocal can be folded into the weights on either side, once a call.
#pragma once

#include <numbers>

#include "workloads/pca/pca.hpp"

namespace fairspeed::pca {

/// A number for each hidden unit, and the bias of the one value that they are summed into.
struct alignas(16) FoldedRow {
  float of_unit[kHidden];
  float bias;
};

/// The rows of a folded network. One for each coordinate's way in and one for its way out follow, in turns.
enum : int { kEncodeBiases, kSqueeze, kExpandWeights, kExpandBiases, kFirstCoordinate };

FAIRSPEED_HOST_DEVICE constexpr int way_in(int d) { return kFirstCoordinate + 2 * d; }
FAIRSPEED_HOST_DEVICE constexpr int way_out(int d) { return way_in(d) + 1; }
FAIRSPEED_HOST_DEVICE constexpr int folded_rows(int dim) { return way_in(dim); }

template <bool kTanh>
FAIRSPEED_HOST_DEVICE FoldedRow fold(const Network& net, int index) {
  const int d = (index - kFirstCoordinate) / 2;
  FoldedRow row{};
  if (index == kSqueeze || (index >= kFirstCoordinate && index == way_out(d))) {
    const Layer layer = index == kSqueeze ? net.squeeze() : net.decode();
    const int output = index == kSqueeze ? 0 : d;
    row.bias = layer.bias(output);
    for (int unit = 0; unit < kHidden; ++unit) {
      row.of_unit[unit] = (kTanh ? -2.0f : 1.0f) * layer.weight(output, unit);
      if (kTanh) row.bias += layer.weight(output, unit);
    }
  } else {
    const Layer layer = index == kExpandWeights || index == kExpandBiases ? net.expand() : net.encode();
    const bool of_biases = index == kEncodeBiases || index == kExpandBiases;
    const int input = index >= kFirstCoordinate ? d : 0;
    for (int unit = 0; unit < kHidden; ++unit) {
      row.of_unit[unit] = (kTanh ? 2 * std::numbers::log2e_v<float> : 1.0f) *
                          (of_biases ? layer.bias(unit) : layer.weight(unit, input));
    }
  }
  return row;
}

/// Set-up lays the examples out in blocks of `width`, each a row for each coordinate, filled up with zeros.
/// This gives element `i` of that layout.
FAIRSPEED_HOST_DEVICE inline float blocked(const float* examples, Index n, Index dim, Index width, Index i) {
  const Index example = i / (dim * width) * width + i % width;
  return example < n ? examples[example * dim + i / width % dim] : 0;
}

}  // namespace fairspeed::pca
