#include "common/measure/energy.hpp"

#include <fmt/format.h>

#include <atomic>
#include <chrono>
#include <list>
#include <thread>

#include "common/core/error.hpp"
#include "common/core/stopwatch.hpp"
#include "common/judge/cases.hpp"
#include "common/stats/statistics.hpp"

namespace fairspeed {
namespace {

// NVML's counter ticks about ten times a second, and its first ticks still hold what came before.
constexpr double kSettlingSeconds = 0.2;
constexpr double kWindowSeconds = 1.2;
constexpr std::chrono::milliseconds kPoll{5};

/// Watches a counter from a thread of its own, since asking can take longer than a call. The power is taken
/// from one tick to another, so it does not matter where in a tick the window starts or ends.
class PowerMeter {
 public:
  explicit PowerMeter(Device& device) : watcher_([this, &device] { watch(device); }) {}
  PowerMeter(const PowerMeter&) = delete;
  PowerMeter& operator=(const PowerMeter&) = delete;
  ~PowerMeter() { stop(); }

  /// Empty unless the counter rose twice.
  std::optional<double> stop() {
    stopping_ = true;
    if (watcher_.joinable()) watcher_.join();
    if (ticks_.size() < 2) return std::nullopt;
    return (ticks_.back().joules - ticks_.front().joules) / (ticks_.back().seconds - ticks_.front().seconds);
  }

 private:
  struct Tick {
    double seconds;
    double joules;
  };

  void watch(Device& device) {
    const Stopwatch clock;
    try {
      for (double before = device.joules(); !stopping_; std::this_thread::sleep_for(kPoll)) {
        const double now = device.joules();
        if (now < before) ticks_.clear();
        if (now > before && clock.seconds() > kSettlingSeconds) ticks_.push_back({clock.seconds(), now});
        before = now;
      }
    } catch (const std::exception&) {
      ticks_.clear();
    }
  }

  std::atomic<bool> stopping_ = false;
  std::vector<Tick> ticks_;
  std::thread watcher_;
};

/// The CPU's or the GPU's part of a row's energy.
struct Part {
  std::string name;
  Device* device = nullptr;
  std::optional<double> Energy::* joules = nullptr;
  std::string missing;  ///< Why there is no measured figure.
};

struct Window {
  double seconds = 0;
  double restoring_seconds = 0;
  Index calls = 0;
  std::vector<std::optional<double>> watts;  ///< For each part.
};

Window observe(const std::vector<Part*>& parts, const Repetition& repetition) {
  std::list<PowerMeter> meters;
  for (const Part* part : parts) meters.emplace_back(*part->device);
  Window window;
  for (const Stopwatch clock; window.seconds < kWindowSeconds; ++window.calls) {
    if (repetition.restore) repetition.restore();
    window.restoring_seconds += clock.seconds() - window.seconds;
    if (repetition.call) repetition.call();
    window.seconds = clock.seconds();
  }
  for (PowerMeter& meter : meters) window.watts.push_back(meter.stop());
  return window;
}

/// Restoring is no part of a call, so its power is measured alone and taken off.
void read_counters(const std::vector<Part*>& parts, const Repetition& repetition, double share,
                   Energy& energy) {
  Window restoring{.watts = std::vector<std::optional<double>>(parts.size(), 0.0)};
  if (repetition.restore) restoring = observe(parts, {.restore = repetition.restore});
  const Window window = observe(parts, repetition);
  repetition.end();
  energy.window_seconds = window.seconds;
  energy.calls = window.calls;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::optional<double> watts = window.watts[i];
    const std::optional<double> restoring_watts = restoring.watts[i];
    if (!watts || !restoring_watts) {
      parts[i]->missing = "its counter did not advance";
      continue;
    }
    const double joules = *watts * window.seconds - *restoring_watts * window.restoring_seconds;
    if (joules > 0) {
      energy.*parts[i]->joules = joules / static_cast<double>(window.calls) / share;
    } else {
      parts[i]->missing = "the call uses too little to tell from restoring its data";
    }
  }
}

void measure_parts(std::vector<Part>& parts, const Measurement& row, FunctionRef<Repetition()> repetition,
                   Energy& energy) {
  std::vector<Part*> counted;
  for (Part& part : parts) {
    try {
      part.device->joules();
      counted.push_back(&part);
    } catch (const Skipped& cause) {
      part.missing = cause.what();
    }
  }
  const auto give_up = [&](const std::string& cause) {
    for (Part* part : counted) part->missing = cause;
  };
  if (counted.empty() || row.ran_once) return give_up("the row ran only once");
  try {
    read_counters(counted, repetition(), row.slice_fraction, energy);
  } catch (const Skipped& cause) {
    give_up(cause.what());
  } catch (const OutOfMemory& cause) {
    give_up(cause.what());
  }
}

}  // namespace

Energy measure_energy(Platform& platform, const Experiment& experiment, const Measurement& row,
                      FunctionRef<Repetition()> repetition) {
  std::vector<Part> parts{{"CPU", &platform.host(), &Energy::cpu_joules}};
  if (is_on_gpu(row)) parts.push_back({"GPU", &platform.device(row.device), &Energy::gpu_joules});
  Energy energy;
  measure_parts(parts, row, repetition, energy);

  // The user's figure is for a device at work, so it says nothing of a host that waits for the GPU.
  const std::optional<double> watts = experiment.watts(is_on_gpu(row));
  if (Part& own = parts.back(); watts && !own.missing.empty()) {
    energy.*own.joules = *watts * median(row.seconds);
    energy.estimated = true;
    own.missing = fmt::format("estimated from {:g} W, as {}", *watts, own.missing);
  }
  for (const Part& part : parts) {
    if (part.missing.empty()) continue;
    energy.note += fmt::format("{}{}: {}", energy.note.empty() ? "" : "; ", part.name, part.missing);
  }
  return energy;
}

}  // namespace fairspeed
