#include "gpu/gemm/transposer.hpp"

namespace fairspeed::gemm {
namespace {

// A thread turns 16 rows by 4 columns in its registers. A warp is 4 threads down by 8 across, so that it
// reads and writes whole sectors, and a block is 2 warps down by 4 across.
constexpr int kThreads = 256;
constexpr int kSide = 128;

__global__ void __launch_bounds__(kThreads) transpose_bytes(const cuda::Padded from, const cuda::Padded to) {
  const unsigned across = ceil_div(to.rows, kSide);
  const unsigned each = ceil_div(from.rows, kSide) * across;
  const unsigned item = blockIdx.x / each;
  const Index row =
      Index{blockIdx.x % each / across} * kSide + threadIdx.x / 128 * 64 + threadIdx.x % 32 / 8 * 16;
  const Index column = Index{blockIdx.x % across} * kSide + threadIdx.x / 32 % 4 * 32 + threadIdx.x % 8 * 4;
  if (row >= from.rows || column >= to.rows) return;
  unsigned words[16];
#pragma unroll
  for (int i = 0; i < 16; ++i) {
    words[i] = row + i < from.rows ? *reinterpret_cast<const unsigned*>(from.row(item, row + i) + column) : 0;
  }
#pragma unroll
  for (int e = 0; e < 4; ++e) {
    const auto quad = [&](int i) {
      const unsigned pick = e < 2 ? 0x5140 : 0x7362;
      return __byte_perm(__byte_perm(words[i], words[i + 1], pick),
                         __byte_perm(words[i + 2], words[i + 3], pick), e % 2 == 0 ? 0x5410 : 0x7632);
    };
    auto* const chunk = reinterpret_cast<uint4*>(const_cast<std::byte*>(to.row(item, column + e)) + row);
    if (column + e < to.rows) *chunk = {quad(0), quad(4), quad(8), quad(12)};
  }
}

}  // namespace

Transposer::Transposer(Context& context, const Sizes& sizes)
    : padder_(context, sizes.batch, sizes.k, sizes.n, 1),
      turned_{nullptr, sizes.batch, sizes.n, round_up(sizes.k, sizeof(uint4)), 1},
      copy_(context.allocate<std::byte>(turned_.count * turned_.rows * turned_.pitch)) {
  turned_.data = copy_.data();
}

cuda::Padded Transposer::transpose(const void* b, cudaStream_t stream) const {
  const cuda::Padded from = padder_.pad(b, stream);
  const Index blocks = from.count * ceil_div(from.rows, kSide) * ceil_div(turned_.rows, kSide);
  transpose_bytes<<<blocks, kThreads, 0, stream>>>(from, turned_);
  return turned_;
}

}  // namespace fairspeed::gemm
