// How data is moved around a call. Each transfer mode is a class, and the harness times them all alike.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/call/caller.hpp"
#include "common/results/results.hpp"

namespace fairspeed {

/// A contender that has been set up, and the data that a mode moves for it.
struct Route {
  Workspace& workspace;
  const Contender& contender;
  std::string device;
  const Case& part;
  std::vector<BufferSpec> specs;
  BufferSet resident;  ///< In the memory of the contender's device.
  Queue& queue;
  Caller& caller;

  Platform& platform() const { return workspace.platform(); }
  bool on_host() const { return device == kHostDevice; }
  void restore(const InputSet& inputs, Restore which = Restore::all) const {
    workspace.restore(device, resident, inputs, which);
  }
};

class Mode {
 public:
  virtual ~Mode() = default;

  /// Where `fetch` leaves the answer.
  virtual const BufferSet& host() const = 0;
  /// True if a call reads and writes `host()`, which must then be restored first, and is cached by the CPU.
  virtual bool uses_host() const { return true; }

  /// Chooses the mode's own settings. `usual_seconds` times a few calls with those that it has now.
  virtual void tune(FunctionRef<double()> /*usual_seconds*/) {}
  /// Off the clock, before the device's caches are evicted.
  virtual void prepare() {}
  /// Last before the contender is woken: warms the host code behind the copies.
  virtual void prime() {}
  /// What the clock covers: one call with the mode's copies, until the device is idle. Device events cost
  /// microseconds, so a mode without copies records them only when `phases` asks.
  virtual void perform(bool phases) = 0;
  /// Those of the last `perform`, if it recorded them.
  virtual std::optional<Phases> take_phases() { return std::nullopt; }
  /// Off the clock: brings the answer to `host()`.
  virtual void fetch() {}

  /// Adds what it knows of its own set-up to the row.
  virtual void describe(Measurement& /*row*/) const {}
  /// Adds what it measures once all rows have their times. May overwrite the last answer.
  virtual void follow_up(Measurement& /*row*/) {}
};

struct ModeKind {
  std::string_view name;
  bool pinned;  ///< Its host buffers are.
  /// Throws Skipped or OutOfMemory.
  std::unique_ptr<Mode> (*make)(const Route&, BufferSet host);
};

/// The modes that this version can measure, in the order of a contender's rows.
const std::vector<ModeKind>& mode_kinds();

/// Throws InputError, listing the names.
const ModeKind& mode_kind(std::string_view name);

/// The route must outlive the mode. On the host device every mode is the same, and moves nothing.
std::unique_ptr<Mode> make_mode(std::string_view name, const Route& route);

}  // namespace fairspeed
