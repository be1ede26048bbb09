#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "common/core/workload.hpp"
#include "common/data/platform.hpp"

namespace fairspeed {

/// Fills memory that is about to be written: NaN as a float, and the largest value as an unsigned integer.
inline constexpr std::uint8_t kPoison = 0xff;

/// One view for each of a case's buffers.
using BufferSet = std::vector<View>;

/// All the memory of one case, shared by its contenders: the generated data, and the copies of it that they
/// work on. Copies on a GPU, and pinned ones, are made on first use.
class Workspace {
 public:
  /// Allocates the host buffers and generates the inputs. Throws OutOfMemory or InputError.
  Workspace(Platform& platform, std::shared_ptr<const Case> problem, std::uint64_t seed);

  Platform& platform() const { return *platform_; }
  const std::shared_ptr<const Case>& problem() const { return problem_; }
  const std::vector<BufferSpec>& specs() const { return specs_; }
  Work work() const;

  /// The generated data. Outputs have no memory, and no contender is given these inout buffers.
  const BufferSet& original() const { return original_; }
  /// Every buffer in the device's own memory, with constants and inputs loaded.
  const BufferSet& resident(const std::string& device);
  /// Every buffer in ordinary host memory. Constants and inputs are those of `original`.
  const BufferSet& ordinary() const { return ordinary_; }
  /// As `ordinary`, but with all except the constants in memory that is pinned for the device.
  const BufferSet& pinned(const std::string& device);
  /// How long the constants took to reach the device; 0 for the host.
  double constant_upload_seconds(const std::string& device);

  /// Gives the written buffers of a set, or of a slice of it, the state that a call starts from.
  void reset(Queue& queue, const BufferSet& set);

  /// If a constant or input buffer on the device is not as generated: puts all of them right, and returns its
  /// name.
  std::optional<std::string> repair_inputs(const std::string& device);

  /// Verifies the answer in `after`, a host set, to the case or to a slice of it that starts at 0.
  /// An answer that has been seen before, bit for bit, is not verified again.
  Check verify(const Case& part, const BufferSet& after, const std::string& arithmetic = {});

 private:
  View keep(const BufferSpec& spec, Allocation allocation);
  void generate();
  /// Uploads the buffers of one role, and returns the seconds taken.
  double load(const std::string& device, const BufferSet& set, Role role);

  Platform* platform_;
  std::shared_ptr<const Case> problem_;
  std::vector<BufferSpec> specs_;
  Random random_;
  std::vector<Allocation> allocations_;
  BufferSet original_;
  BufferSet ordinary_;
  std::vector<std::uint64_t> digests_;
  std::map<std::string, BufferSet> on_gpu_;
  std::map<std::string, BufferSet> pinned_;
  std::map<std::string, double> constant_upload_seconds_;
  std::map<std::pair<Index, std::uint64_t>, Check> verified_;
};

/// The leading part of each buffer, in the shapes of a slice of the case.
BufferSet narrowed(BufferSet set, const std::vector<BufferSpec>& part);

}  // namespace fairspeed
