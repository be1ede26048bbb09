// What the harness needs from a device. A runtime implements this once, and every workload runs on it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/core/buffer.hpp"
#include "common/core/function_ref.hpp"
#include "common/core/roofs.hpp"

namespace fairspeed {

// In machine.hpp, which kernels have no use for.
struct Clocks;
struct KernelInfo;
struct Machine;
struct Trace;

/// The device that owns host memory and runs generators and verifiers. Every other device is driven as a GPU.
inline constexpr std::string_view kHostDevice = "cpu";

/// Owns memory on some device; `get()` is the handle for a `View`.
using Allocation = std::shared_ptr<void>;

/// An ordered stream of work: a CUDA stream, or a task arena. Calls may return before their work is done.
/// Every call throws on an error of the device's API, with the API's message.
class Queue {
 public:
  virtual ~Queue() = default;

  /// Calls `work`, which submits to this queue, and throws if what it submitted was refused.
  virtual void execute(FunctionRef<void()> work) = 0;
  /// Waits for all work on the device, on any queue, so that nothing asynchronous escapes the clock.
  virtual void finish() = 0;

  virtual void upload(const View& to, const void* from) = 0;
  virtual void download(void* to, const View& from) = 0;
  virtual void fill(const View& view, std::uint8_t byte) = 0;
  /// Within the device's own memory. By default it goes through the host.
  virtual void copy(const View& to, const View& from);

  /// Reads twice the device's last-level cache, so that it holds clean lines of other data.
  virtual void evict_caches() = 0;
  /// Brings the queue's threads, or the device, out of their idle state.
  virtual void wake() = 0;

  /// Records the device's own time at this point in the queue.
  virtual void mark() = 0;
  /// After `finish`: the seconds between consecutive marks, which are then forgotten.
  virtual std::vector<double> take_intervals() = 0;

  /// Names the work between the two calls for a profiler. Regions nest.
  virtual void begin_region(const std::string& /*name*/) {}
  virtual void end_region() {}
  /// The kernels that `work` submits to this queue, which are not run. Empty where that cannot be told.
  virtual std::vector<KernelInfo> inspect(FunctionRef<void()> work);
  /// Runs `work`, and tells what the whole device did meanwhile. Throws Skipped, with the reason, before it
  /// runs anything where that cannot be told.
  virtual Trace trace(FunctionRef<void()> work);

  /// The API's own object: a `cudaStream_t`, or a `tbb::task_arena*`.
  virtual void* native() = 0;
};

/// A point in one of a device's queues, which the host or another queue can wait for. Until it is recorded
/// there is nothing to wait for.
class Event {
 public:
  virtual ~Event() = default;

  /// Moves the event to the end of what the queue holds now. Earlier waits keep their point.
  virtual void record(Queue& queue) = 0;
  /// Holds back what is submitted to `queue` from now on, until the point is reached.
  virtual void hold(Queue& queue) = 0;
  /// Returns once the point is reached.
  virtual void wait() = 0;
};

/// Part of a GPU's memory, and the host memory that it is copied to or from.
struct Copy {
  View device;
  void* host = nullptr;
};

/// Further ways across the link to a GPU, which `fairspeed transfer` compares with those of the harness.
/// Each throws Skipped where the device does not offer it.
class Link {
 public:
  virtual ~Link() = default;

  /// The API's plainest copies, of pinned memory and both at once, done on return. Either may have no bytes.
  virtual void copy_bare(const Copy& upload, const Copy& download) = 0;
  /// A kernel reads or writes pinned host memory in place. Both addresses are aligned to 16 bytes.
  virtual void upload_mapped(Queue& queue, const Copy& copy) = 0;
  virtual void download_mapped(Queue& queue, const Copy& copy) = 0;

  /// Pins ordinary memory for as long as the result lives.
  virtual Allocation register_host(void* memory, std::size_t bytes) = 0;
  /// Pinned memory that bypasses the CPU's caches, and is very slow for it to read. Throws OutOfMemory.
  virtual Allocation allocate_write_combined(std::size_t bytes) = 0;
};

/// Outlives its queues, events and allocations.
class Device {
 public:
  virtual ~Device() = default;

  /// Fills in this device's part of the machine, apart from its roofs.
  virtual void describe(Machine& machine) = 0;
  /// Takes about a second.
  virtual Roofs measure_roofs() = 0;

  /// `threads` is for the host device; a GPU ignores it.
  virtual std::unique_ptr<Queue> make_queue(int threads) = 0;

  /// Aligned to at least 256 bytes, with undefined contents; `bytes` may be 0. Host memory is on huge pages
  /// where offered, and is first touched by all usable cores. Throws OutOfMemory before it overcommits.
  virtual Allocation allocate(std::size_t bytes) = 0;
  /// Host memory that this device copies to and from at full speed. Throws OutOfMemory.
  virtual Allocation allocate_pinned(std::size_t bytes) = 0;
  virtual std::size_t free_bytes() = 0;

  /// Why the device has been held below its clocks since the last call, or empty.
  virtual std::string throttling() { return {}; }
  /// False once an error has made the device unusable for the rest of this process.
  virtual bool healthy() { return true; }

  /// Lets the calling thread use the device's queues and events. Each of those serves one thread at a time.
  virtual void attach_thread() {}
  /// The three that follow throw Skipped, with the reason, where the device has no such thing.
  virtual std::unique_ptr<Event> make_event();
  virtual std::unique_ptr<Link> make_link();
  /// The energy used since some fixed time. One other thread may ask while the device works.
  virtual double joules();
  /// As they are now, without `throttle_reasons`.
  virtual std::optional<Clocks> clocks();
  /// DLPack's code for the memory behind its handles. Throws Skipped where they are not addresses.
  virtual int dlpack_type();
};

struct DeviceOptions {
  std::string cpus = "socket";  ///< "socket", "all", or a list such as "0-7,16".
  int gpu = 0;
  /// By a kind's name, which device of that kind the user picked, in that kind's own words.
  std::map<std::string, std::string> picks;
  /// The kinds whose contenders the user asked for by name.
  std::set<std::string> wanted;
};

/// Opening the host device confines the process to the chosen CPUs. `open` throws DeviceUnavailable where
/// there is no such device, and InputError where the options name one that does not exist.
struct DeviceKind {
  std::string name;
  std::function<std::unique_ptr<Device>(const DeviceOptions&)> open;
};

}  // namespace fairspeed
