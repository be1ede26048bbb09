#include "gpu/runtime/cuda_kernels.hpp"

#include <algorithm>

#include "gpu/runtime/cuda.hpp"
#include "gpu/runtime/special.cuh"

namespace fairspeed::cuda {
namespace {

constexpr int kThreads = 256;

constexpr int kChains = 8;  // Covers the latency of a multiply-add with few warps.
constexpr int kUnrolledSteps =
    64;  // Makes the loop's own instructions negligible; fits the instruction cache.
constexpr int kBlocksPerMultiprocessor = 24;  // Whole waves, whether 4, 6 or 8 blocks are resident.
constexpr int kLinesOfTeam = 32;

__global__ void nothing() {}

template <class T>
struct Grow {
  __device__ T operator()(T x) const { return fma(x, scale, x); }
  T scale;
};

template <Special kFunction>
struct Evaluate {
  __device__ float operator()(float x) const {
    return kFunction == Special::exponential ? bare_exp2(-x) : bare_inverse_root(x);
  }
};

// The chains stay positive, so nothing is stored, but the compiler cannot know that.
template <class T, class Next>
__global__ void __launch_bounds__(kThreads) burn(T* scratch, Next next, int loops) {
  T chains[kChains];
#pragma unroll
  for (int chain = 0; chain < kChains; ++chain) chains[chain] = T(1.1) * T(threadIdx.x + chain + 1);
#pragma unroll 1
  for (int loop = 0; loop < loops; ++loop) {
#pragma unroll
    for (int step = 0; step < kUnrolledSteps; ++step) {
#pragma unroll
      for (int chain = 0; chain < kChains; ++chain) chains[chain] = next(chains[chain]);
    }
  }
  T total = 0;
#pragma unroll
  for (int chain = 0; chain < kChains; ++chain) total += chains[chain];
  if (total < 0) *scratch = total;
}

__global__ void pattern(unsigned* x) {
  constexpr unsigned kOne = 0x3f800000;
  constexpr unsigned kScatter = 0x9e3779b1;
  const Index i = Index{blockIdx.x} * kThreads + threadIdx.x;
  x[i] = kOne | (static_cast<unsigned>(i) * kScatter >> 9);
}

__global__ void __launch_bounds__(kThreads) move_bytes(const char* from, char* to, Index bytes) {
  constexpr Index kWidth = sizeof(uint4);
  const Index thread = Index{blockIdx.x} * kThreads + threadIdx.x;
  const Index vectors = bytes / kWidth;
  for (Index i = thread; i < vectors; i += Index{gridDim.x} * kThreads) {
    reinterpret_cast<uint4*>(to)[i] = reinterpret_cast<const uint4*>(from)[i];
  }
  const Index tail = vectors * kWidth + thread;
  if (tail < bytes) to[tail] = from[tail];
}

// A block takes one contiguous tile; a thread takes `kDepth` vectors of it, a block's width apart.
template <int kDepth>
struct Tile {
  float4 vectors[kDepth];

  __device__ static Index at(int k) { return (Index{blockIdx.x} * kDepth + k) * kThreads + threadIdx.x; }

