#include "workloads/conv/conv.hpp"

#include "workloads/conv/window_case.hpp"

namespace fairspeed::conv {

Presets Conv::presets() {
  return {.quick = {"width=2048 height=1024 radius=2"}, .standard = {"width=8192 height=8192 radius=2"}};
}

void Conv::parameters(Parameters& parameters) { declare_window(*this, parameters); }

void Conv::load(const CaseRequest& request) { load_image(*this, request); }

void Conv::generate(const Buffers& buffers, const Random& random) const {
  // Random weights have no symmetry and are not separable. These add up to about 1.
  const auto taps = static_cast<double>(side() * side());
  random.stream(0).fill_uniform(writable(buffers.weights), -1 / taps, 3 / taps);
  vary(buffers, random);
}

void Conv::vary(const Buffers& buffers, const Random& random) const {
  fill_image(*this, writable(buffers.image), random.stream(1));
}

Work Conv::work() const {
  const auto pixels = static_cast<double>(width * height);
  return {.items = pixels,
          .flops = pixels * 2 * static_cast<double>(side() * side()),
          .bytes = pixels * 2 * sizeof(float)};
}

Check Conv::verify(const Buffers& before, const Buffers& after) const {
  return verify_windows(
      *this, before.image.data(), after.filtered.data(), [&](std::span<const double> window) {
        double sum = 0;
        double magnitude = 0;
        for (Index i = 0; i < std::ssize(window); ++i) {
          sum += before.weights[i] * window[i];
          magnitude += std::abs(before.weights[i] * window[i]);
        }
        // The worst case of an inner product, in any order.
        return Expected{sum, static_cast<double>(window.size() + 1) * kRoundoff * magnitude};
      });
}

FAIRSPEED_WORKLOAD(Conv);

}  // namespace fairspeed::conv
