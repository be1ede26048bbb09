// The way out for a block's results that start anywhere in a line of memory, as the spectra of real rows do.
// Storing parts of lines costs bandwidth, so Hopper gathers them in shared memory, and its copy engine takes
// the whole lines.
#pragma once

#include <cstdint>

namespace fairspeed::fft {

/// Takes up to kMost points, which are stored as they come unless kWanted.
template <class P, int kMost, bool kWanted>
class Outlet {
 public:
#if __CUDA_ARCH__ >= 900
  static constexpr bool kGathers = kWanted;
#else
  static constexpr bool kGathers = false;
#endif

  __device__ explicit Outlet(P* out) : out_(out) {}

  /// Where the block writes its points.
  __device__ P* points() const {
    if constexpr (kGathers) {
      __shared__ alignas(kLineBytes) P lines[kLine + kMost];
      return lines + skew();
    } else {
      return out_;
    }
  }

  /// Every thread calls this once it has written its share of the `count` points.
  __device__ void flush(int count) const {
    if constexpr (kGathers) {
      asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
      __syncthreads();
      const int head = min((kLine - skew()) % kLine, count);
      const int whole = (count - head) / kLine * kLine;
      if (const int i = threadIdx.x + (threadIdx.x < head ? 0 : whole); i < count) out_[i] = points()[i];
      if (threadIdx.x != blockDim.x - 1 || whole == 0) return;
      asm volatile(
          "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;\n"
          "cp.async.bulk.commit_group;\ncp.async.bulk.wait_group.read 0;" ::"l"(out_ + head),
          "r"(static_cast<unsigned>(__cvta_generic_to_shared(points() + head))), "r"(whole * int{sizeof(P)})
          : "memory");
    }
  }

 private:
  static constexpr int kLineBytes = 128;
  static constexpr int kLine = kLineBytes / sizeof(P);

  __device__ int skew() const { return reinterpret_cast<std::uintptr_t>(out_) % kLineBytes / sizeof(P); }

  P* out_;
};

}  // namespace fairspeed::fft
