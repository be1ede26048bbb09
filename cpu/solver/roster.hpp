#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "common/core/contender.hpp"
#include "cpu/solver/batch.hpp"
#include "workloads/solver/kernels/regions.hpp"

namespace fairspeed::solver {

/// Sorts a frame's contacts by region and colour, in two parallel steps. A body is at most once in a colour,
/// so a table by colour and upper body has a cell for every contact, and filling it needs no counting.
class Roster {
 public:
  Roster(const Solver& problem, const Regions& regions, Context& context);

  /// A body's place among the motions. Each region's bodies follow a ground of its own, since a visit stores
  /// both of its bodies.
  std::uint32_t place(std::int32_t body, int region) const {
    return body == kGround ? ground(region) : places_[body];
  }
  std::uint32_t ground(int region) const { return ground_[region]; }
  Index places() const { return ground_.back(); }
  /// No frame needs more.
  Index most_batches() const { return contacts_.size() / Batch::kLanes; }

  /// The first step, for one share of the contacts.
  void post(const Solver::Buffers& frame, int share, int shares);
  /// The second, once all shares are posted. It leaves the table empty.
  void collect(int region, int colours);

  struct Group {
    Index first_batch = 0;
    std::span<const std::int32_t> contacts;

    Index batches() const { return ceil_div(std::ssize(contacts), Batch::kLanes); }
    /// One of that many runs of whole batches.
    Group part(int number, int parts) const {
      const auto start = [&](int of) {
        return std::min(batches() * of / parts * Batch::kLanes, std::ssize(contacts));
      };
      return {first_batch + start(number) / Batch::kLanes,
              contacts.first(start(number + 1)).subspan(start(number))};
    }
  };
  /// A region's batches are consecutive.
  const Group& group(int region, int colour) const { return groups_[region * kMaxColours + colour]; }

 private:
  static constexpr std::int32_t kNone = -1;

  std::span<std::int32_t> cells(int region, int colour) const {
    return {table_.data() + colour * places() + ground_[region], ground_[region + 1] - ground_[region]};
  }

  std::vector<std::uint32_t> places_;
  std::vector<std::uint32_t> ground_;  ///< Of each region, and the end.
  Scratch<std::int32_t> table_;
  Scratch<std::int32_t> contacts_;
  std::vector<Group> groups_;
  std::atomic<Index> batches_taken_ = 0;
};

}  // namespace fairspeed::solver
