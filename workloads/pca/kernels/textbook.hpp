#pragma once

#include <cmath>

#include "workloads/pca/pca.hpp"

namespace fairspeed::pca {

FAIRSPEED_HOST_DEVICE inline float output(const Layer& layer, int unit, const float* inputs) {
  float sum = layer.bias(unit);
  for (int i = 0; i < layer.inputs; ++i) sum += layer.weight(unit, i) * inputs[i];
  return sum;
}

template <bool kTanh>
FAIRSPEED_HOST_DEVICE void fill_hidden(const Layer& layer, const float* inputs, float (&units)[kHidden]) {
  for (int unit = 0; unit < kHidden; ++unit) units[unit] = layer.bias(unit);
  for (int i = 0; i < layer.inputs; ++i) {
    for (int unit = 0; unit < kHidden; ++unit) units[unit] += layer.weight(unit, i) * inputs[i];
  }
  if constexpr (kTanh) {
    for (float& unit : units) unit = std::tanh(unit);
  }
}

/// The squared error of one example.
template <bool kTanh>
FAIRSPEED_HOST_DEVICE float example_error(const Network& net, const float* x) {
  float units[kHidden];
  fill_hidden<kTanh>(net.encode(), x, units);
  const float middle = output(net.squeeze(), 0, units);
  fill_hidden<kTanh>(net.expand(), &middle, units);
  float error = 0;
  for (int d = 0; d < net.dim; ++d) {
    const float difference = output(net.decode(), d, units) - x[d];
    error += difference * difference;
  }
  return error;
}

}  // namespace fairspeed::pca
