#include "workloads/lbm/lbm.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <memory>
#include <numbers>
#include <vector>

namespace fairspeed::lbm {
namespace {

/// The vortex's greatest speed, in cells a step: far below that of sound, 0.58.
constexpr double kSpeed = 0.04;
/// Each population is disturbed by up to this share, so that no two cells are alike.
constexpr double kNoise = 0.02;
/// No population of that flow strays further than this share from its weight.
constexpr double kGreatestStray = 0.5;
constexpr double kRoundoff = 0x1p-24;

using Triple = std::array<Index, 3>;  // x, y, z

double equilibrium(int q, double density, double ux, double uy, double uz) {
  const Direction c = direction(q);
  const double along = c.x * ux + c.y * uy + c.z * uz;
  return weight<double>(q) * density *
         (1 + 3 * along + 4.5 * along * along - 1.5 * (ux * ux + uy * uy + uz * uz));
}

/// A part of the fluid, replayed in float64. On an axis where it is thinner than the cube, the cells that
/// are still right shrink by one from each face at every step.
class Replay {
 public:
  Replay(const Lbm& problem, const float* initial, Triple origin, Triple size)
      : problem_(problem),
        origin_(origin),
        size_(size),
        stride_((size[0] * size[1] * size[2]) | 8),  // No power of two, which would alias in the caches.
        values_(std::make_unique_for_overwrite<double[]>(kDirections * stride_)) {
    parallel_for(size_[2], [&](Index z) {
      for (int q = 0; q < kDirections; ++q) {
        for (Index y = 0; y < size_[1]; ++y) {
          double* to = row(q, y, z);
          const float* from = initial + row_in_cube(q, y, z);
          for (Index x = 0; x < size_[0]; ++x) to[x] = from[x_in_cube(x)];
        }
      }
    });
    while (time_ < problem.steps) {
      ++time_;
      parallel_for(end(2) - begin(2), [&](Index plane) {
        for (Index y = begin(1); y < end(1); ++y) collide_row(y, begin(2) + plane);
      });
    }
  }

  /// The largest difference, as a share of the direction's weight.
  Check compare(const float* evolved) const {
    std::vector<Check> planes(end(2) - begin(2));
    parallel_for(std::ssize(planes), [&](Index plane) {
      for (int q = 0; q < kDirections; ++q) {
        for (Index y = begin(1); y < end(1); ++y) compare_row(evolved, q, y, begin(2) + plane, planes[plane]);
      }
    });
    return std::ranges::max(planes, {}, &Check::error);
  }

 private:
  Index begin(int axis) const { return size_[axis] < problem_.n ? time_ : 0; }
  Index end(int axis) const { return size_[axis] - begin(axis); }

  // Populations stay where they started, and streaming moves the place at which a cell looks for them.
  double* row(int q, Index y, Index z) const {
    const Direction c = direction(q);
    const Index index = wrap(z - time_ * c.z, size_[2]) * size_[1] + wrap(y - time_ * c.y, size_[1]);
    return &values_[q * stride_ + index * size_[0]];
  }
  Index column(int q, Index x) const { return wrap(x - time_ * direction(q).x, size_[0]); }

  Index row_in_cube(int q, Index y, Index z) const {
    const Index n = problem_.n;
    return ((q * n + (origin_[2] + z) % n) * n + (origin_[1] + y) % n) * n;
  }
  Index x_in_cube(Index x) const { return origin_[0] + x - (origin_[0] + x < problem_.n ? 0 : problem_.n); }

  void collide_row(Index y, Index z) {
    const double omega = problem_.omega();
    std::array<double*, kDirections> rows;
    std::array<Index, kDirections> columns;
    for (int q = 0; q < kDirections; ++q) {
      rows[q] = row(q, y, z);
      columns[q] = column(q, begin(0));
    }
    for (Index x = begin(0); x < end(0); ++x) {
      double density = 0, jx = 0, jy = 0, jz = 0;
#pragma GCC unroll kDirections
      for (int q = 0; q < kDirections; ++q) {
        const double f = rows[q][columns[q]];
        density += f;
        jx += direction(q).x * f;
        jy += direction(q).y * f;
        jz += direction(q).z * f;
      }
#pragma GCC unroll kDirections
      for (int q = 0; q < kDirections; ++q) {
        double& f = rows[q][columns[q]];
        f += omega * (equilibrium(q, density, jx / density, jy / density, jz / density) - f);
        if (++columns[q] == size_[0]) columns[q] = 0;
      }
    }
  }

  void compare_row(const float* evolved, int q, Index y, Index z, Check& worst) const {
    const double* expected = row(q, y, z);
    const Index start = row_in_cube(q, y, z);
    for (Index x = begin(0); x < end(0); ++x) {
      const Index i = start + x_in_cube(x);
      const double right = expected[column(q, x)];
      const double error = std::abs(evolved[i] - right) / weight<double>(q);
      if (error <= worst.error) continue;
      worst.error = error;
      worst.detail = fmt::format("population {} of cell {} is {}, not {:.9g}", q, i % problem_.cells(),
                                 evolved[i], right);
    }
  }

