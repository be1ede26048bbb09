#include "workloads/stencil/stencil.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "workloads/readers/kept_type.hpp"

namespace fairspeed::stencil {
namespace {

constexpr Index kLongestSide = Index{1} << 15;

}  // namespace

Presets Stencil::presets() {
  return {.quick = {"n=160 steps=20 dtype=f32"}, .standard = {"n=512 steps=20 dtype=f32"}};
}

void Stencil::parameters(Parameters& parameters) {
  parameters.integer("n", n, 1, kLongestSide, "cells in a row");
  parameters.integer("height", height, 1, kLongestSide, "rows in a plane; n unless set");
  parameters.integer("depth", depth, 1, kLongestSide, "planes; n unless set");
  parameters.integer("steps", steps, 1, 10'000, "time steps");
  parameters.choice("dtype", dtype, Elements::names(), "element type and arithmetic");
}

void Stencil::load(const CaseRequest& request) {
  if (request.files.size() > 1) {
    throw InputError(fmt::format("stencil takes one file, not {}", request.files.size()));
  }
  file = request.files[0];
  const NpyFile array(file);
  if (array.shape().size() != 3) {
    throw InputError(fmt::format("{}: holds a {}-D array, but the grid is 3-D; use reshape()", file.string(),
                                 array.shape().size()));
  }
  if (array.elements() == 0) throw InputError(fmt::format("{}: holds an empty grid", file.string()));
  depth = array.shape()[0];
  height = array.shape()[1];
  n = array.shape()[2];
  rounds_file = find(request.settings, "dtype") != nullptr;
  if (rounds_file) return;
  dtype = to_string(kept_type(array, Elements::all(), array.element_bytes() <= 2 ? DType::f32 : DType::f64));
}

void Stencil::complete() {
  if (height == 0) height = n;
  if (depth == 0) depth = n;
}

void Stencil::generate(const Buffers& buffers, const Random& random) const {
  Elements::with(element(), [&]<class T>(T) {
    const std::span<T> cells = writable(buffers.initial.as<T>());
    if (file.empty()) return random.fill_uniform(cells, -1, 1);
    NpyFile(file).read(cells, rounds_file ? Rounding::allowed : Rounding::exact);
    if (std::ranges::any_of(cells,
                            [](T cell) { return std::abs(cell) > std::numeric_limits<T>::max() / 16; })) {
      throw InputError(
          fmt::format("{}: a sum of neighbours may overflow {}; scale it down", file.string(), dtype));
    }
  });
}

Work Stencil::work() const {
  const auto cells = static_cast<double>(grid().cells());
  const double updates = cells * static_cast<double>(steps);
  // Steps can be fused, so the grid need cross memory only once in each direction.
  return {
      .items = updates, .flops = 8 * updates, .bytes = 2 * cells * static_cast<double>(size_of(element()))};
}

FAIRSPEED_WORKLOAD(Stencil);

}  // namespace fairspeed::stencil
