// The textbook radix-2 Cooley-Tukey transform: for each axis, a launch to reverse the bits, then one for each
// level, with a thread for each butterfly. A real row is transformed as a complex one of half the length.
#include "common/core/typed_contender.hpp"
#include "gpu/fft/point.cuh"
#include "gpu/runtime/cuda.hpp"
#include "workloads/fft/fft.hpp"

namespace fairspeed::fft {
namespace {

constexpr int kThreads = 256;

__device__ Index thread_index() { return Index{blockIdx.x} * kThreads + threadIdx.x; }

/// An axis of 2^bits points that are `width` apart. The last axis, with a width of 1, is spared the
/// divisions.
struct Axis {
  int bits;
  Index width;

  /// A point's place along the axis, modulo a power of two.
  __device__ Index place(Index point, Index modulus) const {
    return (width == 1 ? point : point / width) & (modulus - 1);
  }
};

template <class P>
__global__ void reverse_bits(const P* in, P* out, Index points, Axis axis) {
  const Index i = thread_index();
  if (i >= points) return;
  const Index k = axis.place(i, Index{1} << axis.bits);
  const Index partner = i + ((Index{__brev(k)} >> (32 - axis.bits)) - k) * axis.width;
  if (in != out) {
    out[i] = in[partner];
  } else if (i < partner) {
    const P held = out[i];
    out[i] = out[partner];
    out[partner] = held;
  }
}

/// Sets `sum` and `difference` to even + w x and even - w x, where w = exp(-i pi k / half).
template <class P>
__device__ void butterfly(P even, P x, Index k, Index half, P& sum, P& difference) {
  using Real = decltype(P::x);
  const P w = turned_by(-static_cast<Real>(k) / static_cast<Real>(half));
  const P odd{x.x * w.x - x.y * w.y, x.x * w.y + x.y * w.x};
  sum = {even.x + odd.x, even.y + odd.y};
  difference = {even.x - odd.x, even.y - odd.y};
}

template <class P>
__global__ void combine_halves(P* data, Index butterflies, Index half, Axis axis) {
  const Index i = thread_index();
  if (i >= butterflies) return;
  const Index k = axis.place(i, half);
  const Index gap = half * axis.width;
  P* pair = data + 2 * i - (axis.width == 1 ? k : i % gap);
  butterfly(pair[0], pair[gap], k, half, pair[0], pair[gap]);
}

/// From packed rows of `m` points to rows of half a spectrum, with a thread for each point of those.
template <class P>
__global__ void untangle(const P* packed, P* out, Index points, Index m) {
  const Index i = thread_index();
  if (i >= points) return;
  const Index k = i % (m + 1);
  const P* row = packed + i / (m + 1) * m;
  const P a = row[k & (m - 1)];
  const P b = row[(m - k) & (m - 1)];
  P unused;
  butterfly(P{(a.x + b.x) / 2, (a.y - b.y) / 2}, P{(a.y + b.y) / 2, (b.x - a.x) / 2}, k, m, out[i], unused);
}

/// Real rows of one point.
template <class Real>
__global__ void widen(const Real* in, PointOf<Real>* out, Index points) {
  if (thread_index() < points) out[thread_index()] = {in[thread_index()], 0};
}

template <class T>
class Naive {
 public:
  Naive(const Fft& problem, const Fft::Buffers& /*constants*/, Context& context)
      : bits_(problem.axis_bits()) {
    if (kReal && problem.n > 1) packed_ = context.allocate<P>(problem.batch * problem.rows() * problem.n / 2);
  }

  void run(const Fft& problem, const Fft::Buffers& buffers, Context& context) const {
    const cudaStream_t stream = cuda::stream(context);
    const Index points = buffers.spectrum.size();
    const Index blocks = ceil_div(points, kThreads);
    const auto* in = reinterpret_cast<const P*>(buffers.signal.data());
    auto* out = reinterpret_cast<P*>(buffers.spectrum.data());
    if (!kReal) {
      transform(in, out, points, {bits_.back(), 1}, stream);
    } else if (problem.n == 1) {
      widen<<<blocks, kThreads, 0, stream>>>(reinterpret_cast<const RealOf<T>*>(in), out, points);
    } else {
      transform(in, packed_.data(), packed_.size(), {bits_.back() - 1, 1}, stream);
      untangle<<<blocks, kThreads, 0, stream>>>(packed_.data(), out, points, problem.n / 2);
    }
    Index width = problem.bins();
    for (Index axis = problem.dims - 2; axis >= 0; width <<= bits_[axis--]) {
      transform(out, out, points, {bits_[axis], width}, stream);
    }
  }

 private:
  using P = PointOf<RealOf<T>>;
  static constexpr bool kReal = std::is_floating_point_v<T>;

  static void transform(const P* in, P* out, Index points, Axis axis, cudaStream_t stream) {
    reverse_bits<<<ceil_div(points, kThreads), kThreads, 0, stream>>>(in, out, points, axis);
    for (Index half = 1; half < Index{1} << axis.bits; half *= 2) {
      combine_halves<<<ceil_div(points / 2, kThreads), kThreads, 0, stream>>>(out, points / 2, half, axis);
    }
  }

  std::vector<int> bits_;
  Scratch<P> packed_;
};

FAIRSPEED_CONTENDER(Fft, "cuda/naive", Tier::naive, for_types<Naive, Fft::Elements>);

}  // namespace
}  // namespace fairspeed::fft
