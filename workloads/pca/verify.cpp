// Every example goes through the network in float64. Beside each value goes its size: that of all the terms
// behind it, to first order, so that one rounding of each term moves the value by 2^-24 of its size.
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "workloads/pca/pca.hpp"

namespace fairspeed::pca {
namespace {

constexpr Index kGrain = 1 << 12;
constexpr double kRounding = 0x1p-24;
/// What a term may be off by, in roundings. An f32 tanh is right to a few; a fast approximate one, to
/// thousands.
constexpr double kTermRoundings = 8;
/// The longest run of squares that a contender may add in f32, beyond one example's.
constexpr double kSumRoundings = 64;

struct Sized {
  double value = 0;
  double size = 0;
};

Sized output(const Layer& layer, int unit, const Sized* inputs) {
  Sized sum{layer.bias(unit), std::abs(layer.bias(unit))};
  for (int i = 0; i < layer.inputs; ++i) {
    sum.value += layer.weight(unit, i) * inputs[i].value;
    sum.size += std::abs(layer.weight(unit, i)) * inputs[i].size;
  }
  return sum;
}

std::array<Sized, kHidden> hidden(const Layer& layer, const Sized* inputs, bool has_tanh) {
  std::array<Sized, kHidden> units;
  for (int unit = 0; unit < kHidden; ++unit) units[unit] = output(layer, unit, inputs);
  if (!has_tanh) return units;
  for (Sized& unit : units) {
    // This form is quicker than std::tanh, and only its absolute error matters here.
    const double value = 1 - 2 / (1 + std::exp(2 * unit.value));
    unit = {value, 1 + (1 - value * value) * unit.size};
  }
  return units;
}

struct Total {
  double error = 0;
  double slack = 0;
};

void add_example(const Pca& problem, const Network& net, const std::vector<Sized>& x, Total& total) {
  const Sized middle = output(net.squeeze(), 0, hidden(net.encode(), x.data(), problem.has_tanh()).data());
  const auto last = hidden(net.expand(), &middle, problem.has_tanh());
  for (int d = 0; d < net.dim; ++d) {
    const Sized y = output(net.decode(), d, last.data());
    const double difference = std::abs(y.value - x[d].value);
    const double off = kTermRoundings * kRounding * (y.size + x[d].size);
    total.error += difference * difference;
    total.slack += (2 * difference + off) * off + std::numeric_limits<float>::min();
  }
}

}  // namespace

Check Pca::verify(const Buffers& before, const Buffers& after) const {
  std::vector<Total> pieces(ceil_div(n, kGrain));
  parallel_for(n, kGrain, [&](Index begin, Index end) {
    Total total;
    std::vector<Sized> x(dim);
    for (Index example = begin; example < end; ++example) {
      for (Index d = 0; d < dim; ++d) {
        x[d] = {before.examples[example * dim + d], std::abs(before.examples[example * dim + d])};
      }
      add_example(*this, network(before), x, total);
    }
    pieces[begin / kGrain] = total;
  });

  Total all;
  for (const Total& piece : pieces) all = {all.error + piece.error, all.slack + piece.slack};
  return {.error = std::abs(after.error[0] - all.error),
          .tolerance = all.slack + (kSumRoundings + static_cast<double>(dim)) * kRounding * all.error,
          .detail = fmt::format("the squared error is {:.9g}, not {:.9g}", after.error[0], all.error)};
}

}  // namespace fairspeed::pca
