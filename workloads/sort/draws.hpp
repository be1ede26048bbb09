// What the generators of sort and search share. A key is drawn as a point: a fraction of 2^64 that says where
// it lies in its type's range.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "common/core/random.hpp"

namespace fairspeed::sort {

/// Keeps the points' order. Integers span their type, and floating-point keys span -1 to 1.
template <class Key>
Key key_at(std::uint64_t point) {
  const auto centred = static_cast<std::int64_t>(point ^ std::uint64_t{1} << 63);
  constexpr int kDropped = 64 - 8 * sizeof(Key);
  if constexpr (std::is_floating_point_v<Key>) {
    return static_cast<Key>(static_cast<double>(centred) * 0x1p-63);
  } else {
    return static_cast<Key>(std::is_signed_v<Key> ? centred >> kDropped : point >> kDropped);
  }
}

/// Gathers evenly spread points into 1024 clusters, and keeps their order. Each cluster has an equal slice of
/// the range. Their sizes differ by up to a thousand times, as do their widths, and their tails fall off as
/// Cauchy's distribution does.
class Clusters {
 public:
  explicit Clusters(const Random& random) {
    double start = 0;
    for (Index i = 0; i < kCount; ++i) {
      const double size = std::exp2(10 * random.uniform(3 * i));
      const double centre = random.uniform(3 * i + 1);
      const double width = std::exp2(random.uniform(3 * i + 2, -12, -2));
      // x / (1 - |x|) spreads (-1, 1) over the whole line, and these two reach the ends of the slice.
      const double least = -centre / (width + centre);
      const double most = (1 - centre) / (width + 1 - centre);
      clusters_.push_back({centre, width, least, (most - least) / size});
      starts_.push_back(std::exchange(start, start + size));
    }
    total_ = start;
  }

  std::uint64_t operator()(std::uint64_t point) const {
    const double weight = Random::to_unit_interval(point) * total_;
    std::uint64_t i = 0;
    for (Index step = kCount / 2; step > 0; step /= 2) i += step * (starts_[i + step] <= weight ? 1 : 0);
    const auto [centre, width, least, slope] = clusters_[i];
    const double x = least + slope * (weight - starts_[i]);
    const double within = std::clamp(centre + width * x / (1 - std::abs(x)), 0.0, 1 - 0x1p-53);
    return i * kSlice + static_cast<Index>(within * kSlice);
  }

 private:
  static constexpr Index kCount = 1024;
  static constexpr std::uint64_t kSlice = ~std::uint64_t{0} / kCount + 1;

  struct Cluster {
    double centre;  ///< This and the next are shares of the slice.
    double width;
    double least;  ///< The first x, and how fast x grows with the weight.
    double slope;
  };

  std::vector<Cluster> clusters_;
  std::vector<double> starts_;  ///< The sum of the sizes of the clusters before each.
  double total_ = 0;
};

}  // namespace fairspeed::sort
