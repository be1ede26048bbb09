#include "common/run/child_process.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <system_error>
#include <thread>
#include <utility>

#include "common/core/environment.hpp"
#include "common/core/stopwatch.hpp"

namespace fairspeed {

ChildProcess::ChildProcess(std::vector<std::string> command, int child_socket) {
  const std::string& program = command.at(0);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot open a socket");
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], child_socket);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  const UnboundThread unbound;
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  const int error = posix_spawn(&pid_, program.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) {
    close(ends[0]);
    throw std::system_error(error, std::generic_category(), "cannot start " + program);
  }
  socket_ = ends[0];
}

bool ChildProcess::readable(double seconds) const {
  pollfd watched{.fd = socket_, .events = POLLIN};
  return poll(&watched, 1, static_cast<int>(seconds * 1000)) > 0;
}

std::string ChildProcess::stop(double seconds) {
  if (socket_ < 0) return {};
  close(std::exchange(socket_, -1));
  const Stopwatch waited;
  int status = 0;
  while (waitpid(pid_, &status, WNOHANG) == 0) {
    if (waited.seconds() >= seconds) kill(pid_, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  if (WIFEXITED(status)) return fmt::format("it exited with status {}", WEXITSTATUS(status));
  const int signal = WTERMSIG(status);
  return fmt::format("it ended with signal {} ({}){}", signal, strsignal(signal),
                     signal == SIGKILL ? ", as when memory runs out" : "");
}

}  // namespace fairspeed
