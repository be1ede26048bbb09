// A contender as the harness sees it. C++ authors write the typed form in typed_contender.hpp instead.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/core/device.hpp"
#include "common/core/workload.hpp"

namespace fairspeed {

/// `naive` is textbook code (on the CPU, one thread), `threaded` is the same on all cores, `step` is a stage
/// on the way to `tuned`, which is ours, and `library` is someone else's.
enum class Tier { naive, threaded, step, tuned, library };

std::string_view to_string(Tier tier);

/// Something that a reviewer would raise. The code is stable, for scripts; the message is for people.
struct Warning {
  FAIRSPEED_RECORD(Warning);
  FAIRSPEED_FIELD(std::string, code, kRequired);
  FAIRSPEED_FIELD(std::string, message, kRequired);
  bool operator==(const Warning&) const = default;
};

/// Memory that a contender allocates for itself during set-up, on its own device.
template <class T>
class Scratch {
 public:
  Scratch() = default;
  Scratch(Allocation allocation, Index size) : allocation_(std::move(allocation)), size_(size) {}

  T* data() const { return static_cast<T*>(allocation_.get()); }
  Index size() const { return size_; }

 private:
  Allocation allocation_;
  Index size_ = 0;
};

/// All that a contender may use besides its buffers. It outlives the contender's state.
class Context {
 public:
  Context(Device& device, Queue& queue, int threads) : device_(&device), queue_(&queue), threads_(threads) {}

  Device& device() const { return *device_; }
  Queue& queue() const { return *queue_; }
  /// How many threads a CPU contender may use. A library with its own pool must be told.
  int threads() const { return threads_; }

  template <class T>
  Scratch<T> allocate(Index count) const {
    return {device_->allocate(static_cast<std::size_t>(count) * sizeof(T)), count};
  }

  /// Puts a library's version into the results' provenance.
  void uses_library(const std::string& name, const std::string& version) { libraries_[name] = version; }
  /// Attaches a warning to the contender's rows, from where the audit takes it.
  void warn(std::string code, std::string message) {
    warnings_.push_back({std::move(code), std::move(message)});
  }
  /// Says that this much of the set-up went on compiling kernels.
  void count_build(double seconds) { build_seconds_ += seconds; }

  const std::map<std::string, std::string>& libraries() const { return libraries_; }
  const std::vector<Warning>& warnings() const { return warnings_; }
  double build_seconds() const { return build_seconds_; }

 private:
  Device* device_;
  Queue* queue_;
  int threads_;
  std::map<std::string, std::string> libraries_;
  std::vector<Warning> warnings_;
  double build_seconds_ = 0;
};

/// A contender that has been set up for one case and one queue.
class Instance {
 public:
  virtual ~Instance() = default;

  /// Computes the outputs. The harness does the waiting, so a GPU contender only has to submit.
  virtual void run(Views views, Context& context) = 0;
  /// True for a library with a thread pool of its own. Before each sample the harness then lets oneTBB's
  /// threads fall asleep and calls `wake`, which should do a moment's work on every thread of that pool.
  virtual bool has_own_threads() const { return false; }
  virtual void wake() {}
};

struct Contender {
  std::string workload;
  std::string name;  ///< "device/name"
  Tier tier = Tier::naive;
  /// Empty for the case's own arithmetic. Any other ("tf32") is shown, but never sets a fair speedup.
  std::string arithmetic;
  /// For a CPU library that cannot use more than one thread. The `naive` tier implies it.
  bool single_threaded = false;
  /// The element types that it takes, where a parameter chooses one. Empty for all of the workload's.
  std::vector<DType> types;
  /// In `views`, only constant buffers have memory. May throw Skipped.
  std::function<std::unique_ptr<Instance>(const Case&, Views views, Context&)> set_up;

  std::string device() const { return name.substr(0, name.find('/')); }
};

}  // namespace fairspeed
