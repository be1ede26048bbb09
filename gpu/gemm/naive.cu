// The textbook kernel: a thread for each entry of C, with neighbouring threads on neighbouring columns.
#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "workloads/gemm/gemm.hpp"
#include "workloads/gemm/kernels/textbook.hpp"

namespace fairspeed::gemm {
namespace {

constexpr int kSide = 16;

template <class T>
__global__ void multiply_each(const Product<T> all) {
  // The grid has one dimension, since its others end at 65535.
  const unsigned across = ceil_div(all.n, kSide);
  const unsigned each = ceil_div(all.m, kSide) * across;
  const Product<T> p = all.item(blockIdx.x / each);
  const Index row = Index{blockIdx.x % each / across} * kSide + threadIdx.y;
  const Index column = Index{blockIdx.x % across} * kSide + threadIdx.x;
  if (row < p.m && column < p.n) compute_entry(p, row, column);
}

void run(const Gemm& problem, const Gemm::Buffers& buffers, Context& context) {
  problem.with_product<Gemm::Elements>(buffers, [&](const auto& p) {
    multiply_each<<<p.batch * ceil_div(p.m, kSide) * ceil_div(p.n, kSide), dim3(kSide, kSide), 0,
                    cuda::stream(context)>>>(p);
  });
}

FAIRSPEED_CONTENDER(Gemm, "cuda/naive", Tier::naive, run, {.types = Gemm::Elements::all()});

}  // namespace
}  // namespace fairspeed::gemm
