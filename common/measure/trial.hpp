#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/measure/energy.hpp"
#include "common/transfer/mode.hpp"

namespace fairspeed {

struct Conditions {
  std::string_view transfer = kResident;
  bool cold = true;
  bool phases = false;  ///< See `Mode::perform`.
};

struct Sample {
  double seconds = 0;
  std::optional<Phases> phases;
  bool disturbed = false;  ///< Other threads of this process would not go to sleep.
};

/// One contender, set up on a case or on a slice of it. Every timed call in fairspeed is made here.
/// Whatever the contender or its device throws is passed on.
class Trial {
 public:
  /// `part` is the workspace's case, or a slice of it.
  Trial(Workspace& workspace, const Contender& contender, int threads, std::shared_ptr<const Case> part);

  const Context& context() const { return context_; }
  double setup_seconds() const { return setup_seconds_; }
  /// Made on first use. Throws Skipped or OutOfMemory.
  Mode& mode(std::string_view transfer);
  /// Lets the mode choose its settings, by samples that are not recorded.
  void tune(const Conditions& conditions);

  /// Restores inout data, poisons the outputs, evicts the caches, wakes the threads, and times one call.
  Sample sample(const Conditions& conditions);
  /// An untimed call on resident data, from the same starting state.
  void call();
  /// Checks the sample just taken in this mode: its answer, and that it left the inputs alone.
  Check verify(std::string_view transfer);
  /// Where `verify` found the answer, in host memory.
  BufferSet answer(std::string_view transfer) { return mode(transfer).host(); }

  /// Calls in one mode, back to back and on warm caches. Throws Skipped or OutOfMemory.
  Repetition repetition(std::string_view transfer);
  /// Those of one call. The contender must not be called again.
  std::vector<KernelInfo> kernels();

 private:
  Route route_for(Workspace& workspace, const Contender& contender);
  /// Returns false if other threads would not go to sleep.
  bool prepare(Mode& mode, bool cold);

  std::shared_ptr<const Case> part_;
  std::string device_;
  bool on_host_;
  Context context_;
  double setup_seconds_ = 0;
  std::unique_ptr<Caller> caller_;
  Route route_;
  std::map<std::string, std::unique_ptr<Mode>, std::less<>> modes_;
  bool rehearses_ = false;  ///< An untimed call comes before each cold sample.
};

/// A failed check as a row's reason.
std::string describe(const Check& check);

}  // namespace fairspeed
