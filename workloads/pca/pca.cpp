#include "workloads/pca/pca.hpp"

#include <fmt/format.h>

#include <cmath>

#include "workloads/readers/table.hpp"

namespace fairspeed::pca {
namespace {

/// Points near a curve, which one number can describe, but no straight line.
void draw_examples(std::span<float> examples, Index dim, const Random& random) {
  constexpr Index kGrain = 1 << 12;
  constexpr double kNoise = 0.1;
  const Random places = random.stream(0);
  const Random noise = random.stream(1);
  parallel_for(std::ssize(examples) / dim, kGrain, [&](Index begin, Index end) {
    for (Index example = begin; example < end; ++example) {
      const double t = places.uniform(example, -1, 1);
      double power = t;
      for (Index i = example * dim; i < (example + 1) * dim; ++i, power *= t * t) {
        examples[i] = static_cast<float>(power + noise.uniform(i, -kNoise, kNoise));
      }
    }
  });
}

}  // namespace

Presets Pca::presets() {
  return {.quick = {"n=2^19 dim=2 model=tanh"}, .standard = {"n=2^24 dim=2 model=tanh"}};
}

void Pca::parameters(Parameters& parameters) {
  parameters.integer("n", n, 1, Index{1} << 34, "number of examples");
  parameters.integer("dim", dim, 1, kMostDim, "coordinates of an example");
  parameters.choice("model", model, {"linear", "tanh"}, "the function of the hidden units");
}

void Pca::load(const CaseRequest& request) {
  if (request.files.size() > 1) {
    throw InputError(fmt::format("pca takes one file of examples, not {}", request.files.size()));
  }
  const TableFile examples(request.files[0], "examples");
  file = examples.path;
  n = examples.rows;
  dim = examples.columns;
}

void Pca::generate(const Buffers& buffers, const Random& random) const {
  if (file.empty()) {
    draw_examples(writable(buffers.examples), dim, random.stream(0));
  } else {
    TableFile(file, "examples").read(writable(buffers.examples));
  }
  vary(buffers, random);
}

// As training starts: each layer's outputs are about as large as its inputs, so no unit is saturated.
void Pca::vary(const Buffers& buffers, const Random& random) const {
  const Network net = network(buffers);
  const std::span<float> weights = writable(buffers.weights);
  for (const Layer& layer : {net.encode(), net.squeeze(), net.expand(), net.decode()}) {
    const double bound = std::sqrt(3.0 / (layer.inputs + 1));
    for (Index i = layer.weights - net.weights; i < layer.end() - net.weights; ++i) {
      weights[i] = static_cast<float>(random.stream(1).uniform(i, -bound, bound));
    }
  }
}

Work Pca::work() const {
  const auto examples = static_cast<double>(n);
  // A multiply-add for each weight that is no bias, and a difference and its square for each coordinate.
  const auto flops = static_cast<double>(4 * kHidden * (dim + 1) + 3 * dim);
  return {.items = examples,
          .flops = flops * examples,
          .bytes = static_cast<double>(n * dim + weight_count()) * sizeof(float),
          .transcendentals = has_tanh() ? 2 * kHidden * examples : 0};
}

FAIRSPEED_WORKLOAD(Pca);

}  // namespace fairspeed::pca
