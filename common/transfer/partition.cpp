#include "common/transfer/partition.hpp"

#include <algorithm>
#include <numeric>

#include "common/core/error.hpp"

namespace fairspeed {
namespace {

// The first upload and the last download overlap nothing, and with this many they are 3% of the time.
constexpr Index kMostParts = 32;
constexpr Index kLeastPartBytes = Index{256} << 10;

Shape with_rows(const Shape& shape, Index rows) {
  std::vector<Index> extents(shape.extents().begin(), shape.extents().end());
  extents.front() = rows;
  return Shape(extents);
}

/// From a buffer's shape in the whole case and in the case of one item; 0 if all items share it.
Index rows_per_item(const BufferSpec& whole, const Shape& one, Index items) {
  const auto refuse = [&](const std::string& why) {
    throw Skipped("it cannot be cut into slices: '" + whole.name + "' " + why);
  };
  if (!whole.counted_by.empty()) refuse("has a length that depends on the data");
  if (one == whole.shape) {
    if (is_written(whole.role) && whole.bytes() > 0 && items > 1) refuse("is written by all of them");
    return 0;
  }
  if (whole.role == Role::constant) refuse("is a constant, which set-up must see whole");
  if (one.extents().empty() || with_rows(one, one[0] * items) != whole.shape) {
    refuse("does not have the same number of rows for each item");
  }
  return one[0];
}

}  // namespace

Partition::Partition(const Case& whole) : items_(whole.split_items()), specs_(whole.buffers()) {
  if (items_ == 0) throw Skipped("the workload does not split into independent slices");
  const std::vector<BufferSpec> one = whole.split(1)->buffers();
  for (std::size_t i = 0; i < specs_.size(); ++i) {
    rows_per_item_.push_back(rows_per_item(specs_[i], one.at(i).shape, items_));
  }
}

Index Partition::item_bytes(std::size_t buffer) const {
  return shared(buffer) ? 0 : static_cast<Index>(specs_[buffer].bytes()) / items_;
}

Index Partition::most_parts() const {
  Index bytes = 0;
  for (std::size_t i = 0; i < specs_.size(); ++i) bytes += item_bytes(i) * items_;
  return std::clamp<Index>(bytes / kLeastPartBytes, 1, kMostParts);
}

std::vector<Part> Partition::cut(Index count) const {
  Index step = 1;
  for (std::size_t i = 0; i < specs_.size(); ++i) {
    step = std::lcm(step, kAlignment / std::gcd(kAlignment, item_bytes(i)));
  }
  const Index size = round_up(ceil_div(items_, count), step);
  std::vector<Part> parts;
  for (Index first = 0; first < items_; first += size)
    parts.push_back({first, std::min(size, items_ - first)});
  return parts;
}

std::vector<View> Partition::views(Views whole, const Part& part) const {
  std::vector<View> views(whole.begin(), whole.end());
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (shared(i)) continue;
    views[i].offset += part.first * item_bytes(i);
    views[i].shape = with_rows(views[i].shape, part.items * rows_per_item_[i]);
  }
  return views;
}

}  // namespace fairspeed
