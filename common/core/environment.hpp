// What the user's environment does to threads and numerical libraries, and how to step outside it.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace fairspeed {

/// The variables that are set now, and that steer OpenMP, a BLAS or a pool of threads.
std::map<std::string, std::string> steering_variables();

/// Hides those variables, and sets `instead`, while it lives. No other thread may read the environment then.
class CleanEnvironment {
 public:
  explicit CleanEnvironment(const std::map<std::string, std::string>& instead = {});
  CleanEnvironment(const CleanEnvironment&) = delete;
  CleanEnvironment& operator=(const CleanEnvironment&) = delete;
  ~CleanEnvironment();

 private:
  std::map<std::string, std::string> hidden_ = steering_variables();
};

/// The paths of the shared libraries in this process.
std::vector<std::string> loaded_libraries();

/// Handles, for `dlsym`, of the OpenMP runtimes among them.
std::vector<void*> openmp_runtimes();

/// Under OMP_PROC_BIND and its kin, an OpenMP runtime binds the thread that starts it to one place, and new
/// threads and processes inherit that. While this lives, such a thread has the CPUs of all places. When it
/// ends, the thread has the CPUs that it had at the start, whatever was loaded meanwhile.
class UnboundThread {
 public:
  UnboundThread();
  UnboundThread(const UnboundThread&) = delete;
  UnboundThread& operator=(const UnboundThread&) = delete;
  ~UnboundThread();

 private:
  std::vector<unsigned long> before_;
};

}  // namespace fairspeed
