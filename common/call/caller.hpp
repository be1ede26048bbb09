// How a contender is called. The harness times every kind of contender through this one interface.
#pragma once

#include <memory>
#include <vector>

#include "common/core/contender.hpp"
#include "common/data/workspace.hpp"

namespace fairspeed {

/// A contender that has been set up on some buffers. Whatever it or its device throws is passed on.
class Caller {
 public:
  virtual ~Caller() = default;

  /// Off the clock, before each call.
  virtual void prepare() = 0;
  /// Last before the clock starts: brings the contender's threads, or its device, out of their idle state.
  virtual void wake() = 0;
  virtual bool has_own_threads() const = 0;

  /// On the clock. The caller of this waits for the device.
  virtual void call() = 0;
  /// The same, in order with what is on the context's queue before and after. Returns `answer()`.
  virtual BufferSet call_in_order() = 0;

  /// Where the last call left each buffer.
  virtual BufferSet answer() = 0;
  /// Once the clock has stopped: leaves the answer in the harness's buffers.
  virtual void collect() = 0;
  /// In place of that, for an answer that nobody will read.
  virtual void discard() {}

  /// From another thread: tries to make the current call throw. Code in a worker process has no need of it.
  virtual void interrupt() {}

  /// True if all of its work goes on the context's queue, which can then be pipelined or inspected.
  virtual bool keeps_to_queue() const = 0;
};

/// Sets the contender up on `part`, and shows it only the constants among `buffers`. Throws Skipped.
std::unique_ptr<Caller> set_up_caller(const Contender& contender, const Case& part, const BufferSet& buffers,
                                      Context& context);

/// The same for one that will be run on several sets of buffers.
std::unique_ptr<Instance> set_up_instance(const Contender& contender, const Case& part, BufferSet buffers,
                                          Context& context);

}  // namespace fairspeed
