// How a batch of products is cut into tasks: a tile of one C, over all of k or over a part of it.
#pragma once

#include <algorithm>
#include <functional>

#include "gpu/runtime/cuda.hpp"
#include "workloads/gemm/product.hpp"

namespace fairspeed::gemm {

struct Task {
  Index item;
  Index first_row;
  Index first_column;
  Index first_l;
  Index depth;
  Index output;  ///< Where its copy of C starts.
};

struct Cuts {
  __host__ __device__ Index tasks() const { return sizes.batch * parts * down * across; }

  __device__ Task task(unsigned number) const {
    // Tiles go down a band before they go across, so that those in flight share their factors in L2.
    const unsigned layer = number / (down * across);
    const unsigned tile = number - layer * down * across;
    const unsigned top = tile / (across * band) * band;
    const unsigned height = min(band, down - top);
    const unsigned within = tile - top * across;
    const Index item = layer / parts;
    const Index part = layer % parts;
    return {.item = item,
            .first_row = Index{top + within % height} * tile_rows,
            .first_column = Index{within / height} * tile_columns,
            .first_l = part * part_depth,
            .depth = min(part_depth, sizes.k - part * part_depth),
            .output = (part * sizes.batch + item) * sizes.m * sizes.n};
  }

  Sizes sizes;
  int tile_rows;
  int tile_columns;
  unsigned down;
  unsigned across;
  unsigned band;
  unsigned parts;
  Index part_depth;
};

/// The cycles of a multiprocessor for one step of a task. They are fitted to an H200's times over a thousand
/// random shapes, through the estimate in `cut`.
struct StepCycles {
  double busy;  ///< Among enough other blocks.
  double lone;  ///< For a block on its own, which waits for memory and for its own instructions.
};

/// What choosing a kernel needs to know of it.
struct Costs {
  int tile_rows;
  int tile_columns;
  int step_depth;
  StepCycles step;
  int resident;     ///< Blocks on a multiprocessor.
  int cluster = 1;  ///< Multiprocessors that share a task.
};

/// A way to multiply. Its `launch` writes one copy of C for each part of k, one after another.
template <class T>
struct Method {
  using Launch = std::function<void(const Product<T>&, cudaStream_t)>;

  Cuts cuts;
  double cycles;                           ///< An estimate.
  std::function<Launch(Context&)> set_up;  ///< Only for the method that is chosen.
};

struct PricedCuts {
  Cuts cuts;
  double cycles;
};

/// Cuts k into as many parts as pays.
PricedCuts cut(const Sizes& sizes, const Costs& costs, int factor_bytes);

/// A kernel that takes a task in each block, and needs no set-up.
template <class T>
Method<T> in_blocks(void (*kernel)(Product<T>, Cuts), const PricedCuts& priced, int threads,
                    int shared_bytes = 0) {
  return {priced.cuts, priced.cycles, [=, cuts = priced.cuts](Context& /*context*/) {
            return [=](const Product<T>& p, cudaStream_t stream) {
              kernel<<<cuts.tasks(), threads, shared_bytes, stream>>>(p, cuts);
            };
          }};
}

/// For a kernel that first copies a factor of this size.
double copying_cycles(Index bytes);
/// For the copies that `cuda::Padder` makes of the two factors; 0 if they need none.
double padding_cycles(const Sizes& sizes, int factor_bytes);

/// All that a kernel may use, since sm_75 has no more.
constexpr int kMostSharedBytes = 64 << 10;

template <class T>
Method<T> cheapest(std::initializer_list<Method<T>> methods) {
  return std::min(methods, [](const Method<T>& a, const Method<T>& b) { return a.cycles < b.cycles; });
}

// The families of kernels, each in a file of its own. One that cannot take a shape costs infinitely much.

constexpr int kShallowDepth = 16;
/// For a k of up to `kShallowDepth`.
template <class T>
Method<T> with_shallow(const Sizes& sizes);
/// For an A of very few rows, or a B of one column.
template <class T>
Method<T> with_streams(const Sizes& sizes);
/// For a B of very few columns.
template <class T>
Method<T> with_columns(const Sizes& sizes);
/// For f32 and f64.
template <class T>
Method<T> with_slabs(const Sizes& sizes);
/// For narrow types, on any card.
template <class T>
Method<T> with_mma(const Sizes& sizes);
/// For narrow types, where `compiled_for_wgmma`.
template <class T>
Method<T> with_wgmma(const Sizes& sizes);

/// Values that move together, up to 16 bytes with one instruction.
template <class T, int kCount>
struct alignas(std::min<int>(kCount * sizeof(T), 16)) Vector {
  T at[kCount];
};

}  // namespace fairspeed::gemm
