// The points that may yet be among a query's nearest. Adding one costs a store. When the list is full, one
// selection finds a new limit and drops about half.
#pragma once

#include <cstdint>
#include <vector>

#include "workloads/knn/kernels/filter.hpp"

namespace fairspeed::knn {

/// Its squared distance lies between the bounds.
struct Candidate {
  float lower;
  float upper;
  std::uint32_t position;
};

class Shortlist {
 public:
  using Measure = float (*)(const float* point, const float* query, Index dim);

  Shortlist(const Points& points, Index k, Measure measure);

  void start(const float* query);

  /// At least k points are no farther than this.
  float limit() const { return limit_; }

  void add(const Candidate& candidate) {
    list_[size_] = candidate;
    if (++size_ == std::ssize(list_)) prune();
  }

  /// Merges the nearest into the query's outputs, which are ascending and filled up with infinity.
  void merge_into(float* distances, std::uint32_t* neighbours);

  /// Leaves the nearest k at most, with exact distances and in order. It must come before `merge_into`.
  void settle();

 private:
  void prune();
  void drop_farther_than_kth();

  const Points* points_;
  Index k_;
  Measure measure_;
  const float* query_ = nullptr;
  std::vector<Candidate> list_;
  Index size_ = 0;
  float limit_ = 0;
};

}  // namespace fairspeed::knn
