// Under LD_PRELOAD, the C library's clocks pass through here. So do std::chrono's, OpenMP's and Python's.
#include "gpu/tracer/clocks.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cinttypes>
#include <cstring>
#include <ctime>

namespace fairspeed::tracer {
namespace {

constexpr std::size_t kMostReadings = 1 << 20;
// A driver that spins on the clock must not crowd out the program's few readings.
constexpr std::uint32_t kMostOfOneCaller = 1 << 16;
constexpr std::size_t kCallerSlots = 8191;
constexpr int kTimeOfDay = -1;

struct Reading {
  std::uint64_t when;
  std::uint64_t value;
  pthread_t thread;
  int clock;
  std::atomic<void*> caller;  ///< Stored last; null while the reading is being written.
};

using GetTime = int (*)(clockid_t, timespec*);

// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables): the C library's signatures carry no state.
std::array<Reading, kMostReadings> readings;
std::array<std::atomic<std::uint32_t>, kCallerSlots> counts_by_caller;
std::atomic<std::size_t> reading_count;
GetTime library_get_time = nullptr;
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

// Not on first use: dlsym allocates, and some allocators read the clock.
[[gnu::constructor]] void find_library_clock() {
  library_get_time = reinterpret_cast<GetTime>(dlsym(RTLD_NEXT, "clock_gettime"));
}

int get_time(clockid_t clock, timespec* time) {
  if (library_get_time != nullptr) return library_get_time(clock, time);
  return static_cast<int>(syscall(SYS_clock_gettime, clock, time));
}

std::uint64_t nanoseconds(const timespec& time) { return time.tv_sec * 1'000'000'000ULL + time.tv_nsec; }

void keep(int clock, const timespec& time, void* caller) {
  std::atomic<std::uint32_t>& count =
      counts_by_caller[reinterpret_cast<std::uintptr_t>(caller) % kCallerSlots];
  if (count >= kMostOfOneCaller) return;
  ++count;
  const std::size_t place = reading_count++;
  if (place >= kMostReadings) return;
  Reading& reading = readings[place];
  reading.when = now();
  reading.value = nanoseconds(time);
  reading.thread = pthread_self();
  reading.clock = clock;
  reading.caller = caller;
}

bool is_nvidias(void* caller) {
  Dl_info library{};
  if (dladdr(caller, &library) == 0 || library.dli_fname == nullptr) return false;
  return std::ranges::any_of(
      std::array{"libcuda.", "libcudart.", "libcupti.", "libnvidia-"},
      [&](const char* name) { return std::strstr(library.dli_fname, name) != nullptr; });
}

}  // namespace

std::uint64_t now() {
  timespec time{};
  get_time(CLOCK_MONOTONIC, &time);
  return nanoseconds(time);
}

void write_clock_readings(std::FILE* file) {
  // dladdr searches a library's symbols, which is too slow to repeat for every reading.
  struct Known {
    void* caller;
    bool left_out;
  };
  static std::array<Known, kCallerSlots> known_callers;
  const std::size_t count = std::min(reading_count.load(), kMostReadings);
  for (std::size_t i = 0; i < count; ++i) {
    const Reading& reading = readings[i];
    void* const caller = reading.caller;
    if (caller == nullptr) continue;
    Known& known = known_callers[reinterpret_cast<std::uintptr_t>(caller) % kCallerSlots];
    if (known.caller != caller) known = {caller, is_nvidias(caller)};
    if (known.left_out) continue;
    std::fprintf(file, "clock %" PRIu64 " %lu %d %" PRIu64 "\n", reading.when, reading.thread, reading.clock,
                 reading.value);
  }
}

}  // namespace fairspeed::tracer

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.
extern "C" [[gnu::visibility("default")]] int clock_gettime(clockid_t clock, timespec* time) noexcept {
  const int status = fairspeed::tracer::get_time(clock, time);
  const bool is_wall_clock =
      clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW;
  if (status == 0 && is_wall_clock) fairspeed::tracer::keep(clock, *time, __builtin_return_address(0));
  return status;
}

// Under its own name, the C library's header would promise the compiler that `time` is never null.
[[gnu::visibility("default")]] int get_time_of_day(timeval* time, void* zone) noexcept asm("gettimeofday");

int get_time_of_day(timeval* time, void* zone) noexcept {
  if (time == nullptr || zone != nullptr) {
    const long status = syscall(SYS_gettimeofday, nullptr, zone);
    if (time == nullptr || status != 0) return static_cast<int>(status);
  }
  timespec exact{};
  const int status = fairspeed::tracer::get_time(CLOCK_REALTIME, &exact);
  *time = {exact.tv_sec, exact.tv_nsec / 1000};
  fairspeed::tracer::keep(fairspeed::tracer::kTimeOfDay, {time->tv_sec, time->tv_usec * 1000},
                          __builtin_return_address(0));
  return status;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
