#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "common/measure/repetition.hpp"
#include "common/transfer/mode.hpp"

namespace fairspeed {

struct Conditions {
  std::string_view transfer = kResident;
  bool cold = true;
  /// Also read the device's events, or the CPU's time, around a call so short that they would disturb it.
  bool phases = false;
  /// Load the inputs only once the contender has been woken, so that nothing off the clock can have seen
  /// them.
  bool surprise = false;
};

struct Sample {
  double seconds = 0;
  std::optional<Phases> phases;
  bool disturbed = false;  ///< Other threads of this process would not go to sleep.
  /// For a CPU contender: the CPU time used, in a window a little wider than the call.
  double cpu_seconds = 0;
  double window_seconds = 0;
};

/// One contender, set up on a case or on a slice of it. Every timed call in fairspeed is made here.
/// Whatever the contender or its device throws is passed on.
class Trial {
 public:
  /// `part` is the workspace's case, or a slice of it.
  Trial(Workspace& workspace, const Contender& contender, int threads, std::shared_ptr<const Case> part);

  const Context& context() const { return context_; }
  Caller& caller() const { return *caller_; }
  double setup_seconds() const { return setup_seconds_; }
  /// Of its timed calls so far.
  double longest_seconds() const { return longest_seconds_; }
  /// Made on first use. Throws Skipped or OutOfMemory.
  Mode& mode(std::string_view transfer);
  /// Lets the mode choose its settings, by samples that are not recorded.
  void tune(const Conditions& conditions);

  /// Times one call on these inputs. It counts only if `check` then passes.
  Sample sample(const Conditions& conditions, const InputSet& inputs);
  /// An untimed call on resident data, with the first set of inputs.
  void call();

  /// Checks the answer of the call just made in this mode.
  Check check(std::string_view transfer);
  /// The same, and that the call left its inputs alone.
  Check verify(std::string_view transfer);
  /// Where those found the answer, in host memory, with the inputs that it is to.
  BufferSet answer(std::string_view transfer);
  bool has_passed() const { return !passed_.empty(); }
  /// True if every answer that has passed was all zeros.
  bool gave_only_zeros() const { return only_zeros_; }

  /// Calls in one mode, back to back and on warm caches. Throws Skipped or OutOfMemory.
  Repetition repetition(std::string_view transfer);
  /// What the device does in one call on resident data. Throws Skipped.
  Trace trace();
  /// Those of one call. The contender must not be called again.
  std::vector<KernelInfo> kernels();

 private:
  Route route_for(Workspace& workspace, const Contender& contender);
  /// Into the buffers that the mode's call starts from.
  void load(const Mode& moving, const InputSet& inputs);

  std::shared_ptr<const Case> part_;
  Context context_;
  double setup_seconds_ = 0;
  std::unique_ptr<Caller> caller_;
  Route route_;
  std::map<std::string, std::unique_ptr<Mode>, std::less<>> modes_;

  double least_seconds_ = 0;
  double longest_seconds_ = 0;

  // Of the last call.
  const InputSet* inputs_;
  std::optional<Glance> glance_;

  std::set<std::uint64_t> passed_;  ///< The digests of its right answers.
  bool only_zeros_ = true;
};

/// A failed check as a row's reason.
std::string describe(const Check& check);

}  // namespace fairspeed
