#include "workloads/readers/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/core/error.hpp"
#include "workloads/readers/kept_type.hpp"

namespace fairspeed {

TableFile::TableFile(std::filesystem::path file, std::string_view items) : path(std::move(file)) {
  const NpyFile array(path);
  if (array.shape().size() != 2) {
    throw InputError(fmt::format("{}: holds a {}-D array, but {} are the rows of a 2-D one; use reshape()",
                                 path.string(), array.shape().size(), items));
  }
  if (array.elements() == 0) throw InputError(fmt::format("{}: holds no {}", path.string(), items));
  kept_type(array, {DType::f32}, DType::f32);
  rows = array.shape()[0];
  columns = array.shape()[1];
}

void TableFile::read(std::span<float> values) const {
  constexpr float kLargest = 1e15f;
  NpyFile(path).read(values);
  const auto large = std::ranges::find_if(values, [](float value) { return std::abs(value) > kLargest; });
  if (large == values.end()) return;
  throw InputError(
      fmt::format("{}: element {} ({}) is above {:g}, so sums of squares may overflow; scale it down",
                  path.string(), large - values.begin(), *large, kLargest));
}

}  // namespace fairspeed
