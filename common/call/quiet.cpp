#include "common/call/quiet.hpp"

#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

#include "common/core/stopwatch.hpp"

namespace fairspeed {
namespace {

constexpr double kPatience = 0.5;
constexpr std::chrono::microseconds kQuietPoll{200};

bool another_thread_runs() {
  const std::string self = std::to_string(gettid());
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    if (task.path().filename() == self) continue;
    std::string stat;
    std::getline(std::ifstream(task.path() / "stat"), stat);
    // The state follows the thread's name, which is in parentheses and may hold anything.
    const std::size_t name_end = stat.rfind(')');
    if (name_end != std::string::npos && stat.compare(name_end, 3, ") R") == 0) return true;
  }
  return false;
}

}  // namespace

bool wait_until_quiet() {
  const Stopwatch waited;
  while (another_thread_runs()) {
    if (waited.seconds() > kPatience) return false;
    std::this_thread::sleep_for(kQuietPoll);
  }
  return true;
}

}  // namespace fairspeed
