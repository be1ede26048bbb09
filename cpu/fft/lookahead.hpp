// Prefetching for the tuned kernel, whose reads are too strided or too far apart for the hardware to follow.
#pragma once

#include <algorithm>
#include <cstddef>

#include "cpu/runtime/cache_line.hpp"
#include "cpu/runtime/prefetch.hpp"

namespace fairspeed::fft {

/// Keeps memory busy during arithmetic, by prefetching a little of the next input between butterflies.
class Lookahead {
 public:
  Lookahead() = default;
  /// For an input that is read in order, up to `limit`. An `output` of the same size is fetched alongside.
  Lookahead(const void* first, const void* limit, const void* output = nullptr)
      : next_(static_cast<const std::byte*>(first)),
        end_(next_),
        limit_(static_cast<const std::byte*>(limit)),
        first_(next_),
        output_(static_cast<const std::byte*>(output)) {}

  /// Goes on to the part of these elements that it has not yet fetched.
  template <class T>
  void aim(const T* first, Index count) {
    const auto* bytes = reinterpret_cast<const std::byte*>(first);
    next_ = std::max(next_, bytes);
    end_ = bytes + std::min<Index>(count * sizeof(T), limit_ - bytes);
  }

  /// Call after work on kBytes of data. Four sweeps over an input fetch one of the same size.
  template <Index kBytes>
  [[gnu::always_inline]] void advance() {
    constexpr Index kFetched = std::max(kBytes / 4, kLineBytes);
    if (end_ - next_ < kFetched) return;
    prefetch_to_l2(next_, kFetched);
    if (output_ != nullptr) prefetch_to_l2(output_ + (next_ - first_), kFetched);
    next_ += kFetched;
  }

 private:
  const std::byte* next_ = nullptr;
  const std::byte* end_ = nullptr;
  const std::byte* limit_ = nullptr;
  const std::byte* first_ = nullptr;
  const std::byte* output_ = nullptr;
};

}  // namespace fairspeed::fft
