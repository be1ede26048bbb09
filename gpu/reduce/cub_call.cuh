#pragma once

#include <cub/version.cuh>
#include <string>

#include "common/core/error.hpp"
#include "gpu/runtime/cuda.hpp"

namespace fairspeed::reduce {

/// One of CUB's device-wide algorithms from an array to an array, and its work memory. `Algorithm::call`
/// takes that memory, its size, the two arrays, the count and the stream.
template <class Algorithm, class T>
class CubCall {
 public:
  CubCall(Index n, Context& context) : n_(n) {
    context.uses_library("cub", std::to_string(CUB_MAJOR_VERSION) + "." + std::to_string(CUB_MINOR_VERSION) +
                                    "." + std::to_string(CUB_SUBMINOR_VERSION));
    work_ = context.allocate<std::byte>((*this)(nullptr, nullptr, context));
  }

  /// Without work memory, only returns how much is needed.
  Index operator()(const T* from, T* to, Context& context) const {
    std::size_t size = work_.size();
    const auto call = [&](auto count) {
      cuda::check(Algorithm::call(work_.data(), size, from, to, count, cuda::stream(context)), "CUB");
    };
    // CUB computes its offsets in the type of the count. In older versions that is always an int.
    if (n_ < Index{1} << 31) {
      call(static_cast<int>(n_));
    } else if constexpr (CUB_VERSION >= Algorithm::kLongCountsSince) {
      call(n_);
    } else {
      throw Skipped("this version of CUB takes fewer than 2^31 elements");
    }
    return size;
  }

 private:
  Index n_;
  Scratch<std::byte> work_;
};

}  // namespace fairspeed::reduce
