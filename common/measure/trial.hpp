#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/core/contender.hpp"
#include "common/measure/energy.hpp"
#include "common/measure/guest.hpp"
#include "common/measure/pipeline.hpp"
#include "common/measure/workspace.hpp"
#include "common/results/results.hpp"

namespace fairspeed {

struct Conditions {
  std::string_view transfer = kResident;
  bool cold = true;
  /// Record the device's events even without copies. They cost microseconds, which a GPU should not be
  /// charged.
  bool phases = false;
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

  /// Sets the contender up for `overlapped` samples, which otherwise the first of them does. With `tune_in`,
  /// unrecorded samples find the best number of slices. Throws Skipped.
  const Pipeline& overlap(const std::optional<Conditions>& tune_in);
  /// After `overlap`. Overwrites the last answer.
  Overlap measure_overlap();
  /// Calls in one mode, back to back and on warm caches. Throws Skipped or OutOfMemory.
  Repetition repetition(std::string_view transfer);

  /// Restores inout data, poisons the outputs, evicts the caches, wakes the threads, and times one call.
  Sample sample(const Conditions& conditions);
  /// An untimed call on resident data, from the same starting state.
  void call();
  /// Checks the sample just taken in this mode: its answer, and that it left the inputs alone.
  Check verify(std::string_view transfer);
  /// Where `verify` found the answer, in host memory.
  BufferSet answer(std::string_view transfer);
  /// Those of one call. The contender must not be called again.
  std::vector<KernelInfo> kernels();

 private:
  Sample time_call(const Conditions& conditions);
  /// The median of a few calls.
  double usual_seconds(const Conditions& conditions);
  /// Gives a set the state that a call starts from.
  void reset(Queue& queue, const BufferSet& set);
  bool prepare(const Conditions& conditions, const BufferSet& host);
  /// Warms the host code behind a mode's copies.
  void prime(std::string_view transfer);
  /// What the clock covers: one call, with the mode's copies, until the device is idle.
  void perform(std::string_view transfer, const BufferSet& host, bool marks);
  /// Takes over what a guest returned.
  void collect();

  Workspace* workspace_;
  const Contender* contender_;
  std::string device_;
  std::string arithmetic_;
  bool on_host_;
  std::shared_ptr<const Case> part_;
  std::vector<BufferSpec> specs_;
  BufferSet resident_;
  Context context_;
  std::unique_ptr<Instance> instance_;
  std::unique_ptr<Pipeline> pipeline_;
  GuestInstance* guest_ = nullptr;  ///< The instance, if it is one.
  bool rehearses_ = false;          ///< An untimed call comes before each cold sample.
  double setup_seconds_ = 0;
};

/// A failed check as a row's reason.
std::string describe(const Check& check);

}  // namespace fairspeed