  const Lbm& problem_;
  Triple origin_;
  Triple size_;
  Index stride_;
  std::unique_ptr<double[]> values_;
  Index time_ = 0;
};

/// Looks at every value: each is in the range of this flow, and together they keep their mass and momentum.
Check check_conservation(const Lbm& problem, const float* initial, const float* evolved, double tolerance) {
  struct Plane {
    double gain = 0;
    bool strays = false;
  };
  const Index area = problem.n * problem.n;
  std::vector<Plane> planes(kDirections * problem.n);
  parallel_for(std::ssize(planes), [&](Index p) {
    const auto rest = weight<double>(static_cast<int>(p / problem.n));
    Plane plane;
    for (Index i = p * area; i < (p + 1) * area; ++i) {
      plane.gain += static_cast<double>(evolved[i]) - initial[i];
      plane.strays |= !(std::abs(evolved[i] - rest) <= kGreatestStray * rest);
    }
    planes[p] = plane;
  });

  std::array<double, 4> gains{};
  for (Index p = 0; p < std::ssize(planes); ++p) {
    const auto q = static_cast<int>(p / problem.n);
    if (planes[p].strays) {
      return {NAN, tolerance,
              fmt::format("population {} is NaN or out of range in the plane z={}", q, p % problem.n)};
    }
    const Direction c = direction(q);
    const std::array factors{1, c.x, c.y, c.z};
    for (std::size_t k = 0; k < gains.size(); ++k) gains[k] += factors[k] * planes[p].gain;
  }
  const double drift = std::abs(std::ranges::max(gains, {}, [](double gain) { return std::abs(gain); }));
  return {drift / static_cast<double>(problem.cells()), tolerance, "mass or momentum is not conserved"};
}

}  // namespace

Presets Lbm::presets() { return {.quick = {"n=64 steps=4"}, .standard = {"n=256 steps=10"}}; }

void Lbm::parameters(Parameters& parameters) {
  parameters.integer("n", n, 1, 4096, "cells along each edge of the cube");
  parameters.integer("steps", steps, 1, 100'000, "time steps");
  // BGK is unstable as the viscosity nears 0.
  parameters.real("viscosity", viscosity, 0.01, 0.5, "kinematic viscosity, in lattice units");
}

/// The Taylor-Green vortex, with its pressure, at equilibrium.
void Lbm::generate(const Buffers& buffers, const Random& random) const {
  std::vector<double> sine(n), cosine(n), doubled(n);
  for (Index i = 0; i < n; ++i) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(n);
    sine[i] = std::sin(angle);
    cosine[i] = std::cos(angle);
    doubled[i] = std::cos(2 * angle);
  }
  float* const initial = writable(buffers.initial).data();
  parallel_for(kDirections * n, [&](Index plane) {
    const auto q = static_cast<int>(plane / n);
    const Index z = plane % n;
    for (Index y = 0; y < n; ++y) {
      for (Index x = 0; x < n; ++x) {
        const double pressure = kSpeed * kSpeed / 16 * (doubled[x] + doubled[y]) * (doubled[z] + 2);
        const double ux = kSpeed * sine[x] * cosine[y] * cosine[z];
        const double uy = -kSpeed * cosine[x] * sine[y] * cosine[z];
        const Index i = (plane * n + y) * n + x;
        initial[i] = static_cast<float>(equilibrium(q, 1 + 3 * pressure, ux, uy, 0) *
                                        random.uniform(i, 1 - kNoise, 1 + kNoise));
      }
    }
  });
}

Work Lbm::work() const {
  // A collision that shares the terms of opposite directions.
  constexpr double kFlopsPerUpdate = 150;
  const double updates = static_cast<double>(cells()) * static_cast<double>(steps);
  return {.items = updates,
          .flops = kFlopsPerUpdate * updates,
          // Several steps can be taken in cache, so only the first read and the last write are certain.
          .bytes = 2 * kDirections * sizeof(float) * static_cast<double>(cells()),
          .barriers = static_cast<double>(steps - 1)};
}

Check Lbm::verify(const Buffers& before, const Buffers& after) const {
  const float* initial = before.initial.data();
  const float* evolved = after.evolved.data();
  // Rounded weights bias every collision alike, so errors may add up in proportion to the steps.
  const double tolerance = kRoundoff * (64 + 4 * static_cast<double>(steps));
  Check check = check_conservation(*this, initial, evolved, tolerance);
  if (std::isnan(check.error)) return check;

  // One plane across each axis, which between them meet every row and column. The inputs choose them.
  const Index thickness = 2 * steps + 1;
  const bool whole = 3 * steps >= n;
  const Random places(std::bit_cast<std::uint32_t>(initial[0]));
  for (int axis = 0; axis < (whole ? 1 : 3); ++axis) {
    Triple origin{};
    Triple size{n, n, n};
    if (!whole) {
      origin[axis] = places.below(axis, n);
      size[axis] = thickness;
    }
    Check slab = Replay(*this, initial, origin, size).compare(evolved);
    if (slab.error > check.error) check = {slab.error, tolerance, std::move(slab.detail)};
  }
  return check;
}

FAIRSPEED_WORKLOAD(Lbm);

}  // namespace fairspeed::lbm
