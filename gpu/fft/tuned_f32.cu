// The tuned kernels' tiles in single precision.
#include "gpu/fft/tilings.cuh"

namespace fairspeed::fft {
namespace {

template <int kBits, int kHeldBits, int kCount>
using T = Tile<float, kBits, kHeldBits, kCount>;

/// Short rows are spread over enough threads to read whole sectors.
using Rows = Tilings<T<0, 0, 256>, T<1, 1, 256>, T<2, 1, 256>, T<3, 1, 128>, T<4, 2, 64>, T<5, 2, 32>,
                     T<6, 3, 16>, T<7, 3, 8>, T<8, 4, 8>, T<9, 3, 2>, T<10, 4, 2>, T<11, 4, 1>, T<12, 4, 1>,
                     T<13, 5, 1>, T<14, 5, 1>>;

using Planes = Tilings<T<2, 2, 128>, T<3, 3, 128>, T<4, 2, 64>, T<5, 3, 32>, T<6, 4, 64>, T<7, 5, 128>>;

/// A tile is 128 bytes wide where registers allow; one narrower serves cards with little shared memory.
using Passes = Tilings<T<7, 4, 32>, T<8, 4, 16>, T<9, 5, 16>, T<10, 5, 16>, T<10, 5, 8>, T<11, 5, 8>>;

using Axes =
    Tilings<T<1, 1, 256>, T<2, 2, 256>, T<3, 3, 256>, T<4, 4, 128>, T<5, 3, 64>, T<6, 3, 32>, T<7, 4, 32>,
            T<8, 4, 16>, T<9, 5, 16>, T<10, 5, 16>, T<10, 5, 8>, T<11, 5, 8>, T<12, 5, 4>>;

}  // namespace

KernelSet kernels_f32() {
  return make_kernel_set<Rows, Planes, Passes, Axes>(
      {both_passes<T<8, 4, 16>, T<7, 4, 32>>(), both_passes<T<8, 4, 16>, T<8, 4, 16>>(),
       both_passes<T<9, 5, 16>, T<8, 5, 32>>(), both_passes<T<9, 5, 16>, T<9, 5, 16>>(),
       both_passes<T<10, 5, 8>, T<9, 5, 16>>(), both_passes<T<10, 5, 16>, T<10, 5, 16>>()});
}

}  // namespace fairspeed::fft
