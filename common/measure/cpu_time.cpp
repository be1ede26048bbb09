#include "common/measure/cpu_time.hpp"

#include <sys/resource.h>

#include <filesystem>
#include <fstream>
#include <string>

namespace fairspeed {
namespace {

/// Linux's name for the clock of a thread, which pthread_getcpuclockid gives only for a pthread_t.
clockid_t clock_of_thread(int id) { return static_cast<clockid_t>((~static_cast<unsigned>(id) << 3) | 6); }

/// 0 for one that has ended.
double read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

}  // namespace

CpuClock::CpuClock() : processes_{CLOCK_PROCESS_CPUTIME_ID} { add_process("self"); }

void CpuClock::add_process(const char* id) {
  std::error_code ended;
  for (std::filesystem::directory_iterator task(std::filesystem::path("/proc") / id / "task", ended), last;
       task != last; task.increment(ended)) {
    threads_.push_back(clock_of_thread(std::stoi(task->path().filename())));
    std::ifstream children(task->path() / "children");
    for (std::string child; children >> child;) {
      if (clockid_t clock = 0; clock_getcpuclockid(std::stoi(child), &clock) == 0)
        processes_.push_back(clock);
      add_process(child.c_str());
    }
  }
}

double CpuClock::seconds() const {
  // A process's clock lacks what its running threads have used since the last tick, until theirs are read.
  for (const clockid_t thread : threads_) read_clock(thread);
  rusage ended{};
  getrusage(RUSAGE_CHILDREN, &ended);
  double total = static_cast<double>(ended.ru_utime.tv_sec + ended.ru_stime.tv_sec) +
                 1e-6 * static_cast<double>(ended.ru_utime.tv_usec + ended.ru_stime.tv_usec);
  for (const clockid_t process : processes_) total += read_clock(process);
  return total;
}

}  // namespace fairspeed
