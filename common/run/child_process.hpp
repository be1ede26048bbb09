#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace fairspeed {

/// A program that is spawned, never forked: CUDA and thread pools do not survive a fork.
class ChildProcess {
 public:
  /// The child gets the other end of `socket()` as `child_socket`, and its standard output goes to standard
  /// error. Throws std::system_error.
  ChildProcess(std::vector<std::string> command, int child_socket);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() { stop(0); }

  int socket() const { return socket_; }
  /// Waits that long at most for the socket to have data, or to close.
  bool readable(double seconds) const;
  /// Closes the socket, gives the child that long to end, and kills it otherwise. Returns how it ended.
  std::string stop(double seconds);

 private:
  pid_t pid_ = 0;
  int socket_ = -1;
};

}  // namespace fairspeed
