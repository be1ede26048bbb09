#include <cudaTypedefs.h>

#include "gpu/runtime/padded.hpp"
#include "gpu/runtime/tma.cuh"
#include "gpu/runtime/wgmma.cuh"

namespace fairspeed::cuda {
namespace {

constexpr int kThreads = 256;

/// A thread writes one chunk.
template <int kUnit>
__global__ void pad_rows(const char* from, uint4* to, Index chunks, unsigned chunks_in_row, Index row_bytes) {
  const Index chunk = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (chunk >= chunks) return;
  const Index row = chunk / chunks_in_row;
  const Index along = (chunk - row * chunks_in_row) * kChunkBytes;
  to[chunk] = gather_chunk<kUnit>(from + row * row_bytes + along, min(row_bytes - along, Index{kChunkBytes}));
}

/// Asked of the runtime, so that nothing links the driver.
PFN_cuTensorMapEncodeTiled_v12000 find_encoder() {
  constexpr const char* kName = "cuTensorMapEncodeTiled";
  void* found = nullptr;
#if CUDART_VERSION >= 12050
  check(cudaGetDriverEntryPointByVersion(kName, &found, 12000, cudaEnableDefault), kName);
#else
  check(cudaGetDriverEntryPoint(kName, &found, cudaEnableDefault), kName);
#endif
  if (found == nullptr) throw std::runtime_error("the driver lacks cuTensorMapEncodeTiled");
  return reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(found);
}

}  // namespace

Padder::Padder(Context& context, Index count, Index rows, Index columns, int element_bytes, int multiple)
    : columns_(columns),
      padded_{nullptr, count, rows, round_up(columns * element_bytes, multiple), element_bytes} {
  if (padded_.pitch != columns * element_bytes)
    copy_ = context.allocate<std::byte>(count * rows * padded_.pitch);
}

Padded Padder::pad(const void* dense, cudaStream_t stream) const {
  Padded padded = padded_;
  padded.data = copy_.size() > 0 ? copy_.data() : static_cast<const std::byte*>(dense);
  if (const Index chunks = copy_.size() / kChunkBytes; chunks > 0) {
    const auto kernel = padded.element_bytes == 1 ? pad_rows<1> : pad_rows<2>;
    kernel<<<ceil_div(chunks, kThreads), kThreads, 0, stream>>>(
        static_cast<const char*>(dense), reinterpret_cast<uint4*>(copy_.data()), chunks,
        padded.pitch / kChunkBytes, columns_ * padded.element_bytes);
  }
  return padded;
}

CUtensorMap map_boxes(const Padded& matrices, int box_rows) {
  static const auto encode = find_encoder();
  const auto unsign = [](Index size) { return static_cast<cuuint64_t>(size); };
  const cuuint64_t extents[] = {unsign(matrices.pitch / matrices.element_bytes), unsign(matrices.rows),
                                unsign(matrices.count)};
  const cuuint64_t strides[] = {unsign(matrices.pitch), unsign(matrices.rows * matrices.pitch)};
  const cuuint32_t box[] = {static_cast<cuuint32_t>(wgmma::kRowBytes / matrices.element_bytes),
                            static_cast<cuuint32_t>(box_rows), 1};
  const cuuint32_t steps[] = {1, 1, 1};
  CUtensorMap map{};
  const CUresult status = encode(
      &map, matrices.element_bytes == 1 ? CU_TENSOR_MAP_DATA_TYPE_UINT8 : CU_TENSOR_MAP_DATA_TYPE_UINT16, 3,
      const_cast<std::byte*>(matrices.data), extents, strides, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
      CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status != CUDA_SUCCESS)
    throw std::runtime_error("cuTensorMapEncodeTiled: error " + std::to_string(status));
  return map;
}

}  // namespace fairspeed::cuda
