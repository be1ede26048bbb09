#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "common/core/numbers.hpp"

namespace fairspeed {

/// A 2-D NumPy file of float32 or integers, with an item in each row, for a workload that squares distances
/// in f32. Every error is an InputError that names the file and the cause.
struct TableFile {
  /// Reads the header only. `items` says what the rows are, as "points".
  TableFile(std::filesystem::path file, std::string_view items);

  /// Also refuses values so large that sums of their squares might overflow.
  void read(std::span<float> values) const;

  std::filesystem::path path;
  Index rows = 0;
  Index columns = 0;
};

}  // namespace fairspeed
