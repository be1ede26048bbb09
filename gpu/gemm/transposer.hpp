#pragma once

#include "gpu/runtime/padded.hpp"
#include "workloads/gemm/product.hpp"

namespace fairspeed::gemm {

/// Copies each B of bytes so that its rows run along k, which Hopper's fastest instructions need.
class Transposer {
 public:
  Transposer(Context& context, const Sizes& sizes);

  cuda::Padded transpose(const void* b, cudaStream_t stream) const;
  Index pitch() const { return turned_.pitch; }

 private:
  cuda::Padder padder_;
  cuda::Padded turned_;
  Scratch<std::byte> copy_;
};

}  // namespace fairspeed::gemm
