// Where a case with independent items can be cut, and which rows of each buffer a part gets.
#pragma once

#include <vector>

#include "common/core/workload.hpp"

namespace fairspeed {

/// A run of a case's independent items.
struct Part {
  Index first = 0;
  Index items = 0;
};

class Partition {
 public:
  /// What a device's allocations are aligned to, which kernels rely on.
  static constexpr Index kAlignment = 256;

  /// Throws Skipped, with the reason, unless the case can be split.
  explicit Partition(const Case& whole);

  const std::vector<BufferSpec>& specs() const { return specs_; }
  /// True for a constant or an input that every part reads all of.
  bool shared(std::size_t buffer) const { return rows_per_item_[buffer] == 0; }
  /// The most parts that are each worth a copy and a launch of their own.
  Index most_parts() const;

  /// Up to `count` parts that cover the case in order. Each starts on `kAlignment` in every buffer, and all
  /// but the last are of one size.
  std::vector<Part> cut(Index count) const;
  /// A part's rows of each of the whole case's buffers.
  std::vector<View> views(Views whole, const Part& part) const;

 private:
  Index item_bytes(std::size_t buffer) const;

  Index items_;
  std::vector<BufferSpec> specs_;
  std::vector<Index> rows_per_item_;
};

}  // namespace fairspeed
