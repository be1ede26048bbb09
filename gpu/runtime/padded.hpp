#pragma once

#include <cstddef>

#include "gpu/runtime/cuda.hpp"

namespace fairspeed::cuda {

/// Matrices on the card, one after another, whose rows are padded with zeros. Asynchronous copies to shared
/// memory need rows of a multiple of 16 bytes.
struct Padded {
  FAIRSPEED_HOST_DEVICE const std::byte* row(Index matrix, Index number) const {
    return data + (matrix * rows + number) * pitch;
  }

  const std::byte* data;
  Index count;
  Index rows;
  Index pitch;  ///< In bytes.
  int element_bytes;
};

/// Gives dense matrices of 1- or 2-byte elements as `Padded`, by a copy if their rows need one.
class Padder {
 public:
  /// `multiple` is 16, or 1 to leave the rows as they are.
  Padder(Context& context, Index count, Index rows, Index columns, int element_bytes, int multiple = 16);

  Padded pad(const void* dense, cudaStream_t stream) const;

 private:
  Index columns_;
  Padded padded_;
  Scratch<std::byte> copy_;
};

}  // namespace fairspeed::cuda
