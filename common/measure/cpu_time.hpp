#pragma once

#include <ctime>
#include <vector>

namespace fairspeed {

/// The CPU time of this process and of those that it has started, such as a pool of Python workers.
class CpuClock {
 public:
  /// Finds the threads and processes that there are now, which is slow.
  CpuClock();

  /// Since some fixed time. It takes a system call for each thread.
  double seconds() const;

 private:
  void add_process(const char* id);

  std::vector<clockid_t> threads_;
  std::vector<clockid_t> processes_;
};

}  // namespace fairspeed
