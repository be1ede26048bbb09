// The tuned kernels' tiles in double precision: half as many points in a thread, and half as many columns.
#include "gpu/fft/tilings.cuh"

namespace fairspeed::fft {
namespace {

template <int kBits, int kHeldBits, int kCount>
using T = Tile<double, kBits, kHeldBits, kCount>;

using Rows =
    Tilings<T<0, 0, 256>, T<1, 1, 256>, T<2, 1, 128>, T<3, 2, 128>, T<4, 2, 64>, T<5, 2, 32>, T<6, 3, 16>,
            T<7, 3, 8>, T<8, 3, 4>, T<9, 3, 2>, T<10, 4, 2>, T<11, 4, 1>, T<12, 4, 1>, T<13, 4, 1>>;

using Planes = Tilings<T<2, 2, 128>, T<3, 2, 128>, T<4, 2, 64>, T<5, 3, 32>, T<6, 4, 64>>;

using Passes =
    Tilings<T<6, 3, 16>, T<7, 3, 8>, T<8, 4, 8>, T<9, 4, 8>, T<10, 4, 8>, T<10, 4, 4>, T<11, 4, 4>>;

using Axes = Tilings<T<1, 1, 256>, T<2, 2, 256>, T<3, 3, 128>, T<4, 2, 64>, T<5, 3, 32>, T<6, 3, 16>,
                     T<7, 4, 16>, T<8, 4, 8>, T<9, 4, 8>, T<10, 4, 8>, T<10, 4, 4>, T<11, 4, 4>>;

}  // namespace

KernelSet kernels_f64() {
  return make_kernel_set<Rows, Planes, Passes, Axes>(
      {both_passes<T<7, 3, 8>, T<7, 3, 8>>(), both_passes<T<8, 4, 8>, T<7, 4, 16>>(),
       both_passes<T<8, 4, 8>, T<8, 4, 8>>(), both_passes<T<9, 4, 8>, T<8, 4, 16>>(),
       both_passes<T<9, 4, 8>, T<9, 4, 8>>(), both_passes<T<10, 4, 4>, T<9, 4, 8>>()});
}

}  // namespace fairspeed::fft
