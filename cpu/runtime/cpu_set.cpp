#include "cpu/runtime/cpu_set.hpp"

#include <hwloc.h>

#include <algorithm>

#include "common/core/text.hpp"

namespace fairspeed::cpu {
namespace {

// hwloc also reads open ranges, other bases and any number at all, for which it would allocate a bit each.
bool is_cpu_number(std::string_view text) {
  return !text.empty() && text.size() <= 4 && text.find_first_not_of("0123456789") == std::string_view::npos;
}

int number(std::string_view text) { return std::stoi(std::string(text)); }

}  // namespace

CpuSet::CpuSet() : bitmap_(hwloc_bitmap_alloc(), hwloc_bitmap_free) {}

CpuSet::CpuSet(const hwloc_bitmap_s* bitmap) : bitmap_(hwloc_bitmap_dup(bitmap), hwloc_bitmap_free) {}

std::optional<CpuSet> CpuSet::parse(std::string_view list) {
  CpuSet cpus;
  for (const std::string_view range : split(list, ',')) {
    const auto ends = split(range, '-');
    if (ends.size() > 2 || !std::ranges::all_of(ends, is_cpu_number)) return std::nullopt;
    if (number(ends.front()) > number(ends.back())) return std::nullopt;
    hwloc_bitmap_set_range(cpus.bitmap_.get(), number(ends.front()), number(ends.back()));
  }
  return cpus;
}

std::string CpuSet::text() const {
  std::string text(hwloc_bitmap_list_snprintf(nullptr, 0, bitmap()), ' ');
  hwloc_bitmap_list_snprintf(text.data(), text.size() + 1, bitmap());
  return text;
}

std::vector<int> CpuSet::members() const {
  std::vector<int> cpus;
  for (int cpu = hwloc_bitmap_first(bitmap()); cpu >= 0; cpu = hwloc_bitmap_next(bitmap(), cpu)) {
    cpus.push_back(cpu);
  }
  return cpus;
}

int CpuSet::size() const { return hwloc_bitmap_weight(bitmap()); }

CpuSet CpuSet::operator&(const CpuSet& other) const {
  CpuSet both;
  hwloc_bitmap_and(both.bitmap_.get(), bitmap(), other.bitmap());
  return both;
}

bool CpuSet::operator==(const CpuSet& other) const {
  return hwloc_bitmap_isequal(bitmap(), other.bitmap()) != 0;
}

}  // namespace fairspeed::cpu
