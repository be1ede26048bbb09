#include "cpu/solver/roster.hpp"

#include <algorithm>
#include <utility>

namespace fairspeed::solver {

Roster::Roster(const Solver& problem, const Regions& regions, Context& context)
    : places_(problem.bodies), groups_(static_cast<std::size_t>(regions.count()) * kMaxColours) {
  std::uint32_t place = 0;
  for (int region = 0; region < regions.count(); ++region) {
    ground_.push_back(place++);
    for (const std::int32_t body : regions.bodies(region)) places_[body] = place++;
  }
  ground_.push_back(place);
  table_ = context.allocate<std::int32_t>(kMaxColours * places());
  std::fill_n(table_.data(), table_.size(), kNone);
  // Each group's last batch may be nearly empty, and each region has a spare one.
  contacts_ = context.allocate<std::int32_t>(problem.contacts +
                                             (std::ssize(groups_) + regions.count()) * Batch::kLanes);
}

void Roster::post(const Solver::Buffers& frame, int share, int shares) {
  if (share == 0) batches_taken_ = 0;
  const Pair* const pairs = rows_of<Pair>(frame.pair);
  for (int colour = 0; colour < kMaxColours; ++colour) {
    const Index first = frame.colour_start[colour];
    const Index count = frame.colour_start[colour + 1] - first;
    std::int32_t* const row = table_.data() + colour * places();
    const Index end = first + count * (share + 1) / shares;
    for (Index i = first + count * share / shares; i < end; ++i) {
      row[places_[pairs[i].upper]] = static_cast<std::int32_t>(i);
    }
  }
}

void Roster::collect(int region, int colours) {
  // The spare batch takes the store that the loop below makes past the last contact.
  Index batches = 1;
  for (int colour = 0; colour < colours; ++colour) {
    const auto row = cells(region, colour);
    batches += ceil_div(std::ssize(row) - std::ranges::count(row, kNone), Batch::kLanes);
  }
  Index batch = batches_taken_.fetch_add(batches);
  for (int colour = 0; colour < colours; ++colour) {
    std::int32_t* const list = contacts_.data() + batch * Batch::kLanes;
    std::size_t count = 0;
    // Without a branch, since which cells are filled cannot be predicted.
    for (std::int32_t& cell : cells(region, colour)) {
      const std::int32_t contact = std::exchange(cell, kNone);
      list[count] = contact;
      count += contact != kNone ? 1 : 0;
    }
    Group& made = groups_[region * kMaxColours + colour];
    made = {batch, {list, count}};
    batch += made.batches();
  }
}

}  // namespace fairspeed::solver
