// A step is limited by memory bandwidth, and the textbook kernel already moves each value once each way.
//
// This one moves it in vectors: a thread takes neighbouring cells, loads each direction as one aligned
// vector, and adds a single value, from a line that its warp fetches anyway, where streaming is along x.
// Steps sweep the planes up and down in turn, so that each starts on what the last one left in L2.
#include <type_traits>

#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "workloads/lbm/kernels/textbook.hpp"

namespace fairspeed::lbm {
namespace {

constexpr int kThreads = 128;
/// Cells of a thread, where n is even. Each takes 19 registers, so more would leave fewer warps to hide
/// latency.
constexpr int kCells = 2;

/// Opposite directions share their terms.
__device__ __forceinline__ void collide(float (&f)[kDirections], float omega) {
  const auto times = [](int sign, float value) { return sign == 0 ? -0.0f : sign * value; };
  float density = f[0], jx = -0.0f, jy = -0.0f, jz = -0.0f;  // Adding -0, unlike +0, folds away.
#pragma unroll
  for (int q = 1; q < kDirections; q += 2) {
    density += f[q] + f[q + 1];
    jx += times(direction(q).x, f[q] - f[q + 1]);
    jy += times(direction(q).y, f[q] - f[q + 1]);
    jz += times(direction(q).z, f[q] - f[q + 1]);
  }
  const float spread = 1.5f / density;
  const float base = density - spread * (jx * jx + jy * jy + jz * jz);
  const float keep = 1 - omega;
  f[0] = keep * f[0] + omega * weight<float>(0) * base;
#pragma unroll
  for (int q = 1; q < kDirections; q += 2) {
    const float along = times(direction(q).x, jx) + times(direction(q).y, jy) + times(direction(q).z, jz);
    const float share = omega * weight<float>(q);
    const float even = share * (base + 3 * spread * along * along);
    f[q] = keep * f[q] + (even + 3 * share * along);
    f[q + 1] = keep * f[q + 1] + (even - 3 * share * along);
  }
}

template <int kWidth>
struct alignas(kWidth * sizeof(float)) Pack {
  float values[kWidth];
};

template <int kWidth>
__device__ __forceinline__ void load(const float* from, float* to) {
  using Word = std::conditional_t<kWidth == 2, float2, float>;
  const Word word = __ldg(reinterpret_cast<const Word*>(from));
  if constexpr (kWidth == 2) {
    to[0] = word.x;
    to[1] = word.y;
  } else {
    to[0] = word;
  }
}

/// `kWidth` divides n.
template <int kWidth>
__global__ void __launch_bounds__(kThreads)
    update_packs(const float* __restrict__ from, float* __restrict__ to, int n, float omega, bool downwards) {
  const int in_plane = (blockIdx.x * kThreads + threadIdx.x) * kWidth;
  if (in_plane >= n * n) return;
  const int y = in_plane / n;
  const int x = in_plane - y * n;
  const int z = downwards ? n - 1 - blockIdx.y : blockIdx.y;
  const Index area = n * n;
  const auto upwind = [n](int at, int c) {
    if (c > 0) return at == 0 ? n - 1 : at - 1;
    if (c < 0) return at == n - 1 ? 0 : at + 1;
    return at;
  };

  float f[kWidth][kDirections];
#pragma unroll
  for (int q = 0; q < kDirections; ++q) {
    const Direction c = direction(q);
    const float* row = from + (q * n + upwind(z, c.z)) * area + upwind(y, c.y) * n;
    // The pack, between its neighbours on either side, of which at most one is needed.
    float window[kWidth + 2];
    load<kWidth>(row + x, window + 1);
    if (c.x > 0) window[0] = __ldg(row + upwind(x, 1));
    if (c.x < 0) window[kWidth + 1] = __ldg(row + upwind(x + kWidth - 1, -1));
#pragma unroll
    for (int i = 0; i < kWidth; ++i) f[i][q] = window[1 + i - c.x];
  }
#pragma unroll
  for (int i = 0; i < kWidth; ++i) collide(f[i], omega);
#pragma unroll
  for (int q = 0; q < kDirections; ++q) {
    Pack<kWidth> pack;
#pragma unroll
    for (int i = 0; i < kWidth; ++i) pack.values[i] = f[i][q];
    *reinterpret_cast<Pack<kWidth>*>(to + (q * n + z) * area + in_plane) = pack;
  }
}

class Tuned {
 public:
  Tuned(const Lbm& problem, const Lbm::Buffers& /*constants*/, Context& context)
      : spare_(context.allocate<float>(spare_size(problem))) {}

  void run(const Lbm& problem, const Lbm::Buffers& buffers, Context& context) const {
    const auto n = static_cast<int>(problem.n);
    const auto omega = static_cast<float>(problem.omega());
    const int width = n % kCells == 0 ? kCells : 1;
    const auto kernel = width == 1 ? update_packs<1> : update_packs<kCells>;
    const dim3 grid(ceil_div(n * n, kThreads * width), n);
    ping_pong(problem, buffers, spare_.data(), [&](const float* from, float* to) {
      kernel<<<grid, kThreads, 0, cuda::stream(context)>>>(from, to, n, omega, to == spare_.data());
    });
  }

 private:
  Scratch<float> spare_;
};

FAIRSPEED_CONTENDER(Lbm, "cuda/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::lbm
