// Hopper's copy engine, which brings boxes of a matrix into shared memory, and the ring of stages through
// which one thread feeds them to the warps that multiply. Only code for sm_90 may call the device functions.
#pragma once

#include <cuda.h>

#include <cstdint>

#include "gpu/runtime/mma.cuh"
#include "gpu/runtime/padded.hpp"

namespace fairspeed::cuda {

/// Boxes of `box_rows` rows by 128 bytes, swizzled for wgmma, with zeros for what is past an edge.
CUtensorMap map_boxes(const Padded& matrices, int box_rows);

/// A barrier in shared memory, whose phase ends once its threads have arrived and the bytes expected have
/// landed.
class AsyncBarrier {
 public:
  __device__ void start(int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address()), "r"(arrivals) : "memory");
  }
  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address()) : "memory");
  }
  /// At this barrier's twin in a block of the cluster.
  __device__ void arrive_in(unsigned block) {
    asm volatile(
        "{\n.reg .b32 twin;\nmapa.shared::cluster.u32 twin, %0, %1;\n"
        "mbarrier.arrive.shared::cluster.b64 _, [twin];\n}" ::"r"(address()),
        "r"(block)
        : "memory");
  }
  __device__ void arrive_expecting(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address()), "r"(bytes)
                 : "memory");
  }
  /// For the end of the phase of this parity. The one before the first counts as odd, and as over.
  __device__ void wait(unsigned parity) {
    for (int over = 0; over == 0;) {
      asm volatile(
          "{\n.reg .pred over;\nmbarrier.try_wait.parity.shared::cta.b64 over, [%1], %2;\n"
          "selp.b32 %0, 1, 0, over;\n}"
          : "=r"(over)
          : "r"(address()), "r"(parity)
          : "memory");
    }
  }
  __device__ unsigned address() const { return shared_address(&state_); }

 private:
  std::uint64_t state_;
};

__device__ inline void sync_cluster() {
  asm volatile("barrier.cluster.arrive;\nbarrier.cluster.wait;" ::: "memory");
}

/// Every thread calls this between the start of barriers and their first use.
template <int kClusterBlocks = 1>
__device__ void publish_barriers() {
  asm volatile("fence.mbarrier_init.release.cluster;\nfence.proxy.async.shared::cta;" ::: "memory");
  kClusterBlocks > 1 ? sync_cluster() : __syncthreads();
}

/// Starts the copy of a box. With several blocks, it goes to the same place in each block of the cluster.
template <int kClusterBlocks = 1>
__device__ void load_box(unsigned to, const CUtensorMap& map, int column, int row, int matrix,
                         AsyncBarrier& landed) {
  if constexpr (kClusterBlocks == 1) {
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, "
        "%4}], "
        "[%5];" ::"r"(to),
        "l"(&map), "r"(column), "r"(row), "r"(matrix), "r"(landed.address())
        : "memory");
  } else {
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
        "[%0], "
        "[%1, {%2, %3, %4}], [%5], %6;" ::"r"(to),
        "l"(&map), "r"(column), "r"(row), "r"(matrix), "r"(landed.address()),
        "h"(static_cast<std::uint16_t>((1 << kClusterBlocks) - 1))
        : "memory");
  }
}

/// A thread's place in a ring.
template <int kStages>
struct Turn {
  __device__ void advance() {
    if (++stage < kStages) return;
    stage = 0;
    parity ^= 1;
  }

  int stage = 0;
  unsigned parity = 0;
};

/// The barriers of stages that are filled and used in turn. The blocks of a cluster write to each other's
/// stages, so one is free only when the warps of all are done with it.
template <int kStages, int kClusterBlocks = 1>
class Ring {
 public:
  __device__ void start(int using_warps) {
    for (int stage = 0; stage < kStages; ++stage) {
      full_[stage].start(1);
      free_[stage].start(using_warps * kClusterBlocks);
    }
  }

  /// Waits for the stage to be free. Returns the barrier for the loads that bring its `bytes`.
  __device__ AsyncBarrier& claim(Turn<kStages> turn, int bytes) {
    free_[turn.stage].wait(turn.parity ^ 1);
    full_[turn.stage].arrive_expecting(bytes);
    return full_[turn.stage];
  }

  // These two are for whole warps.
  __device__ void await(Turn<kStages> turn) {
    full_[turn.stage].wait(turn.parity);
    __syncwarp();
  }
  __device__ void release(int stage) {
    const unsigned lane = threadIdx.x % 32;
    if (lane < kClusterBlocks) kClusterBlocks > 1 ? free_[stage].arrive_in(lane) : free_[stage].arrive();
    __syncwarp();
  }

 private:
  AsyncBarrier full_[kStages];
  AsyncBarrier free_[kStages];
};

}  // namespace fairspeed::cuda
