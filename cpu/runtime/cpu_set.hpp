#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

struct hwloc_bitmap_s;

namespace fairspeed::cpu {

/// A set of logical CPUs, numbered as Linux does: an hwloc bitmap that never changes.
class CpuSet {
 public:
  CpuSet();
  explicit CpuSet(const hwloc_bitmap_s* bitmap);

  /// Reads a list such as "0-7,16"; none if it is empty or malformed.
  static std::optional<CpuSet> parse(std::string_view list);
  std::string text() const;

  std::vector<int> members() const;
  int size() const;
  bool empty() const { return size() == 0; }

  CpuSet operator&(const CpuSet& other) const;
  bool operator==(const CpuSet& other) const;

  const hwloc_bitmap_s* bitmap() const { return bitmap_.get(); }

 private:
  std::shared_ptr<hwloc_bitmap_s> bitmap_;
};

}  // namespace fairspeed::cpu
