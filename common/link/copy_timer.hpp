// Times one way of copying at one size, and checks the bytes that arrive.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "common/data/platform.hpp"
#include "common/results/results.hpp"

namespace fairspeed {

/// The host's end of a link: a buffer to send from, and one to receive in.
struct HostEnds {
  Allocation source;
  Allocation landing;
  bool slow_to_read = false;
};

struct CopyMethod {
  std::string name;
  const HostEnds* ends = nullptr;
  /// Starts an upload and a download, of which one may have no bytes. The timer does the waiting.
  std::function<void(const Copy& upload, const Copy& download)> start;
  Index chunk_bytes = 0;
  int streams = 1;
  bool by_cpu = false;         ///< The CPU moves the bytes to or from pinned memory.
  std::function<void()> wake;  ///< What `run` does for this method before its clock starts, if anything.
};

class CopyTimer {
 public:
  /// Every buffer has `capacity` bytes. Throws OutOfMemory.
  CopyTimer(Platform& platform, const std::string& device, Index capacity);

  const HostEnds& ordinary() const { return ordinary_; }
  const HostEnds& pinned() const { return pinned_; }
  /// Gives a source the bytes that are expected to arrive.
  void fill_source(const HostEnds& ends);

  /// Throws std::runtime_error if the bytes arrive changed.
  TransferPoint measure(const CopyMethod& method, Direction direction, Index bytes);

 private:
  /// Leaves the machine as a sample of `run` finds it.
  void prepare(const CopyMethod& method, Index bytes);
  bool holds_pattern(const Allocation& host, Index bytes);
  bool arrived_on_device(Index bytes);
  bool arrived_on_host(const HostEnds& ends, Index bytes);

  Platform& platform_;
  std::string device_;
  Queue& host_;
  Queue& gpu_;
  Index capacity_;
  Allocation device_source_;
  Allocation device_landing_;
  HostEnds ordinary_;
  HostEnds pinned_;
};

}  // namespace fairspeed
