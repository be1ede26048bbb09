#include "cpu/knn/shortlist.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "cpu/runtime/cache_line.hpp"
#include "cpu/runtime/prefetch.hpp"

namespace fairspeed::knn {
namespace {

/// Fewer spare places would make selections too frequent.
constexpr Index kLeastSpare = 8;

/// Moves the candidates that `keep` accepts to the front, and counts them. It has no branch to mispredict.
template <class Keep>
Index bring_forward(std::span<Candidate> list, Keep keep) {
  Index kept = 0;
  for (Candidate& one : list) {
    const Candidate taken = std::exchange(one, list[kept]);
    list[kept] = taken;
    kept += keep(taken) ? 1 : 0;
  }
  return kept;
}

/// The upper bound of that rank, from 0, by quickselect.
float select_upper(std::span<Candidate> list, Index rank) {
  while (true) {
    const float pivot = list[list.size() / 2].upper;
    const Index below = bring_forward(list, [&](const Candidate& one) { return one.upper < pivot; });
    if (rank < below) {
      list = list.first(below);
      continue;
    }
    const Index through =
        below + bring_forward(list.subspan(below), [&](const Candidate& one) { return one.upper == pivot; });
    if (rank < through) return pivot;
    list = list.subspan(through);
    rank -= through;
  }
}

}  // namespace

Shortlist::Shortlist(const Points& points, Index k, Measure measure)
    : points_(&points), k_(k), measure_(measure), list_(k + std::max(k, kLeastSpare)) {}

void Shortlist::start(const float* query) {
  query_ = query;
  size_ = 0;
  limit_ = INFINITY;
}

void Shortlist::drop_farther_than_kth() {
  if (size_ <= k_) return;
  const std::span list = std::span(list_).first(size_);
  limit_ = select_upper(list, k_ - 1);
  size_ = bring_forward(list, [&](const Candidate& one) { return one.lower <= limit_; });
}

void Shortlist::prune() {
  drop_farther_than_kth();
  // Where the bounds cannot tell the points apart, their distances must.
  if (2 * size_ > k_ + std::ssize(list_)) settle();
}

void Shortlist::settle() {
  drop_farther_than_kth();
  const std::span list = std::span(list_).first(size_);
  const auto row = [&](const Candidate& one) { return points_->row(points_->id_at(one.position)); };
  const Index fetched = std::min(points_->dim, 8 * kLineFloats);
  for (const Candidate& one : list) {
    const float* const coordinates = row(one);
    prefetch_to_l2(coordinates, fetched);
  }
  for (Candidate& one : list) {
    if (one.lower != one.upper) one.lower = one.upper = measure_(row(one), query_, points_->dim);
  }
  std::ranges::sort(list, {}, &Candidate::upper);
  size_ = std::min(size_, k_);
  if (size_ == k_) limit_ = list[k_ - 1].upper;
}

void Shortlist::merge_into(float* distances, std::uint32_t* neighbours) {
  // First how many of each list stay, and then a merge from the back, which needs no room of its own.
  Index own = 0;
  while (own < size_ && list_[own].upper < distances[k_ - 1 - own]) ++own;
  for (Index theirs = k_ - own; own > 0;) {
    const Index place = own + theirs - 1;
    if (theirs > 0 && distances[theirs - 1] > list_[own - 1].upper) {
      distances[place] = distances[--theirs];
      neighbours[place] = neighbours[theirs];
    } else {
      distances[place] = list_[--own].upper;
      neighbours[place] = points_->id_at(list_[own].position);
    }
  }
}

}  // namespace fairspeed::knn
