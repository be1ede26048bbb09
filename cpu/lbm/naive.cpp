// The textbook scheme on two lattices, a row at a time, on one core and on all of them.
#include <vector>

#include "common/core/typed_contender.hpp"
#include "workloads/lbm/kernels/textbook.hpp"

namespace fairspeed::lbm {
namespace {

void update_plane(const Lbm& problem, const float* from, float* to, Index z) {
  const Index n = problem.n;
  const auto omega = static_cast<float>(problem.omega());
  std::vector<float> density, ux, uy, uz;
  for (Index y = 0; y < n; ++y) {
    for (auto* moment : {&density, &ux, &uy, &uz}) moment->assign(n, 0);
    for (int q = 0; q < kDirections; ++q) {
      const Direction c = direction(q);
      const float* source = from + ((q * n + wrap(z - c.z, n)) * n + wrap(y - c.y, n)) * n;
      float* f = to + ((q * n + z) * n + y) * n;
      f[0] = source[wrap<Index>(-c.x, n)];
      for (Index x = 1; x < n - 1; ++x) f[x] = source[x - c.x];
      f[n - 1] = source[wrap(n - 1 - c.x, n)];
      for (Index x = 0; x < n; ++x) {
        density[x] += f[x];
        ux[x] += c.x * f[x];
        uy[x] += c.y * f[x];
        uz[x] += c.z * f[x];
      }
    }
    for (Index x = 0; x < n; ++x) {
      ux[x] /= density[x];
      uy[x] /= density[x];
      uz[x] /= density[x];
    }
    for (int q = 0; q < kDirections; ++q) {
      const Direction c = direction(q);
      float* f = to + ((q * n + z) * n + y) * n;
      for (Index x = 0; x < n; ++x) {
        f[x] += omega * (equilibrium(c, weight<float>(q), density[x], ux[x], uy[x], uz[x]) - f[x]);
      }
    }
  }
}

template <bool kThreaded>
class Textbook {
 public:
  Textbook(const Lbm& problem, const Lbm::Buffers& /*constants*/, Context& context)
      : spare_(context.allocate<float>(spare_size(problem))) {}

  void run(const Lbm& problem, const Lbm::Buffers& buffers, Context& /*context*/) const {
    ping_pong(problem.steps, buffers, spare_.data(), [&](const float* from, float* to) {
      if constexpr (kThreaded) {
        parallel_for(problem.n, [&](Index z) { update_plane(problem, from, to, z); });
      } else {
        for (Index z = 0; z < problem.n; ++z) update_plane(problem, from, to, z);
      }
    });
  }

 private:
  Scratch<float> spare_;
};

FAIRSPEED_CONTENDER(Lbm, "cpu/naive", Tier::naive, with_setup<Textbook<false>>);
FAIRSPEED_CONTENDER(Lbm, "cpu/threaded", Tier::threaded, with_setup<Textbook<true>>);

}  // namespace
}  // namespace fairspeed::lbm
