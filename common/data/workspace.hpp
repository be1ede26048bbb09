#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "common/data/answers.hpp"
#include "common/data/input_sets.hpp"

namespace fairspeed {

/// Which buffers get the state that a call starts from.
enum class Restore { all, written };

/// All the memory of one case, shared by its contenders: the sets of inputs, and the buffers that contenders
/// work on. Buffers on a GPU, and pinned ones, are made on first use.
class Workspace {
 public:
  /// Allocates the host buffers and generates the inputs. Throws OutOfMemory or InputError.
  Workspace(Platform& platform, std::shared_ptr<const Case> problem, std::uint64_t seed);

  Platform& platform() const { return platform_; }
  const std::shared_ptr<const Case>& problem() const { return problem_; }
  const std::vector<BufferSpec>& specs() const { return specs_; }
  InputSets& inputs() { return inputs_; }
  Answers& answers() { return answers_; }
  Work work() const;

  /// Every buffer in the device's own memory, with the constants loaded.
  const BufferSet& resident(const std::string& device);
  /// Every buffer in ordinary host memory.
  const BufferSet& ordinary() const { return ordinary_; }
  /// As `ordinary`, but with all except the constants in memory that is pinned for the device.
  const BufferSet& pinned(const std::string& device);
  /// How long the constants took to reach the device; 0 for the host.
  double constant_upload_seconds(const std::string& device);

  /// Loads `inputs` into buffers in a device's memory, or into a slice of them, and poisons the outputs.
  void restore(const std::string& device, const BufferSet& buffers, const InputSet& inputs,
               Restore which = Restore::all);

  /// The name of a constant or input that is not as `inputs` has it, among buffers in a device's memory.
  std::optional<std::string> changed_input(const std::string& device, const BufferSet& buffers,
                                           const InputSet& inputs);
  /// Puts the constants on a device right, if a contender has changed them.
  void repair_constants(const std::string& device);

 private:
  struct Gpu {
    BufferSet resident;
    double constant_upload_seconds = 0;
    /// Copies of the sets, with the id that each holds. Loading from one is far quicker than across the link.
    std::map<const InputSet*, std::pair<int, BufferSet>> copies;
  };

  View keep(const BufferSpec& spec, Allocation allocation);
  /// Nothing is kept unless all of it fits.
  BufferSet allocate_on(Device& device, bool (*wanted)(Role));
  /// Uploads the buffers of one role, and returns the seconds taken.
  double upload(const std::string& device, const BufferSet& buffers, const InputSet& inputs, Role role);
  /// Null where the GPU has no room to spare.
  const BufferSet* copy_on(const std::string& device, const InputSet& inputs);
  Queue& queue_of(const std::string& device);
  std::uint64_t digest_on(const std::string& device, const View& view);

  Platform& platform_;
  std::shared_ptr<const Case> problem_;
  std::vector<BufferSpec> specs_;
  InputSets inputs_;
  Answers answers_;
  std::vector<Allocation> allocations_;
  BufferSet ordinary_;
  std::map<std::string, Gpu> gpus_;
  std::map<std::string, BufferSet> pinned_;
};

}  // namespace fairspeed
