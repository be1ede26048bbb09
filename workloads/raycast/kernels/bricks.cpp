#include "workloads/raycast/kernels/bricks.hpp"

#include <algorithm>

namespace fairspeed::raycast {
namespace {

/// The greatest entry among a brick and its 26 neighbours.
std::int32_t nearest_around(const Cell& count, std::span<const std::int32_t> entries, int brick) {
  const Cell at{brick % count[0], brick / count[0] % count[1], brick / count[0] / count[1]};
  std::int32_t nearest = entries[brick];
  for (int z = std::max(at[2] - 1, 0); z < std::min(at[2] + 2, count[2]); ++z) {
    for (int y = std::max(at[1] - 1, 0); y < std::min(at[1] + 2, count[1]); ++y) {
      for (int x = std::max(at[0] - 1, 0); x < std::min(at[0] + 2, count[0]); ++x) {
        nearest = std::max(nearest, entries[(z * count[1] + y) * count[0] + x]);
      }
    }
  }
  return nearest;
}

}  // namespace

Index Bricks::plan(std::span<std::int32_t> entries, int each) const {
  for (std::int32_t& entry : entries) entry = entry != 0 ? 0 : -std::ranges::max(count);
  // One sweep each way finds every Chebyshev distance.
  const auto relax = [&](int brick) {
    entries[brick] = std::max(entries[brick], nearest_around(count, entries, brick) - 1);
  };
  for (int brick = 0; brick < total(); ++brick) relax(brick);
  for (int brick = total() - 1; brick >= 0; --brick) relax(brick);

  std::int32_t used = each;
  for (std::int32_t& entry : entries) {
    if (entry < 0) continue;
    entry = used;
    used += each;
  }
  return used;
}

}  // namespace fairspeed::raycast
