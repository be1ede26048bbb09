// The data that a case's contenders are given. There are several sets of inputs, so that neither an address
// nor a remembered answer helps a contender. All of them go with the same constants.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/core/workload.hpp"
#include "common/data/disturb.hpp"
#include "common/data/platform.hpp"

namespace fairspeed {

/// One view for each of a case's buffers.
using BufferSet = std::vector<View>;

struct InputSet {
  int id = 0;  ///< No other contents of this case have it.
  /// True if the workload made it. Otherwise the harness improvised it, and it may not be a valid problem.
  bool generated = true;
  /// In host memory that no contender is given, apart from the constants. Outputs have none.
  BufferSet views;
  std::vector<std::uint64_t> digests;  ///< Of each buffer that is read.
};

/// References to sets stay valid, though `fresh` replaces the contents of one.
class InputSets {
 public:
  /// Generates the first set. Throws OutOfMemory or InputError.
  InputSets(Platform& platform, const Case& problem, std::uint64_t seed);

  const InputSet& first() const { return sets_.front(); }

  /// Adds a second set for timed calls, if memory allows and the workload can make other inputs.
  void add_second();
  /// The set for a row's `turn`th call. The generated sets take turns.
  const InputSet& for_turn(std::size_t turn) const;

  /// A set that no contender has seen, in place of the last one; so no timed call may follow. Of inputs that
  /// are the user's own, it is a copy with the floating-point numbers slightly disturbed; null if
  /// that changes nothing.
  const InputSet* fresh(Disturbance how);

  /// Makes the first set anew, after a contender has changed the constants.
  void regenerate();

 private:
  View allocate(const BufferSpec& spec);
  void take_digests(InputSet& set);
  /// True if the new inputs are known to suit the constants.
  bool draw_inputs(const InputSet& set, const Random& random);
  void refill(InputSet& set, Disturbance how);

  Platform& platform_;
  const Case& problem_;
  std::vector<BufferSpec> specs_;
  Random random_;
  std::vector<Allocation> allocations_;
  std::deque<InputSet> sets_;
  std::vector<std::uint64_t> first_digests_;
  int drawn_ = 0;
  bool fixed_ = false;  ///< The workload gives the same inputs whatever the seed.
};

}  // namespace fairspeed
