#include "common/measure/host_watch.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <fstream>
#include <limits>
#include <sstream>

#include "common/call/quiet.hpp"
#include "common/measure/cpu_time.hpp"
#include "common/stats/statistics.hpp"

namespace fairspeed {
namespace {

constexpr double kBetweenLooks = 0.05;
// The system counts in ticks of 10 ms, so less than this is noise.
constexpr double kLeastOtherSeconds = 0.04;
constexpr Index kStepsOfLoop = 100'000;

/// The quickest that the loop has been in this process.
struct LoopRecord {
  LoopRecord(Platform&, const std::string&) {}
  double seconds = std::numeric_limits<double>::infinity();
};

/// What our CPUs have spent on other processes, and lost to other guests. Empty where the system does not
/// tell.
std::optional<double> others_seconds() {
  cpu_set_t ours;
  if (sched_getaffinity(0, sizeof ours, &ours) != 0) return std::nullopt;
  double ticks = 0;
  std::ifstream stat("/proc/stat");
  for (std::string line; std::getline(stat, line) && line.starts_with("cpu");) {
    if (line.starts_with("cpu ")) continue;
    std::istringstream fields(line.substr(3));
    int cpu = 0;
    double user = 0, nice = 0, system = 0, idle = 0, waiting = 0, interrupts = 0, deferred = 0, stolen = 0;
    fields >> cpu >> user >> nice >> system >> idle >> waiting >> interrupts >> deferred >> stolen;
    if (CPU_ISSET(cpu, &ours)) ticks += user + nice + system + stolen;
  }
  if (ticks == 0) return std::nullopt;
  return ticks / static_cast<double>(sysconf(_SC_CLK_TCK)) - CpuClock().seconds();
}

/// Independent chains fill a core's units, so that its other hardware thread slows them.
void spin() {
  static std::atomic<std::uint64_t> sink;
  std::array<std::uint64_t, 4> chains{1, 2, 3, 4};
  for (Index step = 0; step < kStepsOfLoop; ++step) {
    chains = {Random::mix(chains[0]), Random::mix(chains[1]), Random::mix(chains[2]), Random::mix(chains[3])};
  }
  sink = chains[0] ^ chains[1] ^ chains[2] ^ chains[3];
}

}  // namespace

HostWatch::HostWatch(Platform& platform) : platform_(platform), others_at_start_(others_seconds()) {}

void HostWatch::look() {
  if (!loop_seconds_.empty() && since_look_.seconds() < kBetweenLooks) return;
  wait_until_quiet();
  Queue& queue = platform_.host_queue();
  queue.wake();
  const Stopwatch clock;
  queue.execute([&] { parallel_for(platform_.cores(), [](Index) { spin(); }); });
  double& record = platform_.kept<LoopRecord>(std::string(kHostDevice)).seconds;
  record = std::min(record, loop_seconds_.emplace_back(clock.seconds()));
  since_look_ = {};
}

HostLoad HostWatch::load() const {
  HostLoad load;
  if (const auto now = others_seconds(); now && others_at_start_) {
    const double others = *now - *others_at_start_;
    load.other_cores = others < kLeastOtherSeconds ? 0 : others / since_start_.seconds();
  }
  if (!loop_seconds_.empty()) {
    load.slowdown = median(loop_seconds_) / platform_.kept<LoopRecord>(std::string(kHostDevice)).seconds;
  }
  return load;
}

}  // namespace fairspeed
