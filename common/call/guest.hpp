// Contenders that are written in another language.
#pragma once

#include "common/call/caller.hpp"

namespace fairspeed {

/// A contender that submits to queues of its own, and may return its answer in memory of its own, as NumPy
/// and PyTorch functions do. The harness calls `wake` before every sample, with or without own threads.
class GuestInstance : public Instance {
 public:
  /// Before each `run`, off the clock.
  virtual void prepare(Views views) = 0;
  /// After `run`: the views of `prepare`, with those that were returned in place of the harness's.
  virtual std::vector<View> answer() = 0;
  /// Once the clock has stopped: moves what was returned into the harness's buffers.
  virtual void store() = 0;
  /// See `Caller::interrupt`.
  virtual void interrupt() = 0;
  /// Last: lets go of what was returned.
  virtual void release(Context& context) = 0;
};

std::unique_ptr<Caller> make_guest_caller(std::unique_ptr<GuestInstance> guest, BufferSet buffers,
                                          Context& context);

}  // namespace fairspeed
