// Judging what a call left in its outputs.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "common/data/input_sets.hpp"

namespace fairspeed {

/// Fills memory that is about to be written: NaN as a float, and the largest value as an unsigned integer.
inline constexpr std::uint8_t kPoison = 0xff;

/// The answers to one case. An answer that has been seen for the same inputs, bit for bit, is not verified
/// again, so checking a call usually costs one pass over its outputs.
class Answers {
 public:
  Answers(Platform& platform, std::vector<BufferSpec> specs)
      : platform_(platform), specs_(std::move(specs)) {}

  /// Of the written buffers of `after`, a host set.
  std::uint64_t digest_of(const BufferSet& after) const;

  /// Verifies `after`, which has that digest, as the answer to `part`: the case, or a slice that starts at 0.
  Check verify(const Case& part, const InputSet& inputs, const BufferSet& after, std::uint64_t digest,
               const std::string& arithmetic);

  bool is_all_zeros(const BufferSet& after) const;
  /// True if the written buffers are as a call on `inputs` finds them.
  bool is_unwritten(const BufferSet& after, const InputSet& inputs) const;

 private:
  Platform& platform_;
  std::vector<BufferSpec> specs_;
  /// By the inputs, the slice's items, the arithmetic and the answer.
  std::map<std::tuple<int, Index, std::string, std::uint64_t>, Check> verified_;
};

/// A look at a few places in a call's outputs, quick enough to be taken as its clock stops.
class Glance {
 public:
  Glance() = default;
  /// `answer` is in host memory.
  Glance(const std::vector<BufferSpec>& specs, const BufferSet& answer);

  bool operator==(const Glance&) const = default;

 private:
  std::vector<std::uint64_t> words_;
};

/// For an output that changed after its call had returned.
Check unfinished_answer();

/// The leading part of each buffer, in the shapes of a slice of the case.
BufferSet narrowed(BufferSet set, const std::vector<BufferSpec>& part);

}  // namespace fairspeed