  __device__ explicit Tile(const float4* from) {
#pragma unroll
    for (int k = 0; k < kDepth; ++k) vectors[k] = from[at(k)];
  }
  __device__ void store(float4* to) const {
#pragma unroll
    for (int k = 0; k < kDepth; ++k) to[at(k)] = vectors[k];
  }
};

template <int kDepth>
__global__ void read(float4* x) {
  const Tile<kDepth> tile(x);
  float total = 0;
#pragma unroll
  for (const float4& v : tile.vectors) total += (v.x + v.y) + (v.z + v.w);
  if (total < 0) x->x = total;
}

// Four neighbouring threads share a line.
__global__ void read_lines(float4* x, unsigned lines, unsigned seed) {
  unsigned state = ((blockIdx.x + seed * gridDim.x) * kThreads + threadIdx.x) / 4 * 0x9e3779b1;
  state ^= state >> 15;
  float total = 0;
#pragma unroll 8
  for (int k = 0; k < kLinesOfTeam; ++k) {
    state = state * 747796405 + 2891336453u;
    const float4 v = x[4 * __umulhi(state, lines) + threadIdx.x % 4];
    total += (v.x + v.y) + (v.z + v.w);
  }
  if (total < 0) x->x = total;
}

template <int kDepth>
__global__ void copy(const float4* x, float4* y) {
  Tile<kDepth>(x).store(y);
}

template <int kDepth>
__global__ void saxpy(const float4* x, float4* y) {
  constexpr float kScale = 0.3f;
  const Tile<kDepth> xs(x);
  Tile<kDepth> ys(y);
#pragma unroll
  for (int k = 0; k < kDepth; ++k) {
    const float4 a = xs.vectors[k];
    const float4 b = ys.vectors[k];
    ys.vectors[k] = {kScale * a.x + b.x, kScale * a.y + b.y, kScale * a.z + b.z, kScale * a.w + b.w};
  }
  ys.store(y);
}

int whole_waves() { return attribute(cudaDevAttrMultiProcessorCount) * kBlocksPerMultiprocessor; }

/// Returns the number of steps.
template <class T, class Next>
double launch_chains(cudaStream_t stream, T* scratch, Next next, int loops) {
  const int blocks = whole_waves();
  burn<<<blocks, kThreads, 0, stream>>>(scratch, next, loops);
  return 1.0 * kChains * kUnrolledSteps * loops * kThreads * blocks;
}

unsigned tiles(Index bytes, Depth depth) {
  return static_cast<unsigned>(bytes / (sizeof(float4) * kThreads * static_cast<int>(depth)));
}

}  // namespace

int compiled_architecture() {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, nothing), "cudaFuncGetAttributes");
  return attributes.ptxVersion;
}

void launch_nothing(cudaStream_t stream) { nothing<<<1, 1, 0, stream>>>(); }

template <class T>
double launch_burn(cudaStream_t stream, T* scratch) {
  constexpr int kLoops = sizeof(T) == sizeof(float) ? 128 : 32;  // Many cards run double at 1/64 of float.
  return 2 * launch_chains(stream, scratch, Grow<T>{T(1e-5)}, kLoops);
}

template double launch_burn(cudaStream_t, float*);
template double launch_burn(cudaStream_t, double*);

double launch_burn(cudaStream_t stream, Special function, float* scratch) {
  constexpr int kLoops = 8;
  return function == Special::exponential
             ? launch_chains(stream, scratch, Evaluate<Special::exponential>(), kLoops)
             : launch_chains(stream, scratch, Evaluate<Special::inverse_root>(), kLoops);
}

double launch_scattered_reads(cudaStream_t stream, void* x, Index bytes, unsigned seed) {
  const int blocks = 4 * whole_waves();
  read_lines<<<blocks, kThreads, 0, stream>>>(static_cast<float4*>(x), bytes / (4 * sizeof(float4)), seed);
  return 1.0 * blocks * (kThreads / 4) * kLinesOfTeam;
}

void launch_move(cudaStream_t stream, int multiprocessors, const void* from, void* to, Index bytes) {
  const auto blocks =
      static_cast<unsigned>(std::min<Index>(ceil_div(bytes, kThreads * sizeof(uint4)), multiprocessors));
  move_bytes<<<blocks, kThreads, 0, stream>>>(static_cast<const char*>(from), static_cast<char*>(to), bytes);
}

void launch_pattern(cudaStream_t stream, void* x, Index bytes) {
  const auto blocks = static_cast<unsigned>(bytes / (sizeof(unsigned) * kThreads));
  pattern<<<blocks, kThreads, 0, stream>>>(static_cast<unsigned*>(x));
}

void launch_read(cudaStream_t stream, Depth depth, void* x, Index bytes) {
  const auto kernel = depth == Depth::one ? read<1> : read<4>;
  kernel<<<tiles(bytes, depth), kThreads, 0, stream>>>(static_cast<float4*>(x));
}

void launch_copy(cudaStream_t stream, Depth depth, const void* x, void* y, Index bytes) {
  const auto kernel = depth == Depth::one ? copy<1> : copy<4>;
  kernel<<<tiles(bytes, depth), kThreads, 0, stream>>>(static_cast<const float4*>(x),
                                                       static_cast<float4*>(y));
}

void launch_saxpy(cudaStream_t stream, Depth depth, const void* x, void* y, Index bytes) {
  const auto kernel = depth == Depth::one ? saxpy<1> : saxpy<4>;
  kernel<<<tiles(bytes, depth), kThreads, 0, stream>>>(static_cast<const float4*>(x),
                                                       static_cast<float4*>(y));
}

}  // namespace fairspeed::cuda
