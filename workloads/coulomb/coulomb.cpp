#include "workloads/coulomb/coulomb.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

namespace fairspeed::coulomb {
namespace {

constexpr Index kCheckedTerms = Index{1} << 24;

/// The last atoms are ions. Beside one, its term outweighs all others, so a rough root cannot average out.
constexpr Index kIons = 4;

/// In roundings of the sum of the terms' sizes: a term's own, and those of a sum whose terms are alike.
double allowed_roundings(Index atoms) { return 16 + std::sqrt(static_cast<double>(atoms)) / 2; }

/// Relative to the sum of the terms' sizes, since charges of both signs may cancel. The largest term counts
/// more, because every addition after it rounds at its size.
double error_at(const Input<float>& atoms, const std::array<Index, 3>& point, float found) {
  double sum = 0;
  double size = 0;
  double largest = 0;
  for (Index i = 0; i < atoms.size(); i += 4) {
    double square = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const double apart = double{atoms[i + axis]} - static_cast<double>(point[axis]);
      square += apart * apart;
    }
    const double term = atoms[i + 3] / std::sqrt(square);
    sum += term;
    size += std::abs(term);
    largest = std::max(largest, std::abs(term));
  }
  const Index count = atoms.shape()[0];
  return std::abs(found - sum) /
         (size + largest * 2 * std::sqrt(static_cast<double>(count)) / allowed_roundings(count));
}

}  // namespace

Presets Coulomb::presets() { return {.quick = {"n=64 atoms=512"}, .standard = {"n=128 atoms=4096"}}; }

void Coulomb::parameters(Parameters& parameters) {
  parameters.integer("n", n, 1, 2048, "points along each side of the grid");
  parameters.integer("atoms", atoms, 1, Index{1} << 22, "charges within the grid");
}

void Coulomb::generate(const Buffers& buffers, const Random& random) const {
  const auto values = writable(buffers.atoms);
  const auto side = static_cast<double>(n);
  // The others' terms at a point add up to about atoms / n times their greatest charge.
  const double weak = std::min(1.0, side / (4 * static_cast<double>(atoms)));
  for (Index i = 0; i < 4 * atoms; i += 4) {
    values[i] = static_cast<float>(random.uniform(i, 0, side));
    values[i + 1] = static_cast<float>(random.uniform(i + 1, 0, side));
    values[i + 2] = static_cast<float>(static_cast<double>(random.stream(0).below(i, n)) +
                                       random.uniform(i + 2, 0.25, 0.75));
    const double charge = random.uniform(i + 3, -1, 1);
    values[i + 3] =
        static_cast<float>(i / 4 < atoms - kIons ? weak * charge : std::copysign(0.6, charge) + charge / 3);
  }
}

Work Coulomb::work() const {
  // Neighbouring points share most of a distance, which leaves a sum, a root and a multiply-add.
  const auto points = static_cast<double>(planes * n * n);
  const double terms = points * static_cast<double>(atoms);
  return {.items = terms,
          .flops = 3 * terms,
          .bytes = (points + 4 * static_cast<double>(atoms)) * sizeof(float),
          .roots = terms};
}

Check Coulomb::verify(const Buffers& before, const Buffers& after) const {
  const double tolerance = 0x1p-24 * allowed_roundings(atoms);
  const auto* lost =
      std::ranges::find_if_not(after.potential, [](float value) { return std::isfinite(value); });
  if (lost != after.potential.end()) {
    return {NAN, tolerance, fmt::format("potential[{}] is {}", lost - after.potential.begin(), *lost)};
  }

  // Every row has a point checked, and neighbouring rows have different ones.
  const Index rows = planes * n;
  const Index stride = std::min(n, ceil_div(rows * n * atoms, kCheckedTerms));
  std::vector<std::pair<double, Index>> errors(rows);
  const auto check = [&](Index row, Index x) {
    const double error = error_at(before.atoms, {x, row % n, row / n}, after.potential[row * n + x]);
    errors[row] = std::max(errors[row], {error, row * n + x});
  };
  parallel_for(rows, [&](Index row) {
    for (Index x = row % stride; x < n; x += stride) check(row, x);
  });
  // So has each corner of an ion's cell.
  for (Index ion = std::max<Index>(atoms - kIons, 0); ion < atoms; ++ion) {
    for (int corner = 0; corner < 8; ++corner) {
      const auto at = [&](int axis, Index end) {
        return std::min(static_cast<Index>(before.atoms[4 * ion + axis]) + (corner >> axis & 1), end - 1);
      };
      check(at(2, planes) * n + at(1, n), at(0, n));
    }
  }
  const auto [error, point] = std::ranges::max(errors);
  return {error, tolerance, fmt::format("at potential[{}]", point)};
}

FAIRSPEED_WORKLOAD(Coulomb);

}  // namespace fairspeed::coulomb
